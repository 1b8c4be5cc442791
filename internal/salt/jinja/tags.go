// Package jinja reads just enough of Jinja to tell a template's tags from its
// text, and to pick out the expressions in a tag. It evaluates nothing.
package jinja

import (
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
)

// A Kind is a sort of piece.
type Kind int

// The kinds.
const (
	Text       Kind = iota
	Expression      // {{ }}
	Statement       // {% %}
	Comment         // {# #}
)

// A Piece is a tag, or the text between two.
type Piece struct {
	Kind Kind
	// Source is the piece as written, and Line counts the newlines before it.
	Source string
	Line   int
}

// Code returns a tag without its delimiters and whitespace controls.
func (p Piece) Code() string {
	if p.Kind == Text {
		return ""
	}
	return strings.TrimSpace(strings.Trim(strings.TrimSuffix(p.Source[2:], closers[p.Kind]), "-+"))
}

// Closed is false for a tag that runs on to the end of the template, or into another tag.
func (p Piece) Closed() bool {
	return p.Kind == Text || strings.HasSuffix(p.Source[2:], closers[p.Kind]) &&
		(p.Kind == Comment || !strings.Contains(p.Source[2:], "{%"))
}

var keyword = lazyregexp.New(`^\w+`)

// Keyword returns a statement's first word.
func (p Piece) Keyword() string {
	if p.Kind != Statement {
		return ""
	}
	return keyword().FindString(p.Code())
}

var (
	opener  = lazyregexp.New(`\{[{%#]`)
	rawEnd  = lazyregexp.New(`\{%[-+]?\s*endraw\s*[-+]?%\}`)
	kinds   = map[byte]Kind{'{': Expression, '%': Statement, '#': Comment}
	closers = map[Kind]string{Expression: "}}", Statement: "%}", Comment: "#}"}
)

// Split cuts a template into pieces, which add up to it. A tag that is never closed runs to the end.
func Split(template string) []Piece {
	var pieces []Piece
	line := 0
	take := func(kind Kind, length int) {
		if length > 0 {
			pieces = append(pieces, Piece{kind, template[:length], line})
			line += strings.Count(template[:length], "\n")
			template = template[length:]
		}
	}
	for next := opener; ; {
		at := next().FindStringIndex(template)
		if at == nil {
			take(Text, len(template))
			return pieces
		}
		take(Text, at[0])
		kind := kinds[template[1]]
		take(kind, tagLength(template, kind))
		next = opener
		if pieces[len(pieces)-1].Keyword() == "raw" {
			next = rawEnd
		}
	}
}

func tagLength(tag string, kind Kind) int {
	depth := 0
	for i := 2; i < len(tag); i++ {
		switch c := tag[i]; {
		case strings.HasPrefix(tag[i:], closers[kind]) && (depth <= 0 || kind != Expression):
			return i + 2
		case kind == Comment:
		case c == '\'' || c == '"':
			i += stringLength(tag[i:]) - 1
		case c == '{':
			depth++
		case c == '}':
			depth--
		}
	}
	return len(tag)
}

// stringLength measures the string literal that code starts with.
func stringLength(code string) int {
	for i := 1; i < len(code); i++ {
		switch code[i] {
		case '\\':
			i++
		case code[0]:
			return i + 1
		}
	}
	return len(code)
}
