package replytest

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	diag "github.com/admissiond/admissiond/errors"
)

func TestSchemaAndGoTypesHaveTheSameKeys(t *testing.T) {
	data, err := os.ReadFile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	var schema struct {
		Defs map[string]struct {
			Properties map[string]json.RawMessage
			Required   []string
		} `json:"$defs"`
	}
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	for name, goType := range map[string]reflect.Type{
		"report": reflect.TypeFor[diag.Report](), "problem": reflect.TypeFor[diag.Problem](),
		"diagnostic": reflect.TypeFor[diag.Diagnostic](), "source": reflect.TypeFor[diag.Source](), "rule": reflect.TypeFor[diag.Rule](),
	} {
		inGo, inSchema := map[string]bool{}, map[string]bool{}
		for field := range goType.Fields() {
			if key, options, _ := strings.Cut(field.Tag.Get("json"), ","); key != "-" && !field.Anonymous && field.IsExported() {
				inGo[key] = options == ""
			}
		}
		for key := range schema.Defs[name].Properties {
			inSchema[key] = slices.Contains(schema.Defs[name].Required, key)
		}
		if diff := cmp.Diff(inGo, inSchema); diff != "" {
			t.Errorf("%s: keys, and whether each is always there (-Go +schema):\n%s", name, diff)
		}
	}
}

func TestWhatTheGoTypesWriteIsValid(t *testing.T) {
	problem := diag.NewProblem(diag.PolicyFailure, 500, "failed",
		diag.Diagnostic{
			Severity: diag.Error, Origin: diag.FromPolicy, Code: "policy.owner", Detail: "no owner", Hint: "set one",
			Pointer: diag.Path{"Meta", "a/b~\n"}, Field: "meta.owner", InjectedBy: "sidecar", Deprecation: true,
			Source:  &diag.Source{File: "web.hcl", Line: 1, Column: 2, EndLine: 3, EndColumn: 4, Snippet: diag.Snippet{Text: "meta {"}},
			Rule:    &diag.Rule{ID: "owner", File: "owner.rego", Line: 3},
			Command: new(0), Minion: "web1", Retcode: new(-9), SLS: "web", StateID: "nginx", Variable: "port",
		},
		diag.Diagnostic{Severity: diag.Warning, Origin: diag.FromProxy, Code: "proxy.note", Pointer: diag.Path{}},
		diag.Diagnostic{Severity: diag.Change, Origin: diag.FromPolicy, Code: "policy.owner"},
	)
	problem.RequestID = "r1"
	for _, reply := range []any{problem, problem.Report, diag.Report{}} {
		body, err := json.Marshal(reply)
		if err != nil {
			t.Fatal(err)
		}
		Validate(t, body)
	}
}

// A spy notes a failure instead of failing.
type spy struct {
	testing.TB
	failed bool
}

func (s *spy) Errorf(string, ...any) { s.failed = true }

func TestValidate(t *testing.T) {
	const known = `"origin":"nomad","code":"nomad.x","detail":"d"`
	anError := func(more string) string { return `{"errors":[{"severity":"error",` + known + more + `}]}` }
	for body, valid := range map[string]bool{
		`{"EvalID":"1","Type":"service","Warnings":""}`:                 true,
		`{"return":[],"notices":[{"severity":"change",` + known + `}]}`: true,
		anError(`,"source":{"file":"salt://web.sls"}`):                  true,

		`Permission denied`: false,
		`[]`:                false,
		`{"errors":[]}`:     false,
		`{"errors":null}`:   false,
		`{"errors":[{"severity":"warning",` + known + `}]}`:                                 false,
		`{"notices":[{"severity":"error",` + known + `}]}`:                                  false,
		`{"errors":[{"severity":"error","origin":"nomad","detail":"d"}]}`:                   false,
		`{"type":"urn:admissiond:denied","title":"t","status":400,"detail":"d"}`:            false,
		`{"type":"about:blank","title":"t","status":400,"detail":"d","request_id":"r"}`:     false,
		`{"type":"urn:admissiond:x","title":"t","status":200,"detail":"","request_id":"r"}`: false,
		anError(`,"message":"m"`):       false,
		anError(`,"pointer":"Meta"`):    false,
		anError(`,"pointer":"/a~2"`):    false,
		anError(`,"deprecation":false`): false,
		anError(`,"source":{}`):         false,
		anError(`,"source":{"line":0}`): false,
		anError(`,"rule":{"file":"a"}`): false,
	} {
		s := &spy{TB: t}
		if Validate(s, []byte(body)); s.failed == valid {
			t.Errorf("%s: failed = %t, with %v", body, s.failed, check([]byte(body)))
		}
	}
}
