package explain

import (
	"regexp"
	"strings"
	"testing"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

func FuzzErrors(f *testing.F) {
	for _, r := range loadRecordings(f) {
		f.Add(r.Answers[0].Error+r.Answers[0].Warnings, []byte(r.Job))
	}
	f.Add(list(inGroup("web", inTask("a", "Missing task driver"))), []byte(`{"TaskGroups": [null, {"Name": "web", "Tasks": [null]}]}`))
	f.Fuzz(func(t *testing.T, text string, data []byte) {
		job, _ := rewrite.Parse(data, jobspec.Job)
		for _, found := range [][]diag.Diagnostic{Errors(text, job), Warnings(text, job)} {
			checkExplained(t, text, found)
			for _, d := range found {
				if len(d.Pointer) > 0 && jobspec.Job.Field(d.Pointer[0]) == nil && job.Get(d.Pointer[0]) == nil {
					t.Errorf("%s is no place in a job", d.Pointer)
				}
			}
		}
	})
}

// FuzzNoTextLost builds lists around any leaf and name, and wants the leaf back word for word.
func FuzzNoTextLost(f *testing.F) {
	f.Add("too purple", "web")
	f.Add("a: \"b\"\n\nc", "x validation failed: 1 error occurred:\n\t* y")
	f.Fuzz(func(t *testing.T, leaf, name string) {
		leaf, name = "<"+leaf+">", "<"+name+">"
		if strings.Contains(leaf, "\n\t* ") || len(name) > 256 {
			t.Skip("nothing tells such a leaf from two")
		}
		named := rewrite.Member{Key: "Name", Value: rewrite.String(name)}
		group := rewrite.Object(named, rewrite.Member{Key: "Tasks", Value: rewrite.List(rewrite.Object(named))})
		job := rewrite.Object(rewrite.Member{Key: "TaskGroups", Value: rewrite.List(group)})
		found := Errors(list(inGroup(name, inTask(name, list(leaf)), leaf), leaf), job)
		want := []string{"/TaskGroups/0/Tasks/0", "/TaskGroups/0", ""}
		if len(found) != len(want) {
			t.Fatalf("got %q", summary(found))
		}
		for i, d := range found {
			if d.Detail != leaf || d.Pointer.String() != want[i] {
				t.Errorf("leaf %d is %q at %q", i, d.Detail, d.Pointer)
			}
		}
	})
}

func FuzzParseErrors(f *testing.F) {
	f.Add("input.hcl:1,5-2,1: Unsupported argument; a\nb\n<nil>: Unset variable", "job \"a\" {\n}\n", "a = 1\n")
	f.Add(variablesFailure+"input.hcl:9,9-1: Invalid expression", "", "é")
	f.Fuzz(func(t *testing.T, text, hcl, variables string) {
		text = parseFailure + text
		found := ParseErrors(text, hcl, variables)
		checkExplained(t, text, found)
		for _, d := range found {
			if at := d.Source; at != nil && (at.Line < 1 || at.EndLine < at.Line || at.Snippet.To > len(at.Snippet.Text)) {
				t.Errorf("impossible range %+v", at)
			}
		}
	})
}

var codeForm = regexp.MustCompile(`^nomad\.[a-z_]+\.[a-z_]+$`)

func checkExplained(t *testing.T, text string, found []diag.Diagnostic) {
	t.Helper()
	if blank := strings.TrimSpace(text) == ""; blank != (len(found) == 0) {
		t.Errorf("%d diagnostics for %q", len(found), text)
	}
	for _, d := range found {
		if !codeForm.MatchString(d.Code) || d.Detail == "" || d.Origin != Origin {
			t.Errorf("incomplete diagnostic %+v", d)
		}
	}
}
