package fastrego_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/test/cases"
	"github.com/open-policy-agent/opa/v1/test/cases/testdata"
	"github.com/open-policy-agent/opa/v1/util"
)

// OPA's module carries the cases that it tests its own evaluators with, so an upgrade brings those for new syntax.
func TestAgreesWithOPAOnItsOwnCases(t *testing.T) {
	t.Parallel()
	var solvable, answered int
	for _, c := range opaCases(t) {
		if strings.Contains(strings.Join(c.Modules, ""), "test.sleep") {
			continue // a builtin of OPA's own tests
		}
		p, input := compileCase(t, c)
		if c.WantError == nil && c.WantErrorCode == nil {
			solvable++
		}
		for _, strict := range []bool{true, false} {
			ok, err := p.compare(input, strict)
			if err != nil {
				t.Errorf("%s, strict=%v: %v", c.Note, strict, err)
			}
			if ok && strict == c.StrictError {
				answered++
			}
		}
	}
	t.Logf("answered %d of the %d cases that end without an error", answered, solvable)
	if answered < solvable*3/4 {
		t.Error("that is less than three quarters")
	}
}

func opaCases(t *testing.T) (all []cases.TestCase) {
	t.Helper()
	files, _ := fs.Glob(testdata.V1, "v1/*/*.yaml")
	for _, name := range files {
		var set cases.Set
		text, err := testdata.V1.ReadFile(name)
		if err == nil {
			err = util.Unmarshal(text, &set)
		}
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all = append(all, set.Cases...)
	}
	if len(all) == 0 {
		t.Fatal("OPA's cases have moved")
	}
	return all
}

// compileCase makes a list of the query's variables its result.
func compileCase(t *testing.T, c cases.TestCase) (_ *pair, input *ast.Term) {
	t.Helper()
	modules := map[string]string{}
	for i, module := range c.Modules {
		modules[fmt.Sprintf("%d.rego", i)] = module
	}
	capabilities := ast.CapabilitiesForThisVersion(ast.CapabilitiesExperimentalKeywords(c.ExperimentalKeywords))
	compiler, err := ast.CompileModulesWithOpt(modules, ast.CompileOpts{ParserOptions: ast.ParserOptions{Capabilities: capabilities}})
	if err != nil {
		t.Fatalf("%s: %v", c.Note, err)
	}
	body, err := compiler.QueryCompiler().Compile(ast.MustParseBody(c.Query))
	if err != nil {
		t.Fatalf("%s: %v", c.Note, err)
	}
	variables := body.Vars(ast.SafetyCheckVisitorParams).Diff(ast.ReservedVars).Sorted()
	body.Append(ast.Equality.Expr(ast.NewTerm(resultVar), ast.ArrayTerm(util.Map(variables, ast.ToTerm)...)))

	data := ast.NewObject()
	if c.Data != nil {
		data = ast.MustInterfaceToValue(*c.Data).(ast.Object)
	}
	if c.InputTerm != nil {
		input = ast.MustParseTerm(*c.InputTerm)
	} else if c.Input != nil {
		input = ast.NewTerm(ast.MustInterfaceToValue(*c.Input))
	}
	return newPair(compiler, data, body), input
}
