package source

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A plainScanner reads the lines that most of a job file consists of, ten times as fast as HCL's scanner
// and to the same tokens. They are ASCII, with no operator, escape or interpolation.
//
// The methods that return a bool give up with false at anything else.
type plainScanner struct {
	text   string
	at     int
	tokens []token
}

// scanPlainLines appends the tokens of the plain lines at from, and returns where the first other line starts.
// Like [wholeLines], it stops only where HCL's scanner can start afresh.
func scanPlainLines(tokens []token, text string, from int) (_ []token, end int) {
	s := plainScanner{text: text, at: from, tokens: tokens}
	for s.line() && s.at < len(text) && !strings.HasPrefix(text[s.at:], byteOrderMark) {
		tokens, from = s.tokens, s.at
	}
	return tokens, from
}

// line reads up to and including a line end that is outside any heredoc.
func (s *plainScanner) line() bool {
	for {
		s.at = s.skip(s.at, isBlank)
		switch c, rest := s.byteAt(s.at), s.text[s.at:]; {
		case c == '\n':
			s.add(hclsyntax.TokenNewline, s.at+1)
			return true
		case startsName(c):
			s.add(hclsyntax.TokenIdent, s.skip(s.at, continuesName))
		case isDigit(c):
			s.add(hclsyntax.TokenNumberLit, s.skip(s.at, isDigit))
			if next := s.byteAt(s.at); next == '.' || startsName(next) {
				return false
			}
		case c == '"':
			if !s.quoted() {
				return false
			}
		case c == '#', strings.HasPrefix(rest, "//"):
			return s.restOfLine(hclsyntax.TokenComment, isPrintable)
		case strings.HasPrefix(rest, "<<"):
			return s.heredoc()
		case strings.IndexByte("{}[](),=.", c) >= 0 && !strings.HasPrefix(rest, "==") && !strings.HasPrefix(rest, ".."):
			s.add(hclsyntax.TokenType(c), s.at+1) // such a token's type is its character
		default:
			return false
		}
	}
}

func (s *plainScanner) quoted() bool {
	s.add(hclsyntax.TokenOQuote, s.at+1)
	end := s.skip(s.at, func(c byte) bool { return isLiteral(c) && c != '"' && c != '\\' })
	if s.byteAt(end) != '"' {
		return false
	}
	if end > s.at {
		s.add(hclsyntax.TokenQuotedLit, end)
	}
	s.add(hclsyntax.TokenCQuote, end+1)
	return true
}

func (s *plainScanner) heredoc() bool {
	from := s.at + len("<<")
	if s.byteAt(from) == '-' {
		from++
	}
	to := s.skip(from, continuesName)
	if !startsName(s.byteAt(from)) || s.byteAt(to) != '\n' {
		return false
	}
	s.add(hclsyntax.TokenOHeredoc, to+1)
	for start := s.at; s.restOfLine(hclsyntax.TokenStringLit, isLiteral); start = s.at {
		if strings.TrimSpace(s.text[start:s.at]) == s.text[from:to] {
			s.at--
			s.tokens[len(s.tokens)-1] = token{hclsyntax.TokenCHeredoc, span{start, s.at}}
			s.add(hclsyntax.TokenNewline, s.at+1)
			return true
		}
	}
	return false
}

// restOfLine reads one token that takes in the line end.
func (s *plainScanner) restOfLine(kind hclsyntax.TokenType, allows func(byte) bool) bool {
	end := s.skip(s.at, allows)
	if s.byteAt(end) != '\n' {
		return false
	}
	s.add(kind, end+1)
	return true
}

func (s *plainScanner) add(kind hclsyntax.TokenType, end int) {
	s.tokens, s.at = append(s.tokens, token{kind, span{s.at, end}}), end
}

// byteAt returns 0 at the end of the text.
func (s *plainScanner) byteAt(i int) byte {
	if i < len(s.text) {
		return s.text[i]
	}
	return 0
}

// skip returns the first offset from i on whose byte does not match.
func (s *plainScanner) skip(i int, matches func(byte) bool) int {
	for i < len(s.text) && matches(s.text[i]) {
		i++
	}
	return i
}

func isBlank(c byte) bool       { return c == ' ' || c == '\t' }
func isDigit(c byte) bool       { return '0' <= c && c <= '9' }
func startsName(c byte) bool    { return c == '_' || ('a' <= c|0x20 && c|0x20 <= 'z') }
func continuesName(c byte) bool { return startsName(c) || isDigit(c) || c == '-' }
func isPrintable(c byte) bool   { return c == '\t' || (' ' <= c && c <= '~') }
func isLiteral(c byte) bool     { return isPrintable(c) && c != '$' && c != '%' }
