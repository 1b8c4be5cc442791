package fastrego_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func TestAgreesWithOPAOnGeneratedRules(t *testing.T) {
	t.Parallel()
	const seeds = 400
	var answers int
	for seed := range uint64(seeds) {
		answers += compareGenerated(t, seed)
	}
	t.Logf("compared %d answers", answers)
	if answers < seeds {
		t.Error("OPA refuses most of the rules, or fastrego leaves them to it")
	}
}

func FuzzGeneratedRules(f *testing.F) {
	f.Add(uint64(1 << 32))
	f.Fuzz(func(t *testing.T, seed uint64) { compareGenerated(t, seed) })
}

// compareGenerated tries one program on several inputs, so that a wrong constant shows too.
func compareGenerated(t *testing.T, seed uint64) (answers int) {
	t.Helper()
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	rules, data := g.module(), fmt.Sprintf(`{"d": {"a": %s, "b": %s}}`, g.json(2), g.json(2))
	p, err := compileRule(rules, data)
	if err != nil {
		return 0
	}
	for i := range 6 {
		input := fmt.Sprintf(`{"a": %s, "b": %s}`, g.json(2), g.json(1))
		answered, err := p.compare(ast.MustParseTerm(input), i%2 == 0)
		if err != nil {
			t.Fatalf("seed %d, strict=%v: %v\n%s\ninput: %s\ndata: %s", seed, i%2 == 0, err, rules, input, data)
		}
		if answered {
			answers++
		}
	}
	return answers
}

// A generator writes random Rego over a few values, so that conditions often hold.
type generator struct {
	*rand.Rand
	// uses has a template for each way to use the rules so far. Each % stands for a term.
	uses      []string
	variables []string
	names     int
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) scalar() string {
	return g.pick("0", "1", "1", "2", `"a"`, `"a"`, `"b"`, "true", "false", "null")
}

func (g *generator) json(depth int) string {
	if depth == 0 {
		return g.scalar()
	}
	shape := g.pick("%", "[]", "[%, %]", "[%, %, %]", `{"a": %}`, `{"a": %, "b": %}`)
	return fill(shape, func() string { return g.json(depth - 1) })
}

func fill(template string, next func() string) string {
	parts := strings.Split(template, "%")
	for i := range len(parts) - 1 {
		parts[i] += next()
	}
	return strings.Join(parts, "")
}

func (g *generator) module() string {
	lines := []string{g.pick("", "import future.keywords.not"), "untyped(v) := object.get({1: v}, 1, 0)"}
	var all []string
	for i := range 2 + g.IntN(4) {
		name := fmt.Sprint("r", i)
		kind := g.IntN(4)
		for range 1 + g.IntN(2) {
			lines = append(lines, g.definition(name, kind))
		}
		uses := [][]string{{name}, {name + "(untyped(%))"}, {name, name + "[untyped(%)]"}}[min(kind, 2)]
		if kind < 2 && g.IntN(3) == 0 {
			lines = append(lines, "default "+strings.ReplaceAll(uses[0], "untyped(%)", "_")+" := "+g.scalar())
		}
		g.uses, g.variables = append(g.uses, uses...), nil
		all = append(all, "[v | v := "+fill(g.pick(uses...), g.scalar)+"]")
	}
	return strings.Join(append(lines, "x := ["+strings.Join(all, ", ")+"]"), "\n")
}

// definition writes a complete rule, a function, a partial set or a partial object.
func (g *generator) definition(name string, kind int) string {
	g.variables = nil
	if kind == 1 {
		name += "(" + fill(g.pick("%", "%", "%", "1", "[%, %]"), g.declare) + ")"
	}
	parameters := g.variables
	branch := func() string {
		g.variables = parameters
		return " if { " + g.body(2) + " }"
	}
	head := func() string { return g.pick("true", "true", g.term(1)) }
	body := branch()
	switch kind {
	case 2:
		return name + " contains " + g.term(1) + body
	case 3:
		return name + "[" + g.pick(append(g.variables, "input.b")...) + "] := " + g.term(1) + body
	}
	branches := []string{head() + body}
	for g.IntN(3) == 0 {
		body = branch()
		branches = append(branches, head()+body)
	}
	return name + " := " + strings.Join(branches, " else := ")
}

func (g *generator) declare() string {
	g.names++
	g.variables = append(g.variables[:len(g.variables):len(g.variables)], fmt.Sprint("v", g.names))
	return g.variables[len(g.variables)-1]
}

func (g *generator) body(depth int) string {
	expressions, outer := make([]string, 1+g.IntN(3)), len(g.variables)
	for i := range expressions {
		expressions[i] = g.expression(depth)
	}
	// OPA refuses a variable that is not used.
	return strings.Join(expressions, "; ") + "; is_array([" + strings.Join(g.variables[outer:], ", ") + "])"
}

// scoped forgets the variables that write declares.
func (g *generator) scoped(write func() string) string {
	defer func(outer []string) { g.variables = outer }(g.variables)
	return write()
}

func (g *generator) expression(depth int) string {
	source := g.source(depth)
	switch choice := g.IntN(13); {
	case choice < 4:
		return fill(g.pick("some % in ", "some % in ", "some %, % in ", "some [%, _] in "), g.declare) + source
	case choice < 6:
		return fill(g.pick("% := ", "% := ", "% = ", "[%, %] = ", `{"a": %} := `), g.declare) + source
	case choice == 6:
		other := g.term(0)
		return source + "[" + g.declare() + "] = " + other
	case choice == 7 && depth > 0:
		return g.scoped(func() string {
			key, item := g.declare(), g.declare()
			return fmt.Sprintf("every %s, %s in %s { %s; is_array([%[1]s, %[2]s]) }", key, item, source, g.body(depth-1))
		})
	case choice == 9 && len(g.variables) > 0: // OPA indexes this by key
		key := g.pick(g.variables...)
		before := g.pick("true", "true", "not "+key+" == "+g.scalar(), key+` == 1 or `+key+` == "a"`)
		return fmt.Sprintf("%s = [i | %s; input.a[i] = %s]", g.declare(), before, key)
	case choice == 8:
		return "walk(" + source + ", " + fill(g.pick("[_, %]", "[%, %]"), g.declare) + ")"
	}
	condition := g.pick("%", "not %", "% == %", "% != %", "not % == %", "% < %", "% in %", "not % in %", "% or %", "% and %")
	return fill(condition, func() string { return g.source(depth) })
}

// source is a term whose type OPA's compiler cannot know, so that it refuses few programs.
func (g *generator) source(depth int) string {
	if g.IntN(8) == 0 { // OPA fills in a literal's variables late, but not if it passes through a builtin
		return fill(g.pick("[%, %]", "{%, %}", `{%: 1, "a": %}`), func() string { return g.source(depth) })
	}
	if g.IntN(2) == 0 {
		return g.pick("input.a", "input.a", "input.b", "input.a.a", "input.a[0]", "data.d.a", "data.d.b")
	}
	return "untyped(" + g.term(depth) + ")"
}

func (g *generator) term(depth int) string {
	inner := func() string { return g.term(depth - 1) }
	switch choice := g.IntN(10); {
	case choice < 4 && len(g.variables) > 0:
		return g.pick(g.variables...)
	case depth <= 0 || choice == 4:
		return g.pick(g.scalar(), g.scalar(), "input.b", "data.d.a")
	case choice < 7 && len(g.uses) > 0:
		return fill(g.pick(g.uses...), inner)
	case choice == 7:
		return g.scoped(func() string {
			body := g.body(depth - 1)
			// Keys are strings: OPA builds a broken object if one key comes twice and has the hash of another, as 0 and [] do.
			return fill(g.pick("[(%) | "+body+"]", "{(%) | "+body+"}", "{json.marshal(%): (%) | "+body+"}"), inner)
		})
	}
	return fill(g.pick("[%, %]", "{%, %}", `{"a": %}`, "{%: %}", "input.a[%]", "data.d[%]", "count(untyped(%))", "(2 / untyped(%))"), inner)
}
