package errors_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	diag "github.com/admissiond/admissiond/errors"
)

func TestProblemIsAnRFC9457Document(t *testing.T) {
	problem := diag.Refusal(diag.TooLarge, 413, "proxy.too_large", "over 16 MiB", "raise --max-body")
	problem.RequestID = "r1"
	const want = `{"type":"urn:admissiond:too_large","title":"Request too large","status":413,"detail":"over 16 MiB","request_id":"r1",` +
		`"errors":[{"severity":"error","origin":"proxy","code":"proxy.too_large","detail":"over 16 MiB","hint":"raise --max-body"}]}`
	if got, err := json.Marshal(problem); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	var back diag.Problem
	if err := json.Unmarshal([]byte(want), &back); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(*problem, back); diff != "" {
		t.Error(diff)
	}
	if problem.Error() != problem.Detail {
		t.Errorf("as an error it says %q", problem.Error())
	}
}

func TestEveryKindHasATitle(t *testing.T) {
	for _, kind := range []diag.Kind{
		diag.Denied, diag.BadRequest, diag.TooLarge, diag.TooSlow, diag.Forbidden,
		diag.PolicyFailure, diag.Upstream, diag.Unreachable, diag.Overloaded, diag.Loop,
	} {
		if diag.NewProblem(kind, 500, "").Title == "" {
			t.Errorf("%s has none", kind)
		}
	}
}

func TestAnotherServicesProblemHasNoKind(t *testing.T) {
	var kind diag.Kind
	if err := kind.UnmarshalText([]byte("about:blank")); err == nil {
		t.Errorf("got %q", kind)
	}
}
