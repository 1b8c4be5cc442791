package source

import (
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A token is a compact copy of an hclsyntax.Token, a quarter of its size. It may end one byte past a text that has
// no last newline.
type token struct {
	Type hclsyntax.TokenType
	span
}

// countPieces estimates the number of tokens from above, before they take any memory.
func countPieces(text string) int {
	pieces, inWord := 0, false
	for _, r := range text {
		isWord := r < utf8.RuneSelf && (r == '_' || ('0' <= r && r <= '9') || ('a' <= r|0x20 && r|0x20 <= 'z'))
		if r != ' ' && (!isWord || !inWord) {
			pieces++
		}
		inWord = isWord
	}
	return pieces
}

// scan appends the tokens of text, which end with TokenEOF. HCL's scanner gets only the lines that are not plain,
// and few at a time: on a whole large file, most of its time goes to growing its list of tokens.
func scan(tokens []token, text string) []token {
	from, size := 0, 0
	for {
		if size == 0 {
			tokens, from = scanPlainLines(tokens, text, from)
			line, _, _ := strings.Cut(text[from:], "\n")
			size = len(line) + len("\n") + 1 // wholeLines wants to see that the text goes on
		}
		if from+size >= len(text) {
			return scanPart(tokens, text, span{from, len(text)})
		}
		before := len(tokens)
		tokens = scanPart(tokens, text, span{from, from + size})
		kept := wholeLines(tokens[before:], text, from+size)
		tokens = tokens[:before+kept]
		if kept == 0 {
			size *= 4
		} else {
			from, size = tokens[len(tokens)-1].to, 0
		}
	}
}

// scanPart appends the tokens of a part of text, as if that were all of it.
func scanPart(tokens []token, text string, part span) []token {
	// The scanner would search to the end for each "/*" that is never closed.
	// The newline also ends a last line that has none. Bad tokens stay in the list.
	scanned, _ := hclsyntax.LexConfig([]byte(text[part.from:part.to]+"\n#*/"), "", hcl.InitialPos)
	for i := range scanned {
		at := span{part.from + scanned[i].Range.Start.Byte, part.from + scanned[i].Range.End.Byte}
		if at.from >= part.to || at.to > part.to+1 {
			return append(tokens, token{hclsyntax.TokenEOF, span{min(at.from, part.to), at.to}})
		}
		tokens = append(tokens, token{scanned[i].Type, at})
	}
	return tokens
}

// wholeLines counts the tokens up to the last line end before end at which the scanner can start afresh.
// That is outside any string, and not before a byte-order mark, which it would skip.
func wholeLines(tokens []token, text string, end int) (count int) {
	openStrings := 0
	for i, t := range tokens {
		switch t.Type {
		case hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			openStrings++
		case hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc:
			openStrings--
		case hclsyntax.TokenNewline:
			if openStrings == 0 && t.to < end && !strings.HasPrefix(text[t.to:], byteOrderMark) {
				count = i + 1
			}
		default:
		}
	}
	return count
}
