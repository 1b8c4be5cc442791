package locate

import (
	"regexp"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/jinja"
)

var openAtEnd = regexp.MustCompile(`Unexpected end of template.*needs to be closed is '(\w+)'`)

// faultyLine returns the line of a Jinja error in f. Jinja gives the line where
// it gave up, which for a block or a tag that is never closed is not the one to mend.
func (s *search) faultyLine(f *file) int {
	given := s.Clue.Excerpt.Number
	if s.Code != explain.JinjaSyntax {
		return given
	}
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
