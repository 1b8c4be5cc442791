package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/source"
)

const (
	parseFailure     = "Failed to parse job: "
	variablesFailure = "unable to parse var content: "
)

// hclRange starts each of HCL's diagnostics. Its groups are line, column, end line and end column.
var hclRange = regexp.MustCompile(`(?m)^(?:input\.hcl:(\d{1,9}),(\d{1,9})-(?:(\d{1,9}),)?(\d{1,9})|<nil>|:0,0-0): `)

// ParseErrors explains a failure of /v1/jobs/parse, given the request's JobHCL and Variables.
// Nomad calls both texts input.hcl. A diagnostic gets a Source only if it is surely in hcl.
func ParseErrors(text, hcl, variables string) []diag.Diagnostic {
	body, ok := strings.CutPrefix(text, parseFailure)
	if !ok {
		return Errors(text, nil)
	}
	body, inVariables := strings.CutPrefix(body, variablesFailure)
	variableLines := strings.Split(variables, "\n")
	var snippets *source.Map
	var found []diag.Diagnostic
	for _, fault := range splitHCL(body) {
		m, _, _ := catalogue().hcl.lookUp(fault.text)
		d := m.diagnostic(diag.Error, fault.text)
		switch at := fault.at; {
		case at == nil:
		case inVariables || slices.Contains(onlyInVariables, m.name):
			d.Hint = fmt.Sprintf("the fault is in the variables, at line %d, column %d", at.Line, at.Column)
		case slices.Contains(inEitherText, m.name) && at.Line <= len(variableLines) && at.Column <= len(variableLines[at.Line-1]):
			d.Hint = fmt.Sprintf("the fault is at line %d, column %d, of the job or of the variables", at.Line, at.Column)
		default:
			if snippets == nil {
				snippets = source.Parse(hcl, "hcl2", nil)
			}
			at.Snippet = snippets.Snippet(*at)
			d.Source = at
		}
		found = append(found, d)
	}
	if len(found) == 0 {
		return []diag.Diagnostic{unknownMessage.diagnostic(diag.Error, strings.TrimSpace(text))}
	}
	return found
}

type hclFault struct {
	text string
	at   *diag.Source
}

// splitHCL splits at the ranges, since a diagnostic may run over several lines.
func splitHCL(body string) (faults []hclFault) {
	var at *diag.Source
	start := 0
	add := func(end int) {
		if text := strings.TrimSpace(body[start:end]); text != "" {
			faults = append(faults, hclFault{text, at})
		}
	}
	for _, match := range hclRange.FindAllStringSubmatchIndex(body, -1) {
		add(match[0])
		var numbers [4]int
		for i := range numbers {
			if from, to := match[2*i+2], match[2*i+3]; from >= 0 {
				numbers[i], _ = strconv.Atoi(body[from:to])
			}
		}
		start, at = match[1], nil
		if line, column := numbers[0], numbers[1]; line > 0 && column > 0 {
			at = &diag.Source{Line: line, Column: column, EndLine: max(line, numbers[2]), EndColumn: numbers[3]}
		}
	}
	add(len(body))
	return faults
}

// Variables can hold only values, so most kinds of fault cannot be there.
var (
	onlyInVariables = []string{"variable_value", "variable_undeclared"}
	inEitherText    = []string{"constant_required", "unexpected_block", "duplicate", "invalid"}
)

// hclMessages match the summaries of HCL's diagnostics. The last one matches any.
func hclMessages() []*section {
	return []*section{{name: "hcl", messages: []message{
		{name: "syntax", says: "Argument or block definition required", also: []string{
			"Unclosed ", "Unterminated ", "Unbalanced ", "Missing newline", "Missing item separator", "Missing attribute separator",
			"Missing key/value separator", "Missing argument separator", "Missing expression", "Invalid expression",
			"Invalid multi-line string", "Invalid character", "Invalid escape sequence", "Invalid block definition",
			"Invalid single-argument block", "Invalid argument name", "Invalid string literal", "Extra characters after",
			"Unexpected comma", "Argument definition required", "Unsupported operator",
		}},
		{name: "unknown_argument", says: "Unsupported argument"},
		{name: "unknown_block", says: "Unsupported block type"},
		{name: "unexpected_block", says: "Unexpected … block"},
		{name: "argument_missing", says: "Missing required argument"},
		{name: "job_missing", says: "Missing job block"},
		{name: "label", says: "Missing name for", also: []string{"Extraneous label", "Missing type for"}},
		{name: "duplicate", says: "Duplicate ", also: []string{"Attribute redefined"}},
		{name: "value_unknown", says: "Unsuitable value type; Unsuitable value: value must be known", hint: "this follows from another error in the same expression"},
		{name: "duration", says: "Unsuitable value type; Unsuitable duration", hint: `write it as in "30s", "5m" or "1h30m"`},
		{name: "value_type", says: "Unsuitable value", also: []string{"Incorrect attribute value type", "Invalid default value"}},
		{name: "unknown_reference", says: "Unsupported attribute", also: []string{"Unknown variable"}},
		{name: "file_function", says: "Error in function call…filesystem function disabled", hint: "the API cannot read files: parse the job with the nomad CLI, or pass the content in a variable"},
		{name: "function", says: "Error in function call", also: []string{"Call to unknown function", "Invalid function argument", "Not enough function arguments", "Too many function arguments"}},
		{name: "constant_required", says: "Variables not allowed", also: []string{"Function calls not allowed"}},
		{name: "variable_unset", says: "Unset variable", hint: "give it a value, or a default in its variable block"},
		{name: "variable_value", says: "Invalid value for variable", also: []string{"Invalid value for varfile variable"}},
		{name: "variable_undeclared", says: "Undefined variable", also: []string{"Variable declaration in a"}},
		{name: "invalid", says: gap},
	}}}
}
