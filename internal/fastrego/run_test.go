package fastrego_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"weak"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/internal/fastrego"
)

const stored = `{"ports": {"80": "http"}, "list": ["a", "b"], "q": {"limit": 7}}`

func TestAnswersAsOPADoes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ rules, want string }{
		"a computed package":         {`x := [data[name].limit | some name in ["p", "q", "r"]]` + "\nlimit := 3", "[[3, 7]]"},
		"a computed rule":            {`x := [v | some name in ["a", "b"]; some v in data.p.lists[name]]` + "\nlists.a := [1]\nlists.b contains 2", "[[1, 2]]"},
		"a grouping":                 {`x := [same | some n in input.n; same = [i | input.n[i] = n]]`, "[[[0, 2], [1], [0, 2]]]"},
		"an indexed grouping":        {`x[n] := same if { n = input.n[_]; same = {i | input.n[i] = n} }`, "[{1: {0, 2}, 2: {1}}]"},
		"a key that the index lacks": {`x[n] := same if { some n in input.n; same := {i | not n == 2; input.n[i] == n} }`, "[{1: {0, 2}, 2: set()}]"},
		"literals in order":          {`x := [v | some a in [1]; some s in [{0, a}, {0: 2, a: 3}]; some v in s]`, "[[0, 1, 2, 3]]"},
		"a literal without a loop":   {`x := {input.n[1], input.n[0], 2}`, "[{1, 2}]"},
		"a large frame":              {"x := [[n, f(n)] | some n in input.n]\nf(n) := g(n) + n\ng(n) := 2 * n if {" + strings.Repeat("abs(n) > 0;", 200) + "true}", "[[[1, 3], [2, 6], [1, 3]]]"},
		"one key of a rule":          {"x := inverse[2]\ninverse[n] := 4 / n if some n in [0, 2]", "[2]"},
		"an early exit":              {`x if { some n in [1, 0]; 1 / n }`, "[true]"},
		"an empty domain":            {`x if every n in [] { n }`, "[true]"},
		"no domain":                  {`x if every n in input.kind { n }`, "[]"},
		"the clock":                  {`x := time.now_ns()`, fmt.Sprintf("[%d]", now.UnixNano())},
	} {
		t.Run(name, func(t *testing.T) {
			p, input := mustCompileRule(t, c.rules), ast.MustParseTerm(`{"n": [1, 2, 1], "kind": "job"}`)
			if answered, err := p.compare(input, true); !answered || err != nil {
				t.Fatalf("answered: %v, unsupported: %v, difference: %v", answered, p.unsupported, err)
			}
			if got, _ := p.newRun(true).Solve(p.query, input); fmt.Sprint(got) != c.want {
				t.Errorf("got %v, want %s", got, c.want)
			}
		})
	}
}

func TestSaysWhatItLeavesToOPA(t *testing.T) {
	t.Parallel()
	for what, rules := range map[string]string{
		"the keyword with":                                 "x := y\ny if z with input as 1\nz := input",
		"the builtin print":                                "x := y\ny if print(1)",
		"the builtin rand.intn":                            "x := y\ny := rand.intn(\"a\", 9)",
		"a reference to several rules at once":             "x := y\ny := data.p.z\nz.a := 1",
		"a rule with nested computed keys":                 "x := y\ny[k] contains 1 if k := 1",
		"a reference that might lead back to its own rule": "x := ports.other\nports.other := ports[443]\nports[443] := 1",
		"walk with a bound variable in its output":         "x := y\ny if { key := \"a\"; walk(input, [[key], _]) }",
		"a variable that is bound late":                    "x := y\ny[n] := l if { m := 1; n = input[_]; l = [m | input[_] = n] }",
		"a rule with more than 100 definitions":            "x := y\ny if z\n" + strings.Repeat("z if input.a\n", 101),
		"a call whose output is given":                     "x := y\ny if f(1, 2)\nf(_) := 1 if true else := 2",
	} {
		if got := mustCompileRule(t, rules).unsupported; got == nil || got.What != what || got.At.Row != 5 {
			t.Errorf("got %v, want %s in the second rule", got, what)
		}
	}
}

func TestGivesUpAtErrorsAndAtOPAsSpecialCases(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]string{
		"a builtin's error":               `x := 1 / input.zero`,
		"an error after a solution":       "import future.keywords.not\nx if not { some n in [1, 0]; 1 / n }",
		"an error that OPA's index skips": "x if { 1 / 0; input.zero == 1 }\nx if input.zero == 0",
		"two values":                      "x := 1\nx := input.zero",
		"two outputs":                     "x := f(1)\nf(_) := input.list[_]",
		"two values for a key":            `x := {1: n | some n in input.list}`,
		"a key that repeats":              `x := {input.zero: 1, input.list[0]: 2}`,
		"a loop over a repeated item":     `x := [n | some n in {input.zero, input.list[0]}]`,
		"a loop over unordered items":     "x := f({input.zero, 1})\nf(s) := [n | some n in s]",
		"a loop over unordered keys":      `x := [v | some v in {input.zero: "a", 1: "b"}]`,
		"a value spelt in two ways":       `x := {1: n | some n in [1, 1.0]}`,
		"an output spelt in two ways":     "x := f(1)\nf(_) := 0.0\nf(_) := input.zero",
		"a number for a stored key":       `x := data.ports[80]`,
		"an exponent for a stored index":  `x := data.list[1e0]`,
		"a string for a stored index":     `x := data.list["1"]`,
		"a number for a package's name":   `x := data[input.zero].limit`,
	} {
		p := mustCompileRule(t, rules)
		if got, ok := p.newRun(true).Solve(p.query, ast.MustParseTerm(`{"zero": 0, "list": [0, 1]}`)); ok {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestARunIsStillGoodAfterGivingUp(t *testing.T) {
	t.Parallel()
	p := mustCompileRule(t, "x := [(1 / n) | some n in numbers]\ny := [n | some n in numbers]\nnumbers := input")
	other, _ := p.fast.Compile(ast.MustParseBody("solution = data.p.y"), resultVar)
	run, input := p.newRun(true), ast.MustParseTerm("[1, 0]")
	for range 2 {
		if got, ok := run.Solve(p.query, input); ok {
			t.Errorf("x is %v", got)
		}
		if got, _ := run.Solve(other, input); fmt.Sprint(got) != "[[1, 0]]" {
			t.Errorf("y is %v", got)
		}
	}
}

// cancelAfter is cancelled from the nth time that it is asked.
type cancelAfter struct{ n int }

func (c *cancelAfter) Cancel() { c.n = 0 }

func (c *cancelAfter) Cancelled() bool {
	c.n--
	return c.n <= 0
}

func TestAllWorkCanBeCancelled(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]string{
		"loops":              "x contains 1 if { input[_]; input[_]; input[_]; input[_] }",
		"walks":              "x contains 1 if { walk(input, _); walk(input, _); walk(input, _) }",
		"calls of builtins":  "x if {" + strings.Repeat("count(input);", 60) + "true}",
		"calls of functions": "x if {" + strings.Repeat("f(input);", 60) + "true}\nf(_) := true",
		// Its error ends even a run that tolerates others.
		"a builtin that notices": "x := numbers.range(1, 1000)",
	} {
		p := mustCompileRule(t, rules)
		run := p.fast.Program.NewRun(context.Background(), fastrego.Options{Cancel: &cancelAfter{n: 50}})
		if got, ok := run.Solve(p.query, ast.MustParseTerm("[1, 2, 3, 4]")); ok {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhatReadsTheClockIsNoConstant(t *testing.T) {
	t.Parallel()
	for call, isConstant := range map[string]bool{
		`count("")`: true, "time.now_ns()": false, `crypto.x509.parse_and_verify_certificates("")`: false,
	} {
		p := mustCompileRule(t, "x := "+call)
		if _, ok := p.newRun(true).Solve(p.query, nil); !ok {
			t.Fatalf("%s has no answer", call)
		}
		run := p.fast.Program.NewRun(context.Background(), fastrego.Options{Cancel: &cancelAfter{n: 2}}) // at the first call
		if _, ok := run.Solve(p.query, nil); ok != isConstant {
			t.Errorf("%s: answered without a call: %v", call, ok)
		}
	}
}

func TestAClosedRunDoesNotPassOnItsOptions(t *testing.T) {
	t.Parallel()
	p := mustCompileRule(t, "x := 1 / input")
	for _, strict := range []bool{true, false, true} {
		run := p.newRun(strict)
		if _, ok := run.Solve(p.query, ast.InternedTerm(0)); ok == strict {
			t.Errorf("strict=%v: answered: %v", strict, ok)
		}
		run.Close()
	}
}

// Each of these has a value that one run could take for a constant, and so hand to the next.
func TestOnlyConstantsOutlastARun(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]string{
		"a default":              "default x := 0\nx := 1 if input.on",
		"an index":               "default x := 0\nx := 1 if input.on == true",
		"a rule that is known":   "x := [a, b]\na := on\nb := on\non := input.on",
		"a call that is known":   "x := [a, b]\na := f(1)\nb := f(1)\nf(_) := input.on",
		"a set that is known":    "x := [count(s), b]\nb := [1 | s[true]]\ns contains input.on",
		"a key that is known":    "x := [a, b]\na := [1 | s[true]]\nb := [1 | s[true]]\ns contains input.on",
		"a constant after input": "x := [input.on, c]\nc := count([1])",
		"a grouping":             "x := [a, b]\na := f(true)\nb := f(false)\nf(on) := keys if keys = [k | input[k] = on]",
	} {
		p := mustCompileRule(t, rules)
		var runs sync.WaitGroup
		for _, input := range []string{`{"on": false}`, `{"on": true}`, `{"on": false}`, `{"on": true}`} {
			runs.Go(func() {
				if answered, err := p.compare(ast.MustParseTerm(input), true); !answered || err != nil {
					t.Errorf("%s: answered: %v, difference: %v", name, answered, err)
				}
			})
		}
		runs.Wait()
	}
}

func TestAToleratedErrorIsNoConstant(t *testing.T) {
	t.Parallel()
	p := mustCompileRule(t, `x := [(1 / n) | some n in [0, 1]]`)
	if got, _ := p.newRun(false).Solve(p.query, nil); fmt.Sprint(got) != "[[1]]" {
		t.Errorf("got %v", got)
	}
	if got, ok := p.newRun(true).Solve(p.query, nil); ok {
		t.Errorf("a strict run got %v", got)
	}
}

func TestAConstantDoesNotTakeItsSpellingFromTheInput(t *testing.T) {
	t.Parallel()
	for _, shape := range []string{"%s", "[%s]", "{%s}", `{"a":%s}`, `{%s:"a"}`} {
		one := fmt.Sprintf(shape, "1")
		p := mustCompileRule(t, "x := c if f(input)\nf(v) := v\nc := f("+one+")")
		if got, ok := p.newRun(true).Solve(p.query, ast.MustParseTerm(fmt.Sprintf(shape, "1.0"))); ok {
			t.Errorf("the first run got %v", got)
		}
		got, _ := p.newRun(true).Solve(p.query, ast.MustParseTerm(one))
		if want := ast.MustParseTerm(one).String(); len(got) != 1 || got[0].String() != want {
			t.Errorf("the second run got %v, want %s", got, want)
		}
	}
}

// OPA finds 80 among these ports if it is asked for that key, but not once it has worked out the whole set.
func TestOneKeyOfARuleDoesNotDependOnEarlierRuns(t *testing.T) {
	t.Parallel()
	p := mustCompileRule(t, `ports contains port if data.ports[port]
		size := count(ports)
		has_80 if ports[80]
		x := "known" if { input == "key"; has_80 }
		x := size if { input == "whole"; size > 0; not has_80 }`)
	for range 2 {
		if got, _ := p.newRun(true).Solve(p.query, ast.StringTerm("whole")); fmt.Sprint(got) != "[1]" {
			t.Errorf("after the whole set: got %v", got)
		}
		if _, err := p.compare(ast.StringTerm("key"), true); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyCallsThatHoldAreCached(t *testing.T) {
	t.Parallel()
	p := mustCompileRule(t, "x := [f(i) | some i in [1e0, 1]]\nf(i) := input[i]") // 1e0 is no index
	if got, _ := p.newRun(true).Solve(p.query, ast.MustParseTerm("[5, 6]")); fmt.Sprint(got) != "[[6]]" {
		t.Errorf("got %v", got)
	}
}

func TestASetIsAskedAndNotSearched(t *testing.T) {
	t.Parallel()
	for _, test := range []string{"input[_] == s[_]", "some n in input; s[_] == n"} {
		p := mustCompileRule(t, "s := {n | some n in numbers.range(1, 100)}\nx if { "+test+" }")
		input := ast.MustParseTerm("[100]")
		p.newRun(true).Solve(p.query, input) // s is a constant from here on
		run := p.fast.Program.NewRun(context.Background(), fastrego.Options{Cancel: &cancelAfter{n: 50}})
		if got, _ := run.Solve(p.query, input); fmt.Sprint(got) != "[true]" {
			t.Errorf("%s: got %v within 50 steps", test, got)
		}
	}
}

// Only the race detector sees this fail.
func TestRunsShareSetsAndObjectsSafely(t *testing.T) {
	t.Parallel()
	p := mustCompileRule(t, `c := {"a": [{n | some n in [3, 2, 1]}]}
		x := count(c) if input == "first"
		x := count([1 | c.a[0][_]]) if input == "loop"
		x := count(c.a[0] | {1}) if input == "union"`)
	p.newRun(true).Solve(p.query, ast.StringTerm("first"))
	var runs sync.WaitGroup
	for _, input := range []string{"loop", "union"} {
		run := p.newRun(true)
		runs.Go(func() {
			if got, _ := run.Solve(p.query, ast.StringTerm(input)); fmt.Sprint(got) != "[3]" {
				t.Errorf("%s: got %v", input, got)
			}
		})
	}
	runs.Wait()
}

func TestAQueryKeepsNoSyntaxAlive(t *testing.T) {
	t.Parallel()
	p := mustCompileRule(t, `x := [f(v), s["a"], data[input.name].limit] if { {"a": v} := input.o; walk(input, [["o"], _]) }
		f(v) := {"v": v, "all": {1, [2]}} if every n in [1] { n > 0 }
		default f(_) := 0
		s contains "a"`)
	var syntax []weak.Pointer[ast.Location]
	ast.WalkTerms(p.compiler.Modules["p.rego"], func(term *ast.Term) bool {
		syntax = append(syntax, weak.Make(term.Location))
		return false
	})
	run, query := p.newRun(true), p.query
	runtime.GC()
	for _, at := range syntax {
		if alive := at.Value(); alive != nil {
			t.Errorf("%q is still there", alive.Text)
		}
	}
	got, _ := run.Solve(query, ast.MustParseTerm(`{"name": "q", "o": {"a": 1}}`))
	if want := `[[{"all": {1, [2]}, "v": 1}, "a", 7]]`; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
