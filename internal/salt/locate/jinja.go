package locate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/jinja"
)

var openAtEnd = regexp.MustCompile(`Unexpected end of template.*needs to be closed is '(\w+)'`)

// placeJinja places a Jinja error in the file that has its excerpt.
func (s *search) placeJinja(f *file) {
	given := s.Clue.Excerpt.Number
	if s.Code == explain.JinjaSyntax {
		s.place(f, s.unclosed(f, given))
		return
	}
	// Jinja gives the first line of a tag, and the excerpt may end before the tag does.
	for _, tag := range f.pieces {
		if tag.Kind == jinja.Text || tag.Line+1 != given || !strings.Contains(tag.Source, "\n") {
			continue
		}
		s.Variable, _ = explain.Culprit(s.Detail, &explain.Excerpt{Lines: f.lines, Marked: given - 1, Number: given})
		if s.Variable != "" && !uses(f.line(given), s.Variable) {
			given += max(0, slices.IndexFunc(strings.Split(tag.Source, "\n"), func(text string) bool { return uses(text, s.Variable) }))
		}
		break
	}
	s.place(f, given)
}

// uses reports whether a line of code has the expression, and not just a longer name or a string like it.
func uses(code, expression string) bool {
	matches, _ := regexp.MatchString(`(^|[^\w.'"])`+regexp.QuoteMeta(expression)+`($|[^\w'"])`, code)
	return matches
}

// unclosed returns the line of the block or tag that is never closed, if there is one. Jinja gives the line where it gave up.
func (s *search) unclosed(f *file, given int) int {
	if parts := openAtEnd.FindStringSubmatch(s.Detail); parts != nil {
		var open []jinja.Piece
		for _, tag := range f.pieces {
			if word := tag.Keyword(); word == parts[1] && (word != "set" || capturingSet.MatchString(tag.Code())) {
				open = append(open, tag)
			} else if word == "end"+parts[1] && len(open) > 0 {
				open = open[:len(open)-1]
			}
		}
		if len(open) > 0 {
			return open[len(open)-1].Line + 1
		}
	}
	for _, tag := range f.pieces {
		spansIt := tag.Line < given && given <= tag.Line+1+strings.Count(tag.Source, "\n")
		if spansIt && tag.Kind != jinja.Text && !tag.Closed() {
			return tag.Line + 1
		}
	}
	return given
}
