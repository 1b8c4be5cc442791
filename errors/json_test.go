package errors_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	diag "github.com/admissiond/admissiond/errors"
)

func misspeltKey() diag.Diagnostic {
	at := diag.Source{Line: 7, Column: 9, EndLine: 7, EndColumn: 14}
	return diag.Diagnostic{
		Severity: diag.Warning, Origin: diag.FromProxy, Code: "preflight.config_unknown_key", Kind: diag.KindUnknown,
		Detail: "no such setting", Source: &at,
		Fixes: []diag.Fix{{Title: "rename it to image", Safe: true, Edits: []diag.Edit{{Source: at, Text: "image"}}}},
	}
}

func marshal(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestVersion1HasNoNewKeys(t *testing.T) {
	problem := diag.NewProblem(diag.Denied, 400, "denied", misspeltKey())
	plain := marshal(t, problem)
	if strings.Contains(plain, `"kind"`) || strings.Contains(plain, `"fixes"`) {
		t.Errorf("got a key of version 2: %s", plain)
	}
	for _, version := range []diag.JSONVersion{0, diag.JSONVersion1} {
		if got := marshal(t, version.Problem(problem)); got != plain {
			t.Errorf("version %d writes\n%s\nwant\n%s", version, got, plain)
		}
	}
}

func TestVersion2KeepsKindAndTheFixesThatHaveEdits(t *testing.T) {
	d := misspeltKey()
	d.Fixes = append(d.Fixes, diag.SuggestedFix("remove it", diag.Remove(diag.Path{"imgae"}))...)
	text := marshal(t, diag.JSONVersion2.Problem(diag.NewProblem(diag.Denied, 400, "denied", d)))

	var read diag.ProblemJSON
	if err := json.Unmarshal([]byte(text), &read); err != nil || len(read.Notices) != 1 {
		t.Fatalf("cannot read back %s: %v", text, err)
	}
	if got := read.Notices[0].Decoded(); !reflect.DeepEqual(got, misspeltKey()) {
		t.Errorf("read back %+v from %s", got, text)
	}
}

func TestUnknownJSONVersionIsAnError(t *testing.T) {
	var version diag.JSONVersion
	if err := version.UnmarshalText([]byte("3")); err == nil || !strings.Contains(err.Error(), "1 or 2") {
		t.Errorf("got %v", err)
	}
}
