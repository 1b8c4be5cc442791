package locate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/rewrite"
)

// A tree has files by their address without salt://, and stored jobs by their ID.
type tree map[string]string

func (files tree) ask(_ context.Context, _ *explain.Finding, function string, kwargs *rewrite.Value) (*rewrite.Value, string) {
	switch function {
	case "runner.jobs.list_job":
		job, _ := rewrite.ParseReply([]byte(files[kwargs.Get("jid").Text()]), nil) // nil, as for a caller who may not ask
		return job, ""
	case "cp.list_master":
		var paths []*rewrite.Value
		for _, name := range slices.Sorted(maps.Keys(files)) {
			paths = append(paths, rewrite.String(name))
		}
		return rewrite.List(paths...), ""
	}
	address := explain.URL(kwargs.Get("saltenv").Text(), strings.TrimPrefix(kwargs.Get("path").Text(), "salt://"))
	if text, found := files[strings.TrimPrefix(address, "salt://")]; found {
		return rewrite.String(text), ""
	}
	return rewrite.Bool(false), ""
}

func TestPlacesAcrossFiles(t *testing.T) {
	const (
		apply     = "{client: local_batch, tgt: w, fun: state.apply, arg: [a]}"
		highstate = "{client: local_batch, tgt: w, fun: state.apply}"
		orch      = "{client: runner, fun: state.orch, arg: [a]}"
		lookUp    = "{client: runner, fun: jobs.lookup_jid, jid: '7'}"
		failedX   = `{"w": {"test_|-x_|-x_|-nop": {"result": false, "__sls__": "b"}}}`
		devJob    = `{"Function": "state.sls", "Arguments": ["b", {"__kwarg__": true, "saltenv": "dev"}]}`
		inDev     = "b.sls?saltenv=dev:2"
	)
	text := func(format string, args ...any) string { return rewrite.String(fmt.Sprintf(format, args...)).String() }
	uncompiled := func(message string) string { return `{"w": [` + text("%s", message) + `]}` }
	loading := func(message, line string) string {
		return uncompiled(rendering + "Jinja syntax error: " + message + "; line 2\n\n---\n" + line + "    <======================\n---")
	}
	noStates := func(comment string) string {
		return `{"w": {"no_|-states_|-states_|-None": {"result": false, "comment": ` + text("%s", comment) + `}}}`
	}
	template := func(line string) string {
		return `{"w": {"file_|-x_|-x_|-managed": {"result": false, "__sls__": "b", "comment": ` +
			text("Unable to manage file: Jinja variable 'v' is undefined; line 1\n\n---\n%s    <======================\n---", line) + `}}}`
	}
	step := func(members string) string {
		return `{"data": {"m": {"salt_|-s_|-s_|-state": {"__sls__": "a", ` + members + `"changes": {"ret": ` + failedX + `}}}}}`
	}
	const noMatch, badKey = "No Top file or master_tops data matches found.", "Encountered error loading yaml: did not find expected key"

	for _, test := range []struct {
		name, command, item string
		files               tree
		code, place         string
	}{
		{"include from another saltenv", apply, failedX, tree{"a.sls": "include: [c]\n", "c.sls": "include:\n- dev: b\n"}, explain.StateFailed, inDev},
		{"step's job", orch, step(`"__jid__": "7", `), tree{"7": devJob}, explain.StateFailed, inDev},
		{"step's source", orch, step(""), tree{"a.sls": "s:\n  salt.state:\n  - sls: b\n  - saltenv: dev\n"}, explain.StateFailed, inDev},
		{"step's saltenv is computed", orch, step(""), tree{"a.sls": "s:\n  salt.state:\n  - sls: b\n  - saltenv: {{ e }}\n"}, explain.StateFailed, ""},
		{
			"step leaves the orchestration's saltenv", "{client: runner, fun: state.orch, arg: [a, dev]}", step(""),
			tree{"a.sls?saltenv=dev": "s:\n  salt.state:\n  - sls: b\n"},
			explain.StateFailed, "b.sls:1",
		},
		{"looked-up job", lookUp, failedX, tree{"7": devJob}, explain.StateFailed, inDev},
		{"job that cannot be read", lookUp, failedX, nil, explain.StateFailed, ""},
		{
			"stored orchestration", lookUp,
			`{"m": {"jid": "7", "fun": "runner.state.orch", "fun_args": ["b", {"saltenv": "dev"}], "return": {"data": ` + failedX + `}}}`,
			nil, explain.StateFailed, inDev,
		},
		{
			"call behind a runner", "{client: runner, fun: salt.execute, arg: [w, state.apply, [b, saltenv=dev]]}", failedX,
			nil, explain.StateFailed, inDev,
		},

		{
			"load_yaml block", apply, loading(badKey, "{% load_yaml as d %}"),
			tree{"a.sls": "\n{% load_yaml as d %}\nb:\n  - {{ x }}\n c: 2\n{% endload %}\n"},
			explain.YAMLSyntax, "a.sls:5",
		},
		{
			"imported JSON", apply, loading("Unable to load json from {", "{% import_json 'd.json' as d %}"),
			tree{"a.sls": "\n{% import_json 'd.json' as d %}\n", "d.json": "{\n\"a\": 1\n\"b\": 2\n}\n"},
			explain.JinjaSyntax, "d.json:3",
		},
		{
			"import by a variable", apply, loading(badKey, "{% import_yaml f as d %}"),
			tree{"a.sls": "{% set f = sls ~ '.yaml' %}\n{% import_yaml f as d %}\n", "a.yaml": "b:\n  - x\n c: 2\n"},
			explain.YAMLSyntax, "a.yaml:3",
		},
		{
			"imported key twice", apply,
			loading("Encountered error loading yaml: found conflicting ID 'k'\n  in \"s\", line 2, column 1", "{% import_yaml 'd.yaml' as d %}"),
			tree{"a.sls": "\n{% import_yaml 'd.yaml' as d %}\n", "d.yaml": "k: 1\nk: 2\n"},
			explain.DuplicateID, "d.yaml:2",
		},
		{
			"template with a byte order mark", apply, template("\uFEFF{{ v }}"),
			tree{"b.sls": "x:\n  file.managed:\n  - source: salt://t\n", "t": "\uFEFF{{ v }}\r\n"},
			explain.JinjaUndefined, "t:1",
		},
		{
			"template from an extend", apply, template("{{ v }}"),
			tree{
				"a.sls": "include: [b]\nextend:\n  x:\n    file.managed:\n    - source: salt://u\n",
				"b.sls": "x:\n  file.managed:\n  - source: salt://t\n", "t": "fine", "u": "{{ v }}",
			},
			explain.JinjaUndefined, "u:1",
		},
		{
			"SLS that is not UTF-8", apply,
			uncompiled("Rendering SLS a failed, render error: no\nTraceback (most recent call last):\n    input_data = ifile.read()\nUnicodeDecodeError: no"),
			tree{"a/init.sls": ""},
			explain.Exception, "a/init.sls:0",
		},

		{"target twice", highstate, noStates(noMatch), tree{"top.sls": "base:\n  '*': [a]\n  '*': [b]\n"}, explain.TopNoMatch, "top.sls:3"},
		{
			"target in two branches", highstate, noStates(noMatch),
			tree{"top.sls": "base:\n{% if x %}\n  db: [a]\n{% else %}\n  db: [b]\n{% endif %}\n"},
			explain.TopNoMatch, "",
		},
		{
			"top without a saltenv", highstate, noStates("Unable to render top file: Unable to render top file. No targets found."),
			tree{"top.sls": "# all\n'*':\n  - a\n"},
			explain.StateMalformed, "top.sls:2",
		},
		{
			"target without a list", highstate,
			uncompiled("Malformed topfile: state declarations for matcher 'w*' in saltenv 'dev' are not formed as a list (got str)"),
			tree{"top.sls": "base:\n  'w*': [a]\ndev:\n  'w*': a\n"},
			explain.StateMalformed, "top.sls:4",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			commands, err := lowstate.Decode(lowstate.YAML, []byte(test.command), nil)
			if err != nil {
				t.Fatal(err)
			}
			item, err := rewrite.ParseReply([]byte(test.item), nil)
			if err != nil {
				t.Fatal(err)
			}
			files := tree{"b.sls": "x: test.nop\n", "b.sls?saltenv=dev": "\nx: test.nop\n"}
			maps.Copy(files, test.files)

			findings := explain.Returns(commands, rewrite.List(item))
			Findings(t.Context(), Read, files.ask, findings)
			if len(findings) != 1 {
				t.Fatalf("got %+v, want one finding", findings)
			}
			place := ""
			if source := findings[0].Source; source != nil {
				place = fmt.Sprint(strings.TrimPrefix(source.File, "salt://"), ":", source.Line)
			}
			if findings[0].Code != test.code || place != test.place {
				t.Errorf("got %s at %q, want %s at %q", findings[0].Code, place, test.code, test.place)
			}
		})
	}
}
