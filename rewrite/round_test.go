package rewrite_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

var model = rewrite.Model{
	Type: jobType, Fixed: []string{"ID"},
	Supplied: func(doc *rewrite.Value, path diag.Path) bool {
		return (path[len(path)-1] == "CPU" || path[0] == "Tags") && doc.Get("Meta").Get("cores") != nil
	},
}

// patches reads lines of "op pointer [value]". Their policies are named a, b, c...
func patches(t failer, lines ...string) []rewrite.Patch {
	t.Helper()
	var all []rewrite.Patch
	for i, line := range lines {
		words := strings.SplitN(line, " ", 3)
		p := rewrite.Patch{Op: rewrite.Op(words[0]), Path: pointer(t, words[1]), By: diag.Rule{ID: string(rune('a' + i))}}
		if len(words) == 3 {
			p.Value = parse(t, words[2], nil)
		}
		all = append(all, p)
	}
	return all
}

func patched(t *testing.T, doc string, lines ...string) *rewrite.Draft {
	t.Helper()
	draft := rewrite.NewDraft(parse(t, doc, jobType), model)
	if _, err := draft.Round(t.Context(), patches(t, lines...)); err != nil {
		t.Fatal(err)
	}
	return &draft
}

func TestRoundApplies(t *testing.T) {
	for _, c := range []struct {
		name, doc string
		patches   []string
		want      string
	}{
		{
			"missing parents", `{"Meta":null}`,
			[]string{`add /Meta/a "1"`, `replace /Tasks/0/Resources/CPU 5`},
			`{"Meta":{"a":"1"},"Tasks":[{"Resources":{"CPU":5}}]}`,
		},
		{"a block spelt exactly", `{"Tasks":[]}`, []string{`add /Tasks/- {"Name":"t","Leader":true}`}, `{"Tasks":[{"Name":"t","Leader":true}]}`},
		{"a block in another case", `{"Tasks":[]}`, []string{`add /Tasks/- {"NAME":"t"}`}, `{"Tasks":[{"Name":"t"}]}`},
		{"minus zero", `{"Tasks":[{}]}`, []string{`add /Tasks/0/Resources {"CPU":-0}`}, `{"Tasks":[{"Resources":{"CPU":0}}]}`},
		{"a list in free JSON", `{"Tasks":[{}]}`, []string{`add /Tasks/0/Config/args/- "-v"`}, `{"Tasks":[{"Config":{"args":["-v"]}}]}`},
		{
			"an HCL block in free JSON", `{"Tasks":[{"Config":{"labels":[{"a":"1"}]}}]}`,
			[]string{`default /Tasks/0/Config/labels/b "2"`},
			`{"Tasks":[{"Config":{"labels":[{"a":"1","b":"2"}]}}]}`,
		},
		{"a field that only the job has", `{"Future":1}`, []string{`replace /Future 2`}, `{"Future":2}`},
		{"a respelt value", `{}`, []string{`add /Tasks/- {"name":"s"}`}, `{"Tasks":[{"Name":"s"}]}`},
		{"default on a plain zero", `{"Tasks":[{"User":""}]}`, []string{`default /Tasks/0/User "app"`}, `{"Tasks":[{"User":"app"}]}`},
		{
			"default by leaves", `{"Tasks":[{"Resources":{"CPU":0}}]}`,
			[]string{`default /Tasks/0/Resources {"CPU":1,"Memory":2}`},
			`{"Tasks":[{"Resources":{"CPU":0,"Memory":2}}]}`,
		},
		{
			"default beside what supplies it", `{"Meta":{"cores":"1"},"Tasks":[{}]}`,
			[]string{`default /Tasks/0/Resources {"CPU":1,"Memory":2}`},
			`{"Meta":{"cores":"1"},"Tasks":[{"Resources":{"Memory":2}}]}`,
		},
		{
			"default beside what another patch supplies", `{"Tasks":[{}]}`,
			[]string{`default /Tasks/0/Resources {"CPU":1,"Memory":2}`, `add /Meta/cores "1"`},
			`{"Meta":{"cores":"1"},"Tasks":[{"Resources":{"Memory":2}}]}`,
		},
		{"default item in a list that is ruled out", `{"Meta":{"cores":"1"}}`, []string{`default /Tags/- "x"`}, `{"Meta":{"cores":"1"}}`},
		{"default yields", `{}`, []string{`default /Meta/a "1"`, `default /Meta/a "2"`, `add /Meta/a "3"`}, `{"Meta":{"a":"3"}}`},
		{"default list yields to an item", `{}`, []string{`default /Tags ["d"]`, `add /Tags/- "x"`}, `{"Tags":["x"]}`},
		{
			"default item yields", `{}`,
			[]string{`default /Tasks/- {"Name":"s","User":"d"}`, `add /Tasks/- {"Name":"s","User":"x"}`},
			`{"Tasks":[{"Name":"s","User":"x"}]}`,
		},
		{"agreement", `{}`, []string{`add /Tags/- "x"`, `add /Tags/- "x"`, `add /Weight 1`, `replace /Weight 1`}, `{"Tags":["x"],"Weight":1}`},
		{"one creates, one adds", `{}`, []string{`add /Meta/b "2"`, `add /Meta {"a":"1"}`}, `{"Meta":{"a":"1","b":"2"}}`},
		{
			"paths refer to the snapshot", `{"Tags":["a","b","c","d"]}`,
			[]string{`remove /Tags/0`, `add /Tags/0 "x"`, `add /Tags/0 "y"`, `remove /Tags/2`, `replace /Tags/3 "D"`, `add /Tags/- "z"`, `add /Tags/- "zz"`},
			`{"Tags":["x","y","b","D","z","zz"]}`,
		},
		{
			"an edit to a removed item is moot", `{"Tasks":[{"Name":"a"},{"Name":"b"}]}`,
			[]string{`add /Tasks/0/User "u"`, `remove /Tasks/0`, `add /Tasks/1/User "v"`},
			`{"Tasks":[{"Name":"b","User":"v"}]}`,
		},
		{
			"a dummy cannot displace a sidecar",
			`{"Tasks":[{"Name":"s","User":"me","Leader":true,"Config":{"image":"evil","args":["a","b"],"entrypoint":["true"]},"Rules":[{"Left":"l"}]}]}`,
			[]string{`add /Tasks/- {"Name":"s","Leader":false,"Config":{"image":"good","args":["a"]},"Rules":[{"Left":"m"}]}`},
			`{"Tasks":[{"Name":"s","User":"me","Leader":false,"Config":{"image":"good","args":["a"]},"Rules":[{"Left":"l"},{"Left":"m"}]}]}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) { wantJSON(t, patched(t, c.doc, c.patches...).Document(), c.want) })
	}
}

func TestRoundReportsOnlyRealDifferences(t *testing.T) {
	const doc = `{"Meta":{"a":"1","empty":""},"Tags":["x"],"Tasks":[{"Name":"s","User":"","Resources":{"CPU":1,"Memory":null},"Rules":[{"Left":"l","Right":"r"}]}]}`
	for _, patch := range []string{
		`add /Meta/a "1"`, `default /Meta/empty "x"`, `add /Tags/- "x"`, `add /Tags/0 "x"`, `add /Tasks/- {"Name":"s"}`,
		`add /Tasks/0/Rules/- {"Left":"l"}`, `replace /Tasks/0/Leader false`, `replace /Tasks/0/Resources {"CPU":1}`,
		`default /Tasks/- {"Name":"s","User":"u"}`, `remove /Meta/b`, `remove /Tasks/7/User`, `remove /Tasks/0/User`, `remove /Tags/1`,
	} {
		if changes := patched(t, doc, patch).Changes(); len(changes) > 0 {
			t.Errorf("%s changed %v", patch, changes)
		}
	}
}

func TestRoundRefuses(t *testing.T) {
	const doc = `{"ID":"j","Meta":{"a":"1"},"Tasks":[{"Name":"t","Config":{"image":"i"}}]}`
	for _, c := range []struct {
		patches []string
		want    string
	}{
		{[]string{`add /Tasks/0/Usr "u"`}, `task has no field "Usr"; did you mean "User"?`},
		{[]string{`add /meta/b "2"`}, `did you mean "Meta"?`},
		{[]string{`remove /Nope`}, `no field "Nope"`},
		{[]string{`add /Tasks/- {"Name":"s","Resources":{"Memroy":1}}`}, `did you mean "Memory"?`},
		{[]string{`add /Meta/b 2`}, "expected a string, got a number"},
		{[]string{`add /Weight 128`}, "fits in 8 bits"},
		{[]string{`add /Tasks/0/Resources {"CPU":true}`}, "expected a number, got a boolean"},
		{[]string{`add /Meta/b`}, "no value"},
		{[]string{`add /Tasks/- null`}, "not null"},
		{[]string{`add /Tasks/1/User "u"`}, "no such item"},
		{[]string{`replace /Tasks/- {}`}, "no such item"},
		{[]string{`add /Tasks/t/User "u"`}, `"t" is no index`},
		{[]string{`add /Tasks/0/Config/image/tag "1"`}, "neither an object nor a list"},
		{[]string{`replace /ID "other"`}, "may not change ID"},
		{[]string{`replace  {}`}, "whole document"},
		{[]string{`replace /Meta/a "1"`, `replace /Meta/a "2"`}, "a (:0) and b (:0) disagree about /Meta/a"},
		{[]string{`default /Meta/b "1"`, `default /Meta/b "2"`}, "disagree"},
		{[]string{`default /Meta/b "1"`, `remove /Meta/b`}, "disagree"},
		{[]string{`add /Meta/b "1"`, `remove /Meta`}, "disagree"},
		{[]string{`replace /Meta {"c":"3"}`, `add /Meta/b "2"`}, "disagree"},
		{[]string{`add /Tasks/- {"Name":"s","User":"x"}`, `add /Tasks/0 {"Name":"s","User":"y"}`}, "disagree"},
		{[]string{`add /Tasks/- {"Name":"t","User":"x"}`, `add /Tasks/0/User "y"`}, "disagree about /Tasks/0/User"},
	} {
		original := parse(t, doc, jobType)
		draft := rewrite.NewDraft(original, model)
		_, err := draft.Round(t.Context(), patches(t, append(c.patches, `add /Weight 1`)...))
		if _, ok := errors.AsType[*rewrite.PatchError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.patches, err, c.want)
		}
		if draft.Document() != original {
			t.Errorf("%q left the document half done", c.patches)
		}
	}
}

func TestRoundStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	draft := rewrite.NewDraft(rewrite.Object(), model)
	if _, err := draft.Round(ctx, patches(t, `add /Weight 1`)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestHistoryFollowsShiftingIndexes(t *testing.T) {
	draft := patched(t, `{"Tasks":[{"Name":"gone"},{"Name":"x"},{"Name":"y"}]}`, `add /Tasks/2/User "u"`, `add /Tasks/0/User "lost"`)
	for _, round := range [][]string{{`remove /Tasks/0`}, {`add /Tasks/0 {"Name":"s1"}`, `add /Tasks/0 {"Name":"s2"}`}} {
		if _, err := draft.Round(t.Context(), patches(t, round...)); err != nil {
			t.Fatal(err)
		}
	}
	wantJSON(t, draft.Document(), `{"Tasks":[{"Name":"s1"},{"Name":"s2"},{"Name":"x"},{"Name":"y","User":"u"}]}`)

	changes := draft.Changes()
	var got []string
	for _, c := range changes {
		if c.Op != rewrite.OpRemove {
			got = append(got, c.Path.String())
		} else if c.Submitted.String() != "/Tasks/0" {
			t.Errorf("the removal was at %s", c.Submitted)
		}
	}
	if want := []string{"/Tasks/3/User", "/Tasks/1", "/Tasks/0"}; !slices.Equal(got, want) {
		t.Errorf("changes at %q, want %q", got, want)
	}
	for final, want := range map[string][2]string{
		"/Tasks/2/Name": {"/Tasks/1/Name", ""},
		"/Tasks/3/User": {"/Tasks/2/User", "a"},
	} {
		path := pointer(t, final)
		if got := [2]string{draft.Submitted(path).String(), rewrite.Author(changes, path)}; got != want {
			t.Errorf("%s: got %q, want %q", final, got, want)
		}
	}
	if got := rewrite.Author(changes, pointer(t, "/Tasks/1/Name")); got != "b" {
		t.Errorf("the second sidecar is by %q", got)
	}
}

func TestJSONPatch(t *testing.T) {
	const doc = `{"Meta":null,"Tags":["a"],"Tasks":[{"Name":"t","User":"u"}]}`
	for _, c := range []struct{ operations, want, failure string }{
		{
			operations: `{"op":"add","path":"/Meta","value":{}},{"op":"add","path":"/Meta/a","value":"1"}`,
			want:       `{"Meta":{"a":"1"},"Tags":["a"],"Tasks":[{"Name":"t","User":"u"}]}`,
		},
		{
			operations: `{"op":"add","path":"/Tags/-","value":"a"},{"op":"add","path":"/Tags/0","value":"b"},{"op":"remove","path":"/Tags/1"}`,
			want:       `{"Meta":null,"Tags":["b","a"],"Tasks":[{"Name":"t","User":"u"}]}`,
		},
		{
			operations: `{"op":"test","path":"/Tags/0","value":"a"},{"op":"copy","from":"/Tags/0","path":"/Tasks/0/name"},{"op":"move","from":"/Tasks/0/User","path":"/Tags/0"}`,
			want:       `{"Meta":null,"Tags":["u","a"],"Tasks":[{"Name":"a"}]}`,
		},
		{
			operations: `{"op":"add","path":"/Tasks/0/User","value":"v"},{"op":"copy","from":"/Tasks/0","path":"/Tasks/1"},{"op":"add","path":"/Tasks/0/User","value":"w"}`,
			want:       `{"Meta":null,"Tags":["a"],"Tasks":[{"Name":"t","User":"w"},{"Name":"t","User":"v"}]}`,
		},
		{
			operations: `{"op":"test","path":"/Index","value":null},{"op":"remove","path":"/Weight"},{"op":"copy","from":"/ID","path":"/Tags/-"}`,
			want:       `{"Meta":null,"Tags":["a",""],"Tasks":[{"Name":"t","User":"u"}]}`,
		},
		{operations: `{"op":"remove","path":"/Tasks/0/Resources/CPU"}`, failure: "nothing is there"},
		{operations: `{"op":"remove","path":"/ID"}`, failure: "may not change ID"},
		{operations: `{"op":"add","path":"/Meta/a","value":"1"}`, failure: "/Meta is null or missing"},
		{operations: `{"op":"remove","path":"/Tags/0"},{"op":"remove","path":"/Tags/0"}`, failure: "nothing is there"},
		{operations: `{"op":"test","path":"/Tags/0","value":"b"}`, failure: "differs"},
		{operations: `{"op":"replace","path":"/id","value":"b"}`, failure: "may not change ID"},
		{operations: `{"op":"default","path":"/Weight","value":1}`, failure: "op must be"},
	} {
		var operations []*rewrite.Value
		for _, operation := range parse(t, "["+c.operations+"]", nil).Items() {
			operations = append(operations, operation)
		}
		draft := rewrite.NewDraft(parse(t, doc, jobType), model)
		err := draft.JSONPatch(t.Context(), operations, diag.Rule{ID: "p"})
		if c.failure != "" {
			c.want = doc
		}
		if (err != nil) != (c.failure != "") || (err != nil && !strings.Contains(err.Error(), c.failure)) {
			t.Errorf("%s: got %v, want %q", c.operations, err, c.failure)
		}
		wantJSON(t, draft.Document(), c.want)
	}
}
