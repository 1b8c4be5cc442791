package locate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/jinja"
)

var openAtEnd = lazyregexp.New(`Unexpected end of template.*needs to be closed is '(\w+)'`)

// placeJinja places a Jinja error in the file that has its excerpt.
func (s *search) placeJinja(f *file) {
	switch given := s.Clue.Excerpt.Number; {
	case s.Code == explain.JinjaSyntax:
		s.place(f, s.unclosed(f, given))
	case f.runsBlock(given):
		s.inBlock(f, given)
	default:
		s.placeExpression(f, given)
	}
}

// excerpt returns the whole file, with one line marked.
func (f *file) excerpt(line int) *explain.Excerpt {
	return &explain.Excerpt{Lines: f.lines, Marked: line - 1, Number: line}
}

// placeExpression places the expression that failed at a line.
func (s *search) placeExpression(f *file, given int) {
	// Salt's excerpt may end before the tag does, and start after the value was read.
	if variable, hint := explain.FailingExpression(s.Detail, f.excerpt(given)); variable != s.Variable {
		s.Variable, s.Hint = variable, hint
	}
	s.place(f, f.lineOf(s.Variable, given))
}

// lineOf returns where an expression that failed at a line is written: there, further
// down in a tag that starts there, or in the one earlier assignment that stored it.
func (f *file) lineOf(expression string, given int) int {
	if expression == "" || uses(f.line(given), expression) {
		return given
	}
	var assignments []int
	for _, tag := range f.pieces {
		if tag.Kind == jinja.Text || tag.Kind == jinja.Comment || tag.Line >= given {
			continue
		}
		offset := slices.IndexFunc(strings.Split(tag.Source, "\n"), func(text string) bool {
			return strings.Contains(text, expression) && uses(text, expression)
		})
		switch {
		case offset < 0:
		case given <= tag.Line+1+strings.Count(tag.Source, "\n"):
			return tag.Line + 1 + offset
		case stores(tag, expression, f.line(given)):
			assignments = append(assignments, tag.Line+1+offset)
		}
	}
	if len(assignments) == 1 {
		return assignments[0]
	}
	return given
}

// stores reports whether a tag sets a variable that a later line uses, to the expression or a member of it.
func stores(tag jinja.Piece, expression, later string) bool {
	name, value := jinja.Parse(tag.Code()).Assignment()
	return strings.HasPrefix(value, expression) && uses(later, name)
}

// uses reports whether a line of code has the expression, and not just a longer name or a string like it.
func uses(code, expression string) bool {
	matches, _ := regexp.MatchString(`(^|[^\w.'"])`+regexp.QuoteMeta(expression)+`($|[^\w'"])`, code)
	return matches
}

// unclosed returns the line of the block or tag that is never closed, if there is one.
// Jinja gives the line where it gave up.
func (s *search) unclosed(f *file, given int) int {
	if parts := openAtEnd().FindStringSubmatch(s.Detail); parts != nil {
		var open []jinja.Piece
		for _, tag := range f.pieces {
			if word := tag.Keyword(); word == parts[1] && (word != "set" || capturingSet().MatchString(tag.Code())) {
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
