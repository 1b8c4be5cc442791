package locate

import (
	"cmp"
	"fmt"
	"sort"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
)

// Salt's YAML errors have no line, or one in the rendered text. Go's parser is
// a port of Salt's and words its errors alike, so the error is provoked again here.

func (s *search) inYAML(f *file) {
	if f == nil {
		return
	}
	at := s.syntaxError(f.stripped())
	if at == nil {
		// A fault that is written in a macro needs no rendering.
		for _, library := range s.libraries(f) {
			if at := s.syntaxError(library.stripped()); at != nil {
				s.placeYAML(library, at)
				return
			}
		}
	}
	if at == nil || !at.certain {
		if output := s.render(f); output != nil {
			if rendered := s.syntaxError(output); rendered != nil {
				f, at = s.writerOf(f, *rendered)
			} else if s.Clue.Line > 0 && s.Clue.Line <= len(output.lines) && !isSyntax(s.Detail) {
				f, at = s.writerOf(f, output.lines[s.Clue.Line-1])
			}
		}
	}
	switch {
	case at != nil:
		s.placeYAML(f, at)
	case f.plainUpTo(s.Clue.Line):
		s.place(f, s.Clue.Line)
	default:
		s.place(f, 0)
	}
}

func (s *search) placeYAML(f *file, at *line) {
	s.place(f, at.number)
	s.Hint = cmp.Or(mistakeHint(at.text), s.Hint)
	if at.joined > 0 {
		s.place(f, at.joined)
		s.Hint = fmt.Sprintf("this line is rendered onto the end of line %d: "+
			"a dash in {%%- or -%%} removes line breaks too", at.number)
	}
}

// plainUpTo reports whether no template language can have moved a line.
func (f *file) plainUpTo(number int) bool {
	if number < 1 || number > len(f.lines) {
		return false
	}
	return f.renderer() == "yaml" ||
		f.renderer() == "jinja" && !newFile("", "", "", strings.Join(f.lines[:number], "\n")).hasJinja()
}

// isSyntax is false for the problems that arise after parsing, in Python's constructors.
func isSyntax(problem string) bool {
	return !strings.Contains(problem, "constructor") && !strings.Contains(problem, "unacceptable key")
}

var (
	errorPrefix = lazyregexp.New(`^yaml: (line \d+: )?`)
	alias       = lazyregexp.New(`^unknown anchor '.*' referenced$`)
	// The words for a tab depend on whether the value before it is quoted, which a placeholder hides.
	strayTab = strings.NewReplacer("a tab character that violates indentation", "character that cannot start any token")
)

// parseError returns the error in lines, whole and as Salt would word it.
func parseError(lines []line, suffix string) (whole, problem string) {
	var text strings.Builder
	text.WriteString("\n") // the parser gives no line for the first
	for _, l := range lines {
		text.WriteString(l.text + "\n")
	}
	if _, err := pyyaml.Parse([]byte(text.String() + suffix)); err != nil {
		return err.Error(), alias().ReplaceAllString(errorPrefix().ReplaceAllString(err.Error(), ""),
			"found undefined alias")
	}
	return "", ""
}

// syntaxError returns the line to mend, if the view fails as Salt says that the file did.
func (s *search) syntaxError(v *view) *line {
	whole, problem := parseError(v.lines, "")
	if whole == "" || strayTab.Replace(problem) != strayTab.Replace(s.Detail) &&
		(v.file.hasJinja() || v.file.sls == "" || !isSyntax(s.Detail)) {
		return nil
	}
	return faultyLine(v.lines, whole, problem)
}

// faultyLine looks for the shortest start of lines that has their error,
// which itself names only the construct that it is in.
func faultyLine(lines []line, whole, problem string) *line {
	closer := flowCloser(lines, problem)
	at := sort.Search(len(lines)-1, func(i int) bool {
		shorter, _ := parseError(lines[:i+1], closer)
		return shorter == whole
	})
	return &lines[earlierCause(lines, at, problem)]
}

// flowCloser returns the bracket that completes a cut-off [list] or {mapping}.
// If one is never closed, its start is the fault.
func flowCloser(lines []line, problem string) string {
	for _, pair := range []string{"[]", "{}"} {
		depth := 0
		for _, l := range lines {
			depth += strings.Count(l.text, pair[:1]) - strings.Count(l.text, pair[1:])
		}
		if depth == 0 && strings.HasSuffix(problem, "',' or '"+pair[1:]+"'") {
			return pair[1:]
		}
	}
	return ""
}

// earlierCause steps back from the line where the parser gave up, if an earlier one led it astray.
func earlierCause(lines []line, at int, problem string) int {
	const openQuote = "found unexpected end of stream"
	if whole, before := parseError(lines[:at], ""); before == openQuote && !strings.Contains(problem, "escape") {
		return sort.Search(at, func(i int) bool {
			shorter, _ := parseError(lines[:i+1], "")
			return shorter == whole
		})
	}
	if strings.HasPrefix(problem, "mapping values") {
		// A line without its colon runs on into the lines that are indented below it.
		for current, i := newNode(lines[at]), at-1; current != nil && i >= 0; i-- {
			if previous := newNode(lines[i]); previous != nil {
				if !previous.hasColon && previous.indent < current.indent ||
					!previous.hasColon && !previous.item && current.item {
					return i
				}
				break
			}
		}
	}
	return at
}

var commonMistakes = []struct {
	pattern lazyregexp.Regexp
	hint    string
}{
	{lazyregexp.New(`^ *\t`), "indent with spaces, not tabs"},
	{lazyregexp.New(`^\s*-[\pL_]`), "put a space after the dash, as in `- name: value`"},
	{lazyregexp.New(`(^|[:,\[-] ?)\s*\*`), "an unquoted * starts a YAML alias: quote the value"},
	{lazyregexp.New(`(^|[:,\[-] )\s*&\W`), "an unquoted & starts a YAML anchor: quote the value"},
	{lazyregexp.New(`^\s*[\w.]+\s*$`), "the line lacks its colon"},
}

func mistakeHint(text string) string {
	for _, mistake := range commonMistakes {
		if mistake.pattern().MatchString(text) {
			return mistake.hint
		}
	}
	return ""
}
