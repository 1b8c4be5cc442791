package explain

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
)

// A pattern recognises a text by how it starts. In its source:
//
//	…         skips any text
//	{Field}   is a value of the block at fault, as [get] finds it; {Field:q} is the same in Go's quotes
//	{}        is the value at fault itself
//	{name}    is the name that Nomad knows that block by; {group}, {task} and {service} name those around it
//	{n}, {i}  are its position in its list, from 1 and from 0
//
// The values make up a key, which is read from the text and also printed for each block that could
// be meant. Comparing keys needs no guess at where one name ends and the next begins.
type pattern struct {
	opening string
	closing string
	// spans each run from a placeholder to the last one before the next gap.
	spans  [][]token
	regexp lazyregexp.Regexp
}

// A token is literal text or a placeholder.
type token struct {
	text                string
	placeholder, quoted bool
}

const gap = "…"

// maxKey bounds a key, so that one long name is not copied for every block below it.
// Keys that agree this far count as equal.
const maxKey = 1024

// newPattern reads source. A whole pattern must match all of a text.
func newPattern(source string, whole bool) *pattern {
	p := &pattern{opening: source}
	if i := strings.IndexAny(source, "{"+gap); i >= 0 {
		p.opening = source[:i]
	}
	var pieces []string
	for piece := range strings.SplitSeq(source, gap) {
		first, last := strings.Index(piece, "{"), strings.LastIndex(piece, "}")+1
		p.closing = piece[last:]
		if first < 0 {
			pieces = append(pieces, regexp.QuoteMeta(piece))
			continue
		}
		span := tokenize(piece[first:last])
		p.spans = append(p.spans, span)
		group := "(" + spanExpression(span) + ")"
		pieces = append(pieces, regexp.QuoteMeta(piece[:first])+group+regexp.QuoteMeta(p.closing))
	}
	expression := "(?s)^" + strings.Join(pieces, ".*?")
	if whole {
		expression += "$"
	}
	p.regexp = lazyregexp.New(expression)
	return p
}

func tokenize(span string) (tokens []token) {
	for span != "" {
		literal, rest, _ := strings.Cut(span, "{")
		var name string
		name, span, _ = strings.Cut(rest, "}")
		name, quoted := strings.CutSuffix(name, ":q")
		tokens = append(tokens, token{text: literal}, token{text: name, placeholder: true, quoted: quoted})
	}
	return tokens
}

func spanExpression(span []token) string {
	var expression strings.Builder
	for _, t := range span {
		switch {
		case !t.placeholder:
			expression.WriteString(regexp.QuoteMeta(t.text))
		case t.quoted:
			expression.WriteString(`"(?:[^"\\]|\\.)*"`)
		case t.text == "n" || t.text == "i":
			expression.WriteString(`\d+`)
		default:
			expression.WriteString(`.*`)
		}
	}
	return expression.String()
}

// match returns the key that text holds.
func (p *pattern) match(text string) (key string, ok bool) {
	if !strings.HasPrefix(text, p.opening) {
		return "", false
	}
	found := p.regexp().FindStringSubmatch(text)
	if found == nil {
		return "", false
	}
	for _, span := range found[1:] {
		key += clip(span, maxKey) + "\x00"
	}
	return key, true
}

// key returns the key of the text that Nomad would print about n.
func (p *pattern) key(n *cursor) (key string) {
	for _, span := range p.spans {
		var printed strings.Builder
		for _, t := range span {
			printed.WriteString(t.print(n))
		}
		key += clip(printed.String(), maxKey) + "\x00"
	}
	return key
}

func (t token) print(n *cursor) string {
	if !t.placeholder {
		return t.text
	}
	var text string
	switch t.text {
	case "n":
		text = strconv.Itoa(n.Index + 1)
	case "i":
		text = strconv.Itoa(n.Index)
	case "name":
		text = nameOf(n)
	case "group", "task", "service":
		text = nameOf(get(n, t.text))
	default:
		text = printed(n, t.text)
	}
	text = clip(text, maxName)
	if t.quoted {
		return strconv.Quote(text)
	}
	return text
}

func clip(s string, length int) string { return s[:min(len(s), length)] }
