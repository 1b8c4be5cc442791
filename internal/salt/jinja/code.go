package jinja

import (
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
)

// Code is the inside of a tag, cut into names, literals and operators.
type Code struct {
	source string
	tokens []token
}

type token struct {
	text  string
	start int
	// partner is the index of a bracket's other half, or -1.
	partner int
}

var lexeme = lazyregexp.New(`(?s)[\pL_][\pL\pN_]*|\d+(\.\d+)?|'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|\*\*|//|[<>=!]=|\S`)

// Parse reads the inside of a tag.
func Parse(source string) Code {
	code := Code{source: source}
	var open []int
	for i, at := range lexeme().FindAllStringIndex(source, -1) {
		code.tokens = append(code.tokens, token{source[at[0]:at[1]], at[0], -1})
		switch code.tokens[i].text {
		case "(", "[", "{":
			open = append(open, i)
		case ")", "]", "}":
			if last := len(open) - 1; last >= 0 {
				code.tokens[i].partner, code.tokens[open[last]].partner = open[last], i
				open = open[:last]
			}
		}
	}
	return code
}

// operandStart returns the first token of the operand that ends at last, or -1.
func (c Code) operandStart(last int) int {
	for i := last; i >= 0; {
		switch t := c.tokens[i]; {
		case t.partner >= 0 && t.partner < i:
			i = t.partner
			if !c.endsOperand(i - 1) {
				return i
			}
			i--
		case c.at(i-1) == ".":
			i -= 2
		case isName(t.text) || isLiteral(t.text):
			return i
		default:
			return -1
		}
	}
	return -1
}

// operandEnd returns the last token of the operand that starts at first, or -1.
func (c Code) operandEnd(first int) int {
	if !isName(c.at(first)) && !isLiteral(c.at(first)) {
		return -1
	}
	for last := first; ; {
		switch next := c.at(last + 1); {
		case next == "." && c.at(last+2) != "":
			last += 2
		case (next == "(" || next == "[") && c.tokens[last+1].partner > last:
			last = c.tokens[last+1].partner
		default:
			return last
		}
	}
}

func (c Code) endsOperand(i int) bool {
	return isName(c.at(i)) || c.at(i) == ")" || c.at(i) == "]" || c.at(i-1) == "."
}

func (c Code) at(i int) string {
	if i < 0 || i >= len(c.tokens) {
		return ""
	}
	return c.tokens[i].text
}

func (c Code) text(first, last int) string {
	return c.source[c.tokens[first].start : c.tokens[last].start+len(c.tokens[last].text)]
}

var (
	nameStart = lazyregexp.New(`^[\pL_]`)
	reserved  = []string{"and", "do", "elif", "else", "for", "if", "in", "is", "not", "or", "set"}
)

func isName(text string) bool {
	return nameStart().MatchString(text) && !slices.Contains(reserved, text)
}

func isLiteral(text string) bool { return text != "" && strings.Contains(`'"0123456789`, text[:1]) }
