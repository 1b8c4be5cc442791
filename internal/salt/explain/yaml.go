package explain

import (
	"strconv"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
)

var (
	yamlMark      = lazyregexp.New(`(?m)^  in "[^"]*", line (\d+), column (\d+).*`)
	conflictingID = lazyregexp.New(`^found conflicting ID '(.*)'$`)
	yamlProblem   = lazyregexp.New(`^(?:found |did not find |could not (?:find|determine) |expected |but found |` +
		`second occurrence|unacceptable character|Illegal tab|Invalid YAML|` +
		`unknown escape|[a-z ]+ (?:are|is) not allowed)`)
)

// yamlError explains a render error that is not Jinja's. PyYAML's have a context, then the problem, each with a mark.
func yamlError(text string) Finding {
	head := headline(text)
	var problem string
	for line := range strings.Lines(head) {
		if !strings.HasPrefix(line, " ") {
			problem = strings.TrimSpace(line)
		}
	}
	if !yamlProblem().MatchString(problem) || slsFrame().MatchString(text) {
		return rendererCrash(text)
	}
	found := failure(YAMLSyntax, problem, yamlHint(problem))
	found.Clue.Part = YAML
	if marks := yamlMark().FindAllStringSubmatch(head, -1); marks != nil {
		found.Clue.Line, _ = strconv.Atoi(marks[len(marks)-1][1])
		found.Clue.Column, _ = strconv.Atoi(marks[len(marks)-1][2])
	} else if excerpt, _ := excerptOf(text); excerpt != nil { // PyYAML without libyaml
		found.Clue.Line = excerpt.Number
	}
	if parts := conflictingID().FindStringSubmatch(problem); parts != nil {
		found.setCode(DuplicateID)
		found.Hint = "a key can appear once in a mapping: rename or merge the two"
		found.Clue.Part, found.Clue.Key = SecondKey, parts[1]
		if found.Clue.Column == 1 {
			found.StateID = parts[1]
		}
	}
	return found
}

func yamlHint(problem string) string {
	for _, mistake := range [][2]string{
		{"alphabetic or numeric", "quote a value that starts with * or &"},
		{"undefined alias", "quote a value that starts with *"},
		{"cannot start any token", "indent with spaces, not tabs, and quote a value that starts with %, @ or `"},
		{"tab character", "indent with spaces, not tabs"},
		{"mapping values", "quote a value that holds a colon and a space, " +
			"or check the indentation and the colon on the line before"},
		{"expected ':'", "a key needs a colon and a space after it, and a list item a space after its dash"},
		{"expected key", "check the indentation, and that quotes are closed"},
		{"'-' indicator", "check the indentation, and that each item starts with a dash and a space"},
		{"end of stream", "close the quote"},
		{"expected ','", "close the bracket, or quote a value that starts with one"},
		{"escape character", "use single quotes around backslashes"},
		{"constructor for the tag", "quote a value that starts with !"},
	} {
		if strings.Contains(problem, mistake[0]) {
			return mistake[1]
		}
	}
	return ""
}
