package fastrego_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/admissiond/admissiond/internal/fastrego"
)

const resultVar = ast.Var("solution")

var now = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

// A pair is one query, ready for both OPA and fastrego.
type pair struct {
	compiler *ast.Compiler
	data     ast.Object
	body     ast.Body

	fast *fastrego.Compiler
	// query is nil if unsupported is not.
	query       *fastrego.Query
	unsupported *fastrego.Unsupported
}

func newPair(compiler *ast.Compiler, data ast.Object, body ast.Body) *pair {
	p := &pair{compiler: compiler, data: data, body: body, fast: fastrego.NewCompiler(compiler, data)}
	p.query, p.unsupported = p.fast.Compile(body, resultVar)
	return p
}

// compileRule asks for data.p.x. Its error is for rules that OPA refuses.
func compileRule(rules, data string) (*pair, error) {
	const header = "package p\nimport future.keywords.and\nimport future.keywords.or\n"
	compiler, err := ast.CompileModulesWithOpt(map[string]string{"p.rego": header + rules}, ast.CompileOpts{EnablePrintStatements: true})
	if err != nil {
		return nil, err
	}
	return newPair(compiler, ast.MustParseTerm(data).Value.(ast.Object), ast.MustParseBody("solution = data.p.x")), nil
}

func mustCompileRule(t *testing.T, rules string) *pair {
	t.Helper()
	p, err := compileRule(rules, stored)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *pair) newRun(strict bool) *fastrego.Run {
	return p.fast.Program.NewRun(context.Background(), fastrego.Options{Cancel: topdown.NewCancel(), Time: now, StrictBuiltinErrors: strict})
}

func (p *pair) askOPA(input *ast.Term, strict bool) (solutions []*ast.Term, err error) {
	ctx, store := context.Background(), inmem.NewFromASTObject(p.data)
	txn := storage.NewTransactionOrDie(ctx, store)
	defer store.Abort(ctx, txn)
	err = topdown.NewQuery(p.body).WithCompiler(p.compiler).WithStore(store).WithTransaction(txn).
		WithInput(input).WithTime(now).WithStrictBuiltinErrors(strict).
		Iter(ctx, func(solution topdown.QueryResult) error {
			solutions = append(solutions, solution[resultVar])
			return nil
		})
	return solutions, err
}

// compare reports whether fastrego answered. Its error says how that answer differs from OPA's.
func (p *pair) compare(input *ast.Term, strict bool) (answered bool, _ error) {
	if p.query == nil {
		return false, nil
	}
	run := p.newRun(strict)
	defer run.Close()
	got, answered := run.Solve(p.query, input)
	if !answered {
		return false, nil
	}
	want, err := p.askOPA(input, strict)
	if err != nil {
		return true, fmt.Errorf("got %v, but OPA fails: %w", got, err)
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return true, fmt.Errorf("got %v, but OPA gives %v", got, want)
	}
	return true, nil
}
