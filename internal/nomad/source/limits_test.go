package source

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	diag "github.com/admissiond/admissiond/errors"
)

// withValue returns a job file that sets the priority on line 2 and then the region to value.
func withValue(value string) string {
	return "job \"a\" {\n  priority = 9\n  region = " + value + "\n}\n"
}

func nested(opening, closing string, n int) string {
	return strings.Repeat(opening, n) + "1" + strings.Repeat(closing, n)
}

// awkward returns texts of about n tokens that a naive reader is slow on, or overflows its stack on.
func awkward(n int) map[string]string {
	return map[string]string{
		"parentheses":       withValue(nested("(", ")", n/2)),
		"negations":         withValue(nested("!", "", n)),
		"conditions":        withValue(nested("a?b:", "", n/4)),
		"interpolations":    withValue(nested(`"${`, `}"`, n/5)),
		"a long heredoc":    withValue("<<E\n" + strings.Repeat("line\n", n/2) + "E"),
		"a long number":     withValue("1+" + strings.Repeat("1", n)),
		"unclosed comments": withValue("var.r") + strings.Repeat("/* ", n/2),
	}
}

func TestAwkwardExpressionsAreSkipped(t *testing.T) {
	job := parseJob(`{"ID":"a","Priority":9}`)
	for name, text := range awkward(20_000) {
		if got := lineOf(Parse(text, "hcl2", job).Locate(pointer("/Priority"))); got != 2 {
			t.Errorf("%s: got line %d", name, got)
		}
	}
}

func TestBeyondTheLimitsNothingIsLocated(t *testing.T) {
	job := parseJob(`{"ID":"a"}`)
	inJSON := func(value string) string { return `{"ID":"a","x":` + value + `}` }
	for name, c := range map[string]struct{ within, beyond string }{
		"lists":       {withValue("f(1)\nx = " + nested("[", "]", 100)), withValue("f(1)\nx = " + nested("[", "]", 50_000))},
		"objects":     {withValue(nested("{a=", "}", 100)), withValue(nested("{a=", "}", maxDepth))},
		"blocks":      {withValue("x\n" + nested("b {\nc = ", "\n}", 1)), withValue("x\n" + strings.Repeat("b {\n", 200) + strings.Repeat("}\n", 200))},
		"pieces":      {withValue("x") + strings.Repeat("# filler\n", 1000), withValue("x") + strings.Repeat("\n", maxPieces)},
		"bytes":       {withValue("x"), withValue("x") + strings.Repeat(" ", maxBytes)},
		"JSON depth":  {inJSON(nested("[", "]", 100)), inJSON(nested("[", "]", 50_000))},
		"JSON values": {inJSON("[" + nested("1,", "", 1000) + "]"), inJSON("[" + nested("1,", "", maxValues) + "]")},
	} {
		if Parse(c.within, "hcl2", job).Locate(diag.Path{}) == nil {
			t.Errorf("%s: nothing was located within the limit", name)
		}
		if Parse(c.beyond, "hcl2", job).Locate(diag.Path{}) != nil {
			t.Errorf("%s: the limit does not hold", name)
		}
	}
}

func TestEffortIsBounded(t *testing.T) {
	for blocks, located := range map[int]bool{100: true, 3000: false} {
		text := "job \"a\" {\n" + strings.Repeat("dynamic \"constraint\" {}\n", blocks) + "}"
		job := parseJob(`{"ID":"a","Constraints":[{}` + strings.Repeat(",{}", blocks) + `]}`)
		if got := Parse(text, "hcl2", job).Locate(diag.Path{}) != nil; got != located {
			t.Errorf("%d dynamic blocks: located = %t", blocks, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		testdata("plain.nomad.hcl"), testdata("computed.nomad.hcl"), testdata("plain.json"), testdata("syntax.nomad.json"),
		`job "a" { meta = { k = ["v", -1, {}] } }`, "env {\nA = <<E\n${x}\nE\n} /* c */", `{"Job":{"ID":"a","Env":[1,"\u00e9"]}}`,
	} {
		f.Add(text, uint8(1), uint8(3))
	}
	_, plain := fixture("plain")
	_, computed := fixture("computed")
	small := parseJob(`{"ID":"a","Meta":{"k":"v"},"Datacenters":["x"]}`)
	f.Fuzz(func(t *testing.T, text string, line, column uint8) {
		lines := strings.Split(strings.TrimPrefix(text, "\uFEFF"), "\n")
		checkSnippet := func(s diag.Snippet) {
			if s.From < 0 || s.From > s.To || s.To > len(s.Text) || strings.Contains(s.Text, "\n") {
				t.Fatalf("bad snippet %+v", s)
			}
			if utf8.ValidString(text) && (!utf8.ValidString(s.Text[:s.From]) || !utf8.ValidString(s.Text[s.To:])) {
				t.Fatalf("a character is cut in %+v", s)
			}
		}
		job := small
		if strings.Contains(text, `"shop"`) {
			job = plain
		} else if strings.Contains(text, `"label"`) {
			job = computed
		}
		m := Parse(text, "hcl2", job)
		checkSnippet(m.Snippet(diag.Source{Line: int(line), Column: int(column), EndColumn: int(column) + 5}))
		for path := range everyPath(job) {
			at := m.Locate(path)
			if at == nil {
				continue
			}
			checkSnippet(at.Snippet)
			if at.Line < 1 || at.EndLine < at.Line || at.EndLine > len(lines) || at.Column < 1 || at.Column > len(lines[at.Line-1]) {
				t.Fatalf("%s is outside the text: %+v", path, at)
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	text, job := fixture("plain")
	run := func(name, text, format string) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Parse(text, format, job)
			}
		})
	}
	run("hcl", text, "hcl2")
	run("json", testdata("plain.json"), "json")
	// The speed must not fall as these grow.
	for _, n := range []int{40_000, 400_000} {
		for name, text := range awkward(n) {
			run(fmt.Sprintf("%s/%d", name, n), text, "hcl2")
		}
	}
}

func BenchmarkLocate(b *testing.B) {
	text, job := fixture("plain")
	m, path := Parse(text, "hcl2", job), pointer("G/0/Tasks/0/Resources/CPU")
	for b.Loop() {
		m.Locate(path)
	}
}
