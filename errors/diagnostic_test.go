package errors_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	diag "github.com/admissiond/admissiond/errors"
)

func TestReportFilesBySeverity(t *testing.T) {
	change, failure, warning := diag.Diagnostic{Severity: diag.Change}, diag.Diagnostic{Severity: diag.Error}, diag.Diagnostic{Severity: diag.Warning}
	var r diag.Report
	if !r.Empty() {
		t.Error("the zero report is not empty")
	}
	if r.Add(change); r.Empty() {
		t.Error("a report with a notice is empty")
	}
	r.Add(failure, warning)
	all := r.All()
	if diff := cmp.Diff([]diag.Diagnostic{failure, change, warning}, all); diff != "" {
		t.Error(diff)
	}
	all[0].Code = "changed"
	if diff := cmp.Diff(diag.Report{Errors: []diag.Diagnostic{failure}, Notices: []diag.Diagnostic{change, warning}}, r); diff != "" {
		t.Error(diff)
	}
}

func TestDiagnosticLeavesOutWhatDoesNotApply(t *testing.T) {
	const always = `{"severity":"","origin":"","code":"","detail":""`
	for more, d := range map[string]diag.Diagnostic{
		``:                          {},
		`,"pointer":""`:             {Pointer: diag.Path{}},
		`,"command":0,"retcode":0`:  {Command: new(0), Retcode: new(0)},
		`,"source":{"line":3}`:      {Source: &diag.Source{Line: 3, Snippet: diag.Snippet{Text: "for text alone"}}},
		`,"pointer":"/Meta/a~1b~0"`: {Pointer: diag.Path{"Meta", "a/b~"}},
	} {
		if got, err := json.Marshal(d); err != nil || string(got) != always+more+"}" {
			t.Errorf("got %s, %v; want %s", got, err, always+more+"}")
		}
	}
}
