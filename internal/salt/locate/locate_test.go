package locate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/rewrite"
)

// findingsFor explains what the minions returned for state.apply a.
func findingsFor(t *testing.T, ret *rewrite.Value, minions ...string) []explain.Finding {
	t.Helper()
	commands, err := lowstate.Decode(lowstate.YAML, []byte("{client: local, tgt: '*', fun: state.apply, arg: [a, saltenv=base], full_return: true}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	item := rewrite.Object()
	for _, minion := range minions {
		item = item.With(minion, rewrite.Object().With("ret", ret).With("retcode", rewrite.Int(1)))
	}
	return explain.Returns(commands, rewrite.List(item))
}

func compileError(text string) *rewrite.Value { return rewrite.List(rewrite.String(text)) }

// serve answers with the one file a.sls.
func serve(source string) Ask {
	return func(_ context.Context, _ *explain.Finding, _ string, kwargs *rewrite.Value) (*rewrite.Value, string) {
		if kwargs.Get("path").Text() == "salt://a.sls" {
			return rewrite.String(source), ""
		}
		return rewrite.Bool(false), ""
	}
}

const rendering = "Rendering SLS 'base:a' failed: "

// readCases have Salt's text, the source, and the line that reading alone should give.
var readCases = []struct {
	text, source string
	line         int
}{
	{rendering + "did not find expected ',' or ']'", "a:\n  b: [1, 2\n  c: 3\n", 2},
	{rendering + "did not find expected ',' or ']'", "a: [\n  'x',\n  'y' 'z',\n]\n", 3},
	{rendering + "found unexpected end of stream", "a: 'one\n  two'\nb: 'three\nc: 4\n", 3},
	{rendering + "could not find expected ':'", "a: 1\n{# two\nlines #}\nb\nc: 2\n", 4},
	{rendering + "found character that cannot start any token", "\uFEFFa:\r\n  b: {{ '%' }}\r\n\tc: 1\r\n", 3},
	{rendering + "mapping values are not allowed in this context", "{% if x %}a: 1{% else %}a: 2{% endif %}\nb: c: d\n", 2},
	{rendering + "mapping values are not allowed in this context", "{% set t %}\na: b: c\n{% endset %}\nd: {{ t }}\n", 0},
	{rendering + "did not find expected alphabetic or numeric character", "a: {{ b }}\nc: d: e\n", 0},
	{rendering + "found conflicting ID 'k'\n  in \"s\", line 9, column 3", "a:\n  k: 1\nb:\n  k: 1\n  k: 2\n", 5},
	{"State 'x' in SLS 'a' is not formed as a list", "{% if y %}\nx:\n  a.b:\n  - c: 1\n{% else %}\nx:\n  a.b:\n    c: 1\n{% endif %}\n", 8},
	{"State 'x' in SLS 'a' is not formed as a list", "y:\n  a.b:\n    - text: |\n        x:\n          a.b:\n            c: 1\n", 0},
	{"ID x-1 in SLS a is not a dictionary", "{{ a }}:\nx-{{ n }}:\n", 2},
	{"ID x in SLS a is not a dictionary", "{{ a }}:\n{{ b }}:\n", 0},
	{"ID x in SLS a is not a dictionary", "{% load_yaml as d %}\nx: 1\n{% endload %}\nx:\n", 4},
	{"Referenced state does not exist for requisite [watch: (file: b)] in state [x] in SLS [a]", "x:\n  a.b:\n  - watch:\n    - pkg: b\n    - file: b\n", 5},
	{"State 'x' in SLS 'b' is not formed as a list", "include: [b]\nextend:\n  x:\n    a.b:\n      c: 1\n", 5},
	{"ID include in SLS a is not a dictionary", "x: a.b\ninclude: b\n", 2},
	{"ID \u00A0- c in SLS a is not a dictionary", "x:\n  a.b:\n\u00A0- c: 1\n", 3},
	{`Illegal requisite "['c']", please check your syntax.`, "x:\n  a.b:\n  - unless:\n    - fun:\n      - d\n  - require:\n    - pkg:\n      - c\n", 7},
	{"Requisite declaration {} in state x in SLS a is not formed as a single key dictionary", "x:\n  a.b:\n  - watch:\n    - pkg: c\n      file: d\n", 5},
	{rendering + "found unacceptable key\n  in \"s\", line 2, column 5", "#!yaml\na: {{ b }}\n", 2},
	{rendering + "found unacceptable key\n  in \"s\", line 2, column 5", "#!mako|yaml\n% for a in b:\n", 0},
	{"Specified SLS b.c in saltenv base is not available on the salt master", "# b.c\ninclude:\n- b.cd\n- 'b.c' # later\n", 4},
}

func TestReadingGivesTheRightLineOrNone(t *testing.T) {
	for _, test := range readCases {
		findings := findingsFor(t, compileError(test.text), "web1")
		Findings(t.Context(), Read, serve(test.source), findings)
		line := 0
		if source := findings[0].Source; source != nil {
			line = source.Line
		}
		if line != test.line {
			t.Errorf("%s\n%s\ngives line %d, want %d", test.text, test.source, line, test.line)
		}
	}
}

func TestFileThatChangedIsNotNamed(t *testing.T) {
	findings := findingsFor(t, compileError(rendering+"Jinja variable 'x' is undefined; line 1\n\n---\n{{ x }}    <======================\n---"), "web1")
	Findings(t.Context(), Read, serve("mended: test.nop\n"), findings)
	if source := findings[0].Source; source.File != "" || source.Line != 1 {
		t.Errorf("got %+v, want only Salt's own line", source)
	}
}

func TestManyMinionsShareOneRead(t *testing.T) {
	var minions []string
	for i := range 200 {
		minions = append(minions, fmt.Sprint("web", i))
	}
	findings := findingsFor(t, compileError("ID x in SLS a is not a dictionary"), minions...)
	var asked atomic.Int32
	Findings(t.Context(), Read, func(ctx context.Context, about *explain.Finding, function string, kwargs *rewrite.Value) (*rewrite.Value, string) {
		asked.Add(1)
		return serve("x:\n")(ctx, about, function, kwargs)
	}, findings)
	if asked.Load() != 1 || slices.ContainsFunc(findings, func(f explain.Finding) bool { return f.Source == nil }) {
		t.Errorf("asked %d times, for %+v", asked.Load(), findings[199].Diagnostic)
	}
}

func TestNothingIsAskedOnceTimeIsUp(t *testing.T) {
	findings := findingsFor(t, compileError("ID x in SLS a is not a dictionary"), "web1")
	ctx, timeUp := context.WithCancel(t.Context())
	asked := 0
	Findings(ctx, Render, func(context.Context, *explain.Finding, string, *rewrite.Value) (*rewrite.Value, string) {
		asked++
		timeUp()
		return nil, ""
	}, findings)
	if asked != 1 || findings[0].Source != nil {
		t.Errorf("asked %d times, and got %+v", asked, findings[0].Source)
	}
}

func TestNumberingSparesValuesAndWhitespaceControl(t *testing.T) {
	source := "a:\n  {%- set b %}\n  c\n  {%- endset %}\n  {{- d }} {{ e }}\n"
	want := "<1>a:\n  {%- set b %}\n  c\n  {%- endset %}\n  {{- '' }}<5>{{ d }} {{ e }}\n"
	if got := lineMarks().ReplaceAllString(numbered(newFile("", "a.sls", "a", source)), "<$1>"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzSource checks that no source breaks a search, or is given a line that it does not have.
func FuzzSource(f *testing.F) {
	for _, test := range readCases {
		f.Add(test.text, test.source)
	}
	f.Add(`The function "b c" in state "x" in SLS "a" has whitespace`, "x:\n  a.b\n  - c\n")
	f.Add("Referenced state does not exist for requisite [watch: (a: b)] in state [x] in SLS [a]", "x:\n  a.b:\n  - watch: [a: b]\n")
	f.Add("Rendering SLS 'base:a' failed: Jinja variable 'x' is undefined\n/minion/files/base/b(1):\n---\n{% block c %}    <======================\n---",
		"{% block c %}\n{% extends 'b' %}{{ super() }}{% block c %}{% endblock %}{{ x }}{% endblock %}")
	f.Fuzz(func(t *testing.T, text, source string) {
		for _, found := range findingsFor(t, compileError(text), "web1") {
			given := found.Source
			server := &fileServer{ask: serve(source), slots: make(chan struct{}, parallelism)}
			(&search{ctx: t.Context(), Finding: &found, server: server, mayRender: true}).run()
			if found.Source != nil && found.Source != given && found.Source.Line > strings.Count(source, "\n")+1 {
				t.Fatalf("got line %d", found.Source.Line)
			}
		}
	})
}
