package errors_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	diag "github.com/admissiond/admissiond/errors"
)

func text(style diag.Style, found ...diag.Diagnostic) string {
	var r diag.Report
	r.Add(found...)
	return r.Text(style)
}

// at makes a source on the given line, with carets under what line holds between « and ».
func at(number int, line string) *diag.Source {
	before, rest, _ := strings.Cut(line, "«")
	marked, after, _ := strings.Cut(rest, "»")
	return &diag.Source{Line: number, Snippet: diag.Snippet{Text: before + marked + after, From: len(before), To: len(before + marked)}}
}

var rawExec = diag.Diagnostic{
	Severity: diag.Error, Detail: `task "web" may not use raw_exec`, Hint: "use docker or exec", Rule: &diag.Rule{ID: "drivers"},
	Field: "group.api.task.web.driver", Source: at(12, `      driver = «"raw_exec"»`),
}

func TestText(t *testing.T) {
	warning := diag.Diagnostic{Severity: diag.Warning, Detail: "iops is deprecated"}
	elsewhere := warning
	elsewhere.Pointer = diag.Path{"TaskGroups", "1"}
	onMinion := func(minion string) diag.Diagnostic {
		return diag.Diagnostic{
			Severity: diag.Error, Detail: "Rendering failed\r\n\n\tport: {{ port }}\n", Command: new(0), Minion: minion, Retcode: new(1),
			SLS: "web", StateID: "nginx", Variable: "port", Source: &diag.Source{File: "salt://web.sls", Line: 4},
		}
	}
	for name, c := range map[string]struct {
		found []diag.Diagnostic
		want  string
	}{
		"nothing": {nil, ""},
		"all severities": {[]diag.Diagnostic{
			warning, {Severity: diag.Change, Detail: "set meta.owner", InjectedBy: "sidecar"}, rawExec, warning, elsewhere,
		}, `1 error, 3 warnings, 1 change

error: task "web" may not use raw_exec [drivers]
  group.api.task.web.driver, line 12
  12 |       driver = "raw_exec"
     |                ^^^^^^^^^^
  hint: use docker or exec

warning: iops is deprecated (2 times)

change: set meta.owner
  injected by policy sidecar

warning: iops is deprecated
  /TaskGroups/1`},
		"a warning is no error": {[]diag.Diagnostic{warning}, "1 warning\n\nwarning: iops is deprecated"},
		"minions": {[]diag.Diagnostic{onMinion("web2"), onMinion("web1")}, `2 errors

error: Rendering failed (2 times)
     |
     |     port: {{ port }}
  command 0, minions web1 web2, sls web, state nginx, variable port, retcode 1
  salt://web.sls:4`},
		"forged lines": {[]diag.Diagnostic{{Severity: diag.Warning, Detail: "a\n\nerror: b", Field: "c\nd", Hint: "e\nf"}}, `1 warning

warning: a
       |
       | error: b
  c\nd
  hint: e
      | f`},
	} {
		if diff := cmp.Diff(c.want, text(diag.Style{}, c.found...)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestCarets(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for line, want := range map[string][]string{
		"\ta\t= «1»":                  {"    a    = 1", "           ^"},
		"界e\u0301 = «\"世\"»":          {"界e\u0301 = \"世\"", "      ^^^^"},
		"\x1b «<\u202e>»":             {`\x1b ‹\u202e>`, "     ^^^^^^^^"},
		"[«red»] &lt; x":              {"(red) ⅋lt; x", " ^^^"},
		"a =« »":                      {"a =", "   ^"},
		"no carets":                   {"no carets"},
		x(200) + "«1»" + x(200):       {"…" + x(30) + "1" + x(30) + "…", strings.Repeat(" ", 31) + "^"},
		"a«" + x(200) + "»b":          {"a" + x(60) + "…", " " + strings.Repeat("^", 61)},
		x(200):                        {x(120) + "…"},
		x(100) + "«y»" + "-all-shown": {x(100) + "y-all-shown", strings.Repeat(" ", 100) + "^"},
	} {
		got := strings.Split(text(diag.Style{Inert: true}, diag.Diagnostic{Severity: diag.Error, Source: at(7, line)}), "\n")[4:]
		for i, gutter := range []string{"  7 | ", "    | "}[:len(want)] {
			want[i] = gutter + want[i]
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q:\n%s", line, diff)
		}
	}
}

func TestColorOnlyAddsColor(t *testing.T) {
	colored, plain := text(diag.Style{Color: true}, rawExec), text(diag.Style{}, rawExec)
	if !strings.Contains(colored, "\x1b[1;31merror:\x1b[0m") || regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, "") != plain {
		t.Errorf("%q", colored)
	}
}

func TestClean(t *testing.T) {
	for foreign, want := range map[string][2]string{
		`plain "text" \ é 界 👩‍💻`:        {`plain "text" \ é 界 👩‍💻`, `plain "text" \ é 界 👩‍💻`},
		"a\r\nb\tc\x1b[2J\x00\x7f":      {`a\r\nb\tc\x1b[2J\x00\x7f`, `a\r\nb\tc\x1b[2J\x00\x7f`},
		"\u202e\u2066\u2028\u009b\xff":  {`\u202e\u2066\u2028\u009b\xff`, `\u202e\u2066\u2028\u009b\xff`},
		"<img src=x> &#8238; a&b=1":     {"<img src=x> &#8238; a&b=1", "‹img src=x> ⅋#8238; a&b=1"},
		"[[red]] [_light_blue_][reset]": {"[[red]] [_light_blue_][reset]", "[(red)] (_light_blue_)(reset)"},
		"[drivers] args[0]":             {"[drivers] args[0]", "[drivers] args[0]"},
	} {
		if got := [2]string{diag.Style{}.Clean(foreign), diag.Style{Inert: true}.Clean(foreign)}; got != want {
			t.Errorf("%q: got %q, want %q", foreign, got, want)
		}
	}
}

func TestAPolicyNamedLikeAColorStaysVisible(t *testing.T) {
	got := text(diag.Style{Inert: true}, diag.Diagnostic{Severity: diag.Change, Detail: "set x", Rule: &diag.Rule{ID: "default"}})
	if want := "1 change\n\nchange: set x (default)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzText(f *testing.F) {
	f.Add("a\n\nerror: <b>[bold]\x1b[0m\u202e\xff", 1, 5)
	f.Add(strings.Repeat("界", 200), 301, 9999)
	f.Add("red", -1, 2)
	f.Fuzz(func(t *testing.T, s string, from, to int) {
		got := text(diag.Style{Inert: true}, diag.Diagnostic{
			Severity: diag.Warning, Detail: s, Hint: s, Field: s, InjectedBy: s, Rule: &diag.Rule{ID: s}, Minion: s, SLS: s, StateID: s, Variable: s,
			Source: &diag.Source{File: s, Line: 1, Snippet: diag.Snippet{Text: s, From: from, To: to}},
		})
		acts := func(r rune) bool {
			return r == '<' || unicode.Is(unicode.Bidi_Control, r) || (r != '\n' && unicode.IsControl(r))
		}
		if !utf8.ValidString(got) || strings.ContainsFunc(got, acts) || strings.Contains(got, "[red]") || strings.Contains(got, "[bold]") {
			t.Fatalf("%q is not inert", got)
		}
		for _, line := range strings.Split(got, "\n")[3:] {
			if !strings.HasPrefix(line, "  ") {
				t.Fatalf("%q has the forged line %q", got, line)
			}
		}
	})
}

func TestChangesOfOnePolicyShareAParagraph(t *testing.T) {
	change := func(policy, field string) diag.Diagnostic {
		return diag.Diagnostic{Severity: diag.Change, Detail: "injected by policy " + policy, Field: field, Rule: &diag.Rule{ID: policy}}
	}
	got := text(diag.Style{}, change("owner", "meta.owner"), change("logs", "group.a.task.logs"), change("owner", "meta.team"))
	want := "3 changes\n\nchange: injected by policy owner\n  meta.owner\n  meta.team\n\nchange: injected by policy logs\n  group.a.task.logs"
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}
