package rewrite

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner reads the tokens of JSON that is all in memory, for a caller who knows which may come next.
// That spares it the state that a [jsontext.Decoder] keeps. What is wrong with a text is for [syntaxFault] to say.
type scanner struct {
	text []byte
	// at counts the bytes read.
	at int
	// unquoted holds the last string that had to be decoded.
	unquoted []byte
}

// noSeparator is what comes before the first value of a text, a list or an object.
const noSeparator = 0

// afterSpace returns the position of the first byte from i on that is not white space, and that byte. At the end it is 0.
func (s *scanner) afterSpace(i int) (int, byte) {
	for ; i < len(s.text); i++ {
		if c := s.text[i]; c > ' ' || (c != ' ' && c != '\n' && c != '\t' && c != '\r') {
			return i, c
		}
	}
	return i, 0
}

// next moves past a separator to the start of a token, and returns its first byte. It returns 0 if either is missing.
func (s *scanner) next(separator byte) (first byte) {
	s.at, first = s.afterSpace(s.at)
	if separator == noSeparator {
		return first
	}
	if first != separator {
		return 0
	}
	s.at, first = s.afterSpace(s.at + 1)
	return first
}

// closes reads a bracket, if that comes next.
func (s *scanner) closes(bracket byte) bool {
	i, c := s.afterSpace(s.at)
	if c == bracket {
		s.at = i + 1
	}
	return c == bracket
}

// word reads w, if the text goes on with it.
func (s *scanner) word(w string) bool {
	end := s.at + len(w)
	if end > len(s.text) || string(s.text[s.at:end]) != w {
		return false
	}
	s.at = end
	return true
}

// plainString reads the string that starts here, if that is content between quotes.
func (s *scanner) plainString(content string) bool {
	end := s.at + len(`"`) + len(content)
	if end >= len(s.text) || s.text[end] != '"' || string(s.text[s.at+1:end]) != content {
		return false
	}
	s.at = end + 1
	return true
}

// plainBytes are those that stand for themselves in a JSON string, whatever is around them.
var plainBytes = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// quoted reads the string that starts here. Its content is valid until the next call.
func (s *scanner) quoted() (content []byte, ok bool) {
	rest := s.text[s.at:]
	end := len(`"`)
	for end < len(rest) && plainBytes[rest[end]] {
		end++
	}
	if end < len(rest) && rest[end] == '"' {
		s.at += end + 1
		return rest[1:end], true
	}
	for ; end < len(rest) && rest[end] != '"'; end++ {
		if rest[end] == '\\' {
			end++
		}
	}
	if end >= len(rest) {
		return nil, false
	}
	var err error
	s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], rest[:end+1])
	s.at += end + 1
	return s.unquoted, err == nil
}

// number reads the number that starts here, and returns its literal.
func (s *scanner) number() (literal []byte, ok bool) {
	start := s.at
	s.oneOf("-")
	ok = s.oneOf("0") || s.digits()
	if ok && s.oneOf(".") {
		ok = s.digits()
	}
	if ok && s.oneOf("eE") {
		s.oneOf("+-")
		ok = s.digits()
	}
	return s.text[start:s.at], ok
}

// oneOf reads a byte, if it is among choices.
func (s *scanner) oneOf(choices string) bool {
	for i := range len(choices) {
		if s.at < len(s.text) && s.text[s.at] == choices[i] {
			s.at++
			return true
		}
	}
	return false
}

// digits reads all that there are, and reports whether there was one.
func (s *scanner) digits() bool {
	start := s.at
	for s.at < len(s.text) && '0' <= s.text[s.at] && s.text[s.at] <= '9' {
		s.at++
	}
	return s.at > start
}

// syntaxFault has the library find the fault in a text that the scanner has stopped in.
func syntaxFault(text []byte) *ParseError {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	_, err := tokens.ReadToken()
	for err == nil && tokens.StackDepth() > 0 {
		if in, read := tokens.StackIndex(tokens.StackDepth()); in == '{' && read%2 == 0 && tokens.PeekKind() != '}' {
			_, err = tokens.ReadValue() // a key
		} else {
			_, err = tokens.ReadToken()
		}
	}
	reason := "the JSON ends too early"
	if err == nil {
		_, _ = tokens.ReadToken() // the offset takes in the first token too many
		reason = "more text follows the JSON value"
	} else if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		reason = fmt.Sprintf("invalid JSON at byte %d: %v", syntactic.ByteOffset, syntactic.Err)
		return &ParseError{Fault: FaultSyntax, Offset: int(syntactic.ByteOffset), Reason: reason}
	}
	return &ParseError{Fault: FaultSyntax, Offset: int(tokens.InputOffset()), Reason: reason}
}
