package source

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

// A span is the bytes from one offset up to another.
type span struct{ from, to int }

// A position counts lines and characters from 1.
type position struct{ line, column int }

func (p position) compare(q position) int {
	return cmp.Or(cmp.Compare(p.line, q.line), cmp.Compare(p.column, q.column))
}

// after returns the position that follows the byte b at p.
func (p position) after(b byte) position {
	switch {
	case b == '\n':
		return position{p.line + 1, 1}
	case utf8.RuneStart(b):
		p.column++
	}
	return p
}

// A document converts between offsets and positions at a cost that does not
// depend on the length of a line: minified JSON has only one.
type document struct {
	content    string
	milestones []position // of every stride'th byte
}

const stride = 256

func newDocument(content string) document {
	d := document{content: content}
	at := position{1, 1}
	for i := 0; ; i++ {
		if i%stride == 0 {
			d.milestones = append(d.milestones, at)
		}
		if i == len(content) {
			return d
		}
		at = at.after(content[i])
	}
}

func (d document) position(offset int) position {
	at := d.milestones[offset/stride]
	for i := offset - offset%stride; i < offset; i++ {
		at = at.after(d.content[i])
	}
	return at
}

// offset returns the byte at a position, or the end of its line if that comes
// first. It returns the end of the text, and false, if there is no such line.
func (d document) offset(wanted position) (offset int, found bool) {
	past, _ := slices.BinarySearchFunc(d.milestones, wanted, position.compare)
	milestone := max(past-1, 0)
	at := d.milestones[milestone]
	for offset = milestone * stride; offset < len(d.content); offset++ {
		b := d.content[offset]
		if at.line > wanted.line || (at.line == wanted.line && (b == '\n' || (at.column >= wanted.column && utf8.RuneStart(b)))) {
			break
		}
		at = at.after(b)
	}
	return offset, at.line == wanted.line
}

// next returns the offset of the character after the one at offset.
func (d document) next(offset int) int {
	_, size := utf8.DecodeRuneInString(d.content[offset:])
	return offset + size
}

// runeStart moves offset back to the start of the character that it is in.
func runeStart(text string, offset int) int {
	for back := offset; back >= 0 && back > offset-utf8.UTFMax; back-- {
		if back == len(text) || utf8.RuneStart(text[back]) {
			return back
		}
	}
	return offset
}
