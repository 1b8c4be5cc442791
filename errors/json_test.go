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

// WithReport writes the usual diagnostic by hand, so it must be told of each new field.
func TestWithReportWritesWhatEncodingJSONWould(t *testing.T) {
	found := []diag.Diagnostic{{}, {Pointer: diag.Path{}, Rule: &diag.Rule{}}, {Fixes: []diag.Fix{{Edits: []diag.Edit{{}}}}}}
	for _, text := range []string{"plain", `"`, `\`, "<", ">", "&", "\n", "\x7f", "é\u2028\xff", "~/"} {
		found = append(found, diag.Diagnostic{
			Severity: diag.Error, Detail: text, Pointer: diag.Path{text}, Rule: &diag.Rule{ID: text, File: text, Line: 1},
		})
	}
	for i := range reflect.TypeFor[diag.Diagnostic]().NumField() {
		var d diag.Diagnostic
		setAll(reflect.ValueOf(&d).Elem().Field(i))
		found = append(found, d)
	}
	var report diag.Report
	report.Add(found...)
	for _, version := range []diag.JSONVersion{diag.JSONVersion1, diag.JSONVersion2} {
		want, err := json.Marshal(version.Report(report))
		if got := version.WithReport([]byte("{ }"), report); err != nil || string(got) != string(want) {
			t.Errorf("version %d: %v\ngot  %s\nwant %s", version, err, got, want)
		}
	}
}

// setAll leaves no part of v zero.
func setAll(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString("x")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		setAll(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
	case reflect.Struct:
		for _, field := range v.Fields() {
			setAll(field)
		}
	default:
		v.SetInt(1)
	}
}
