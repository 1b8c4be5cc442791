package policy_test

import (
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
)

// Rules see only the parts of input that they read. However they read it, OPA on the whole input must agree.
func TestRulesSeeAllThatTheyRead(t *testing.T) {
	const (
		doc = `{"Name":"web","Meta":{"a":"1","b":"Name"},"Tasks":[{"Name":"t","User":"u","Config":{"x":[1,{"y":false}],"0":"zero"}},{"Name":"t","User":"v"}]}`
		lib = `
first := input.raw.Tasks[0]
users contains t.User if some t in input.raw.Tasks
user(t) := t.User
by_task[t] contains t.Name if some t in input.raw.Tasks
nested[t.Config][t.Name] := 1 if some t in input.raw.Tasks
by_key[input.raw.Meta.b][users] := input.raw.Name
second(x) := 1 if x.nope else := 2 if x = input.raw.Meta
got := object.get(input.raw.Meta, "a", "")
whole(object, _, _) := object
pick(x) := 1 if x == input.raw.Meta
chain := input.raw.nope if true else := input.raw.Tasks[1] if input.raw.Meta.a
`
	)
	for _, body := range []string{
		`x := input`,
		`x := input.raw.Tasks[_].User`,
		`some i, t in input.raw.Tasks; x := [i, t.Name]`,
		`some k, _ in input.raw.Meta; x := k`,
		`some k; input.raw.Tasks[0].Config.x[1][k] == false; x := k`,
		`x := count(input.raw.Tasks[0])`,
		`x := count([1 | input.raw.Tasks[_]])`,
		`x := input.raw[input.raw.Meta.b]`,
		`k := "raw"; x := input[k].Name`,
		`a := input.raw; b := a.Tasks; c := b[0]; x := c.Config`,
		`a = input.raw.Tasks[i]; a = input.raw.Tasks[j]; x := [i, j]`,
		`input.raw.Tasks[i] = input.raw.Tasks[j]; x := [i, j]`,
		`a := input.raw.Tasks[0]; b := input.raw.Tasks[1]; x := a == b`,
		`a := input.raw.Tasks[0]; not a = input.raw.Tasks[1]; x := a.Name`,
		`[_, {"Name": _, "User": x}] = input.raw.Tasks`,
		`x := object.get(input, ["raw", "Tasks", 0, "Config", "0"], input.raw.Name)`,
		`x := object.get(input.raw.Meta, "nope", input.raw.Tasks[1])`,
		`x := object.get(input.raw, [], 0)`,
		`some t in input.raw.Tasks; x := [object.get(t, "User", 0), object.get(t, 1, 2), object.get(t, ["Config", "x", 0], 3)]`,
		`some t in input.raw.Tasks; x := [u.Name | some u in input.raw.Tasks; u.Config == object.get(t, "Config", 0)]`,
		`t := input.raw.Tasks[0]; x := object.get(t, input.raw.Meta.b, 0)`,
		`walk(input.raw, [x, false])`,
		`every t in input.raw.Tasks { t.User }; x := 1`,
		`m := input.raw.Meta; x := {k: v | some k, v in m}`,
		`a := [t.Name | t = input.raw.Tasks[_]]; b := [t | t = input.raw.Meta[_]]; x := [a, b]`,
		`x := [input.raw.Tasks[0].Name, input.raw.Tasks[_].User, input.raw[_].a]`,
		`x := [input.raw.Meta, input.raw.Tasks[1]][1].User`,
		`x := $"{input.raw.Meta} {input.raw.Name}"`,
		`x := data.lib.first.Config.x`,
		`x := data.lib.users`,
		`some x, _ in data.lib.by_task`,
		`some x, _ in data.lib.nested`,
		`every k, v in input.raw.Meta { k != v }; every _, t in input.raw.Tasks { count(t) > 1 }; x := 1`,
		`x := [t.Name | some t in input.raw.Tasks; every k, _ in t { k != "Config" }]`,
		`a := input.raw.Tasks[0]; not { a = input.raw.Tasks[1] }; x := a.Name`,
		`x := [t.Name | some t in input.raw.Tasks; not { c := t.Config; c.x }]`,
		`x := data.lib.user(input.raw.Tasks[1])`,
		`x := data.lib.pick({"a": "1", "b": "Name"})`,
		`x := data.lib.chain`,
		`some x, _ in data.lib.by_key.Name`,
		`x := data.lib.second({"a": "1", "b": "Name"})`,
		`x := data.lib.got with object.get as data.lib.whole`,
		`x := data.lib.got with data.lib.got as data.lib.first`,
		`some t in input.raw.Tasks; { c := t.Config; c.x } or t.User == "v"; x := t.User`,
		`some k in ["users", lower("FIRST")]; x := data.lib[k]`,
		`k := "first"; x := data.lib[k]`,
		`x := data.lib`,
		`x := data.lib.first with input.raw.Tasks as [input.raw.Meta]`,
		`x := input.raw.Meta with input.raw.Meta.c as "3"`,
		`not input.raw.Tasks[1].Config; x := "a" in object.keys(input.raw.Meta)`,
	} {
		t.Run(body, func(t *testing.T) {
			source := "package p import future.keywords.not import future.keywords.or\nwarn contains json.marshal(x) if {" + body + "}"
			results, err := rego.New(rego.Query("data.p.warn"), rego.Module("p", source), rego.Module("lib", "package lib"+lib),
				rego.ParsedInput(ast.MustParseTerm(`{"caller":"ann","job":`+doc+`,"raw":`+doc+`}`).Value)).Eval(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			var want []string
			for _, result := range results[0].Expressions[0].Value.([]any) {
				want = append(want, "warning policy.p p.rego:2 "+result.(string))
			}
			if len(want) == 0 {
				t.Fatal("the case has no results, so it proves nothing")
			}
			// Each evaluator gets a conversion of its own, and rand.intn is left to the interpreter.
			for _, source := range []string{source, strings.TrimSuffix(source, "}") + `; rand.intn("", 1) == 0}`} {
				found := files{"p.rego": source, "lib.rego": lib}.admit(t, doc).Findings
				for i, d := range found {
					if whole, _, ok := strings.Cut(d.Detail, `,"warnings":`); ok {
						found[i].Detail = whole + "}"
					}
				}
				wantFindings(t, found, want...)
			}
		})
	}
}

func TestReads(t *testing.T) {
	set := files{"p.rego": `deny contains t.Name if { some t in input.job.Tasks; not input.job.Meta.team }`}.mustLoad(t)
	for path, want := range map[string]bool{
		"job": true, "job/Meta/team": true, "job/Tasks/0/Name": true,
		"job/Meta/other": false, "job/Tasks/0/User": false, "caller": false,
	} {
		steps := strings.Split(path, "/")
		if got := set.Reads(steps[0], steps[1:]...); got != want {
			t.Errorf("Reads(%s) = %v", path, got)
		}
	}
}
