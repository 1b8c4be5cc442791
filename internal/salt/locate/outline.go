package locate

import (
	"iter"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
)

// A view is a file's YAML, stripped of Jinja or rendered, with its outline.
// The outline goes by indentation alone, so it exists for broken YAML too.
type view struct {
	file  *file
	lines []line
	top   []*node
}

// A node is one line with those that are indented below it.
type node struct {
	line
	indent int
	// item says that the line starts with a dash and a space.
	item bool
	// key is the whole text if there is no colon.
	key, value string
	hasColon   bool
	children   []*node
}

var (
	entry    = lazyregexp.New(`^("[^"]*"|'[^']*'|[^\s"'\[{].*?)\s*:(?:\s+(.*))?$`)
	trailing = lazyregexp.New(`(^|\s+)#[^'"]*$`)
)

// space lists the characters that YAML takes for white space. A no-break space is not one of them.
const space = " \t\r"

func newView(f *file, lines []line) *view {
	root := &node{indent: -1}
	open := []*node{root}
	for _, l := range lines {
		n := newNode(l)
		if n == nil {
			continue
		}
		for !open[len(open)-1].encloses(n) {
			open = open[:len(open)-1]
		}
		parent := open[len(open)-1]
		if !strings.HasPrefix(parent.value, "|") && !strings.HasPrefix(parent.value, ">") { // the rest of a text
			parent.children, open = append(parent.children, n), append(open, n)
		}
	}
	return &view{f, lines, root.children}
}

func newNode(l line) *node {
	text := strings.TrimLeft(l.text, " \t")
	n := &node{line: l, indent: len(l.text) - len(text)}
	if strings.HasPrefix(text, "#") {
		return nil
	}
	text = strings.Trim(trailing().ReplaceAllString(text, ""), space)
	if text == "" || text == "---" {
		return nil
	}
	text, n.item = strings.CutPrefix(text, "- ")
	n.key = strings.Trim(text, space)
	if parts := entry().FindStringSubmatch(n.key); parts != nil {
		n.key, n.value, n.hasColon = parts[1], unquoted(parts[2]), true
	}
	n.key = unquoted(n.key)
	return n
}

func unquoted(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}

// encloses reports whether other belongs to n. A list may be indented no more than its key.
func (n *node) encloses(other *node) bool {
	return other.indent > n.indent || other.indent == n.indent && other.item && !n.item && n.hasColon && n.value == ""
}

// below yields the nodes under n, in order.
func (n *node) below() iter.Seq[*node] {
	return func(yield func(*node) bool) { n.visit(yield) }
}

func (n *node) visit(yield func(*node) bool) bool {
	for _, child := range n.children {
		if !yield(child) || !child.visit(yield) {
			return false
		}
	}
	return true
}

// An element is an item of a list, in block or flow style, or a lone value.
type element struct {
	*node
	key, value string
}

// elements returns n's value as a list. Items that are no mapping have only a value.
func (n *node) elements() (elements []element) {
	for text := range strings.SplitSeq(strings.Trim(n.value, "[]"), ",") {
		if item := newNode(line{text: strings.Trim(text, " {}")}); item != nil {
			elements = append(elements, item.element(n))
		}
	}
	for _, child := range n.children {
		elements = append(elements, child.element(child))
	}
	return elements
}

func (n *node) element(at *node) element {
	if n.hasColon {
		return element{at, n.key, n.value}
	}
	return element{at, "", n.key}
}

// exact is the fit of a pattern that is the very text.
const exact = 1 << 20

// fit says how well a pattern with placeholders fits text: 0 if not at all,
// and more for each character that it spells out.
func fit(pattern, text string) int {
	if pattern == text {
		return exact
	}
	parts := strings.Split(pattern, placeholder)
	rest, fits := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 || !fits {
		return 0
	}
	for _, part := range parts[1 : len(parts)-1] {
		_, rest, fits = strings.Cut(rest, part)
		if !fits {
			return 0
		}
	}
	if !strings.HasSuffix(rest, parts[len(parts)-1]) {
		return 0
	}
	return 1 + len(strings.Join(parts, ""))
}
