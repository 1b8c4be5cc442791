package policy_test

import (
	"fmt"
	"testing"

	"github.com/admissiond/admissiond/policy"
)

const denyAll = `deny contains "no"`

func TestLoadNamesTheMistake(t *testing.T) {
	settings := func(yaml string) files { return files{"p.rego": denyAll, "data.yaml": yaml} }
	exemption := func(fields string) files { return settings("admissiond:\n  exemptions:\n    - {" + fields + "}") }
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"an empty folder":      {files{}, "no policy found"},
		"only a library":       {files{"lib.rego": "x := 1", "p_test.rego": denyAll}, "no policy found"},
		"syntax":               {files{"p.rego": "\ndeny contains if {"}, "p.rego:3:"},
		"old syntax":           {files{"p.rego": `deny[msg] { msg := "x" }`}, "opa fmt --v0-v1 -w p.rego"},
		"an empty file":        {files{"p.rego": "# package p"}, "p.rego: the file is empty"},
		"a misspelt field":     {files{"p.rego": `deny contains "x" if input.job.Taks`}, `p.rego:2: undefined ref: input.job.Taks: there is no field "Taks"; did you mean "Tasks"?`},
		"one in a loop":        {files{"p.rego": "deny contains 1 if {\nsome t in input.job.Tasks\nt.user}"}, `p.rego:4: undefined ref: t.user: there is no field "user"; did you mean "User"?`},
		"one in a library":     {files{"p.rego": `deny contains "x" if data.lib.x`, "lib.rego": "x := input.jobs"}, `lib.rego:2:`},
		"one in NACP's":        {files{"p.rego": `errors contains "x" if input.job.Tasks[_].Usr`}, `did you mean "User"?`},
		"a foreign input":      {files{"p.rego": `errors contains "x" if input.caller`}, `no field "caller"; the fields are job`},
		"one inside every":     {files{"p.rego": `deny contains "x" if every t in input.job.Tasks { t.Usr == "a" }`}, `p.rego:2: input.job.Tasks[_]: there is no field "Usr"; did you mean "User"?`},
		"one in object.get":    {files{"p.rego": `deny contains "x" if object.get(input.job, "Mata", {}) == {}`}, `did you mean "Meta"?`},
		"a misspelt input":     {files{"p.rego": `deny contains "x" if object.get(input, ["jobs", "Name"], "")`}, `p.rego:2: input: there is no field "jobs"; did you mean "job"?`},
		"one in a literal":     {files{"p.rego": `deny contains "x" if input.job.Tasks[_] == {"Nmae": "b"}`}, "p.rego:2: match error"},
		"a literal's type":     {files{"p.rego": `deny contains "x" if input.job.Tasks == [{"Name": 1}]`}, "p.rego:2: match error"},
		"an argument's type":   {files{"p.rego": `deny contains "x" if startswith(input.job.Tasks, "a")`}, "p.rego:2: startswith: invalid argument"},
		"an item's type":       {files{"p.rego": `deny contains concat("", ["a", input.job.Timeout])`}, "p.rego:2: concat: invalid argument"},
		"one after a literal":  {files{"p.rego": `deny contains 1 if { some t in input.job.Tasks; t != {}; t == {"Name": "b"}; t.Usr }`}, `did you mean "User"?`},
		"a shared library":     {files{"p.rego": `deny contains data.lib.a`, "q.rego": `errors contains data.lib.b`, "lib.rego": "a := input.caller\nb := input.caller"}, `lib.rego:3: undefined ref: input.caller`},
		"a nested policy":      {files{"p.rego": denyAll + "\n" + `drivers.deny contains "x"`}, "p.rego:3: nothing uses rule drivers.deny"},
		"a test for null":      {files{"p.rego": `deny contains "x" if input.job.Meta == null`}, "never null"},
		"a misspelt rule":      {files{"p.rego": `deny contains "x" if data.lib.taks`, "lib.rego": "tasks := 1"}, `data.lib.taks is neither a rule nor data; did you mean "tasks"?`},
		"a misspelt import":    {files{"p.rego": "import data.helper\n" + `deny contains "x" if helper.x`, "helpers.rego": "x := 1"}, `did you mean "helpers"?`},
		"others' parameters":   {files{"drivers.rego": `deny contains "x" if data.admissiond.policies.driver.params.x`}, `no policy "driver"; did you mean "drivers"?`},
		"a dotted policy":      {files{"p.rego": "package a.b\n" + `deny contains "x" if data.admissiond.policies.a.b.params.x`}, `write data.admissiond.policies["a.b"]`},
		"a near miss as list":  {files{"p.rego": `denny := ["x"]`}, `did you mean "deny"?`},
		"a condition":          {files{"p.rego": `denyRoot if input.caller`}, `did you mean "deny"?`},
		"only allow":           {files{"p.rego": denyAll, "q.rego": `allow if input.caller`}, `q.rego:2: nothing uses rule "allow"`},
		"a near miss":          {files{"p.rego": denyAll + "\n" + `denny contains "x"`}, `p.rego:3: nothing uses rule "denny"; did you mean "deny"?`},
		"a plural":             {files{"p.rego": `warning contains "x"`}, `did you mean "warnings"?`},
		"conftest's name":      {files{"p.rego": `deny_root contains "x"`}, `did you mean "deny"?`},
		"Gatekeeper's name":    {files{"p.rego": `violation contains "x"`}, `did you mean "deny"?`},
		"an object":            {files{"p.rego": `deny[msg] if msg := "x"`}, "p.rego:2: deny must be a set"},
		"a boolean":            {files{"p.rego": `deny if true`}, "deny must be a set"},
		"a function":           {files{"p.rego": `deny(msg) if msg == "x"`}, "deny takes no arguments"},
		"mixed dialects":       {files{"p.rego": denyAll, "q.rego": "package p\n" + `errors contains "x"`}, "q.rego:2: package p mixes dialects"},
		"warnings in mutate":   {files{"p.rego": "mutate contains w if some w in data.lib.all", "lib.rego": "all := input.warnings"}, "p.rego:2: mutate cannot read input.warnings"},
		"the network":          {files{"p.rego": `deny contains "x" if http.send({})`}, "needs --allow-net"},
		"broken YAML":          {settings("a: [\n"), "data.yaml: yaml: line"},
		"a key twice":          {settings("a: 1\na: 2"), `line 2: mapping key "a" already defined`},
		"an unquoted star":     {settings("a: *s3cr3t"), "unknown anchor referenced"},
		"a wrong tag":          {settings("a: !!int s3cr3t"), "cannot decode !!str as a !!int"},
		"two documents":        {settings("a: 1\n---\nb: 2"), "second document"},
		"a list for data":      {settings("- 1"), "must be a mapping"},
		"a misspelt root":      {settings("admisiond: {}"), `data.yaml:1: unknown key "admisiond"; did you mean "admissiond"?`},
		"a lost indent":        {settings("admissiond:\npolicies:\n  p: {mode: warn}"), "data.yaml:2: policies must be indented"},
		"a misspelt section":   {settings("admissiond:\n  polices: {}"), `data.yaml:2: unknown key "polices"`},
		"an unknown policy":    {settings("admissiond:\n  policies:\n    pp: {}"), `data.yaml:3: there is no policy "pp"; did you mean "p"?`},
		"an unknown key":       {settings("admissiond:\n  policies:\n    p: {mod: warn}"), `did you mean "mode"?`},
		"an unknown mode":      {settings("admissiond:\n  policies:\n    p: {mode: off}"), `data.yaml:3: mode "off" is none of`},
		"a bare mode":          {settings("admissiond:\n  policies:\n    p: warn"), "p must be a mapping"},
		"a policy twice":       {settings("admissiond:\n  policies:\n    p: {}\n    p: {}"), "already"},
		"settings further in":  {files{"p.rego": denyAll, "sub/data.yaml": "admissiond: {}"}, "root of the policy folder"},
		"no namespace":         {exemption("policy: p, until: 2030-01-01, reason: r"), `data.yaml:3: an exemption needs "namespace"`},
		"no reason":            {exemption("policy: p, until: 2030-01-01, namespace: n"), `needs "reason"`},
		"a list of jobs":       {exemption("policy: p, until: 2030-01-01, namespace: n, reason: r, job: [a]"), "job must be one piece of text"},
		"an ambiguous date":    {exemption("policy: p, until: 01/02/2030, namespace: n, reason: r"), "must be a date such as"},
		"exempt from nothing":  {exemption("policy: other, until: 2030-01-01, namespace: n, reason: r"), `no policy "other"`},
		"data hiding a policy": {settings("p: {deny: []}"), "conflicting rule"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.files.load(policy.Options{})
			wantError(t, err, c.want)
		})
	}
}

func TestLoadAcceptsWhatOnlyLooksLikeAMistake(t *testing.T) {
	outcome := files{
		"p.rego":   "\uFEFFpackage p\r\ndenied contains `a\r\nb`\r\ndeny contains m if some m in denied\r\nwarn contains data.sub.greeting\r\nwarn contains data.optional.text\r\nwarn contains data.admissiond.policies.p.params.text\r\n",
		"lib.rego": "path := [1]\npatch(x) := x\npaths contains 1\nbatch contains 1\nmirrors contains 1\nwarn_after := 5\ndeny_list := [1]\ndenied_drivers contains 1",
		"old.rego": `errors contains "x" if input.job.Meta == null`,

		"p_test.rego":   "not Rego at all",
		"sub/data.json": "\uFEFF" + `{"greeting": "hello"}`,
		"more/data.yml": "# nothing yet\n",
		"data.yaml": "\uFEFFpolicies: [of, our, own]\r\nloose: &loose {mode: warn}\r\n" +
			"admissiond:\r\n  policies:\r\n    p: *loose\r\n    old:\r\n  exemptions:\r\n---\r\n",
	}.admit(t, webJob)
	wantFindings(t, outcome.Findings, "warning policy.p p.rego:4 a b", "warning policy.p p.rego:5 hello")
	if got := outcome.Findings[0].Detail; got != "a\nb" {
		t.Errorf("a raw string reads %q", got)
	}
}

func TestLoadRefusesAValueThatAnInputNeverHas(t *testing.T) {
	for _, body := range []string{
		`input.caller == %q`, `%q = input.caller`, `input.caller != %q`, `not input.caller == %q`,
		`input.caller in {%q}`, `not input.caller in [%q]`, `who := input.caller; who == %q`,
		`x := input.caller == %q; x`, `every t in input.job.Tasks { t.Name; input.caller == %q }`,
		`count([1 | input.caller == %q]) > 0`, `in_ := input; in_["caller"] == %q`,
	} {
		for _, rule := range []string{"deny contains 1 if {\n%s}", "deny := [] if { false } else := [1] if {\n%s}"} {
			source := fmt.Sprintf(rule, body)
			files{"p.rego": fmt.Sprintf(source, "bob")}.mustLoad(t)
			_, err := files{"p.rego": fmt.Sprintf(source, "eve")}.load(policy.Options{})
			wantError(t, err, `p.rego:3: input.caller is never "eve": it is one of ann, bob`)
		}
	}
	files{"p.rego": `deny contains 1 if input.caller in {"ann", "eve"}`}.mustLoad(t)
	_, err := files{"p.rego": `deny contains 1 if input.caller in {"ann", "bobb"}`}.load(policy.Options{})
	wantError(t, err, `input.caller is never "bobb"`)
	_, err = files{"p.rego": "import input.raw.a\n" + `deny contains 1 if a.type == "y"`}.load(policy.Options{})
	wantError(t, err, `p.rego:3: input.raw.a.type is never "y"`)
}

func TestAnObjectMayBeComparedWithOnlyTheFieldsThatItHas(t *testing.T) {
	for _, body := range []string{
		`input.job.Tasks[_] == {"Name": "b"}; x := "b"`,
		`some {"Name": x} in input.job.Tasks`,
		`{"Name": "b"} in input.job.Tasks; x := "b"`,
		`[_, {"Name": x}] = input.job.Tasks`,
		`{t | some t in input.job.Tasks; not t.User} == {{"Name": "b"}}; x := "b"`,
		`x := name(input.job.Tasks[_])`,
	} {
		outcome := files{"p.rego": "warn contains lower(x) if {" + body + "}\n" + `name({"Name": n}) := n`}.admit(t, webJob)
		wantFindings(t, outcome.Findings, "warning policy.p p.rego:2 b")
	}
}

func TestDialectsShareALibrary(t *testing.T) {
	outcome := files{
		"lib.rego": "caller := input.caller\nhas_meta if not input.job.Meta == null",
		"new.rego": `warn contains data.lib.caller`,
		"old.rego": `warnings contains "meta" if data.lib.has_meta`,
	}.admit(t, webJob)
	wantFindings(t, outcome.Findings, "warning policy.new new.rego:2 ann", "warning policy.old old.rego:2 meta")
}
