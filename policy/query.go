package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/admissiond/admissiond/rewrite"
)

// evaluate returns a rule's results, in an order that depends on nothing but their values.
func (e *evaluation) evaluate(r *rule, in *input) ([]*rewrite.Value, error) {
	solutions, err := e.solutionsOf(r, in)
	if err != nil || len(solutions) == 0 {
		return nil, err
	}
	results, ok := elements(solutions[0])
	if !r.whole {
		results = sortedSet(solutions)
	} else if !ok {
		cause := fmt.Errorf("its results must be a set or a list, got %s", ast.ValueName(solutions[0].Value))
		return nil, e.failure(r.at, cause)
	}
	if addSizes(0, results) > maxValueSize {
		return nil, e.failure(r.at, errValueTooLarge)
	}
	values, err := valuesOf(results)
	if err != nil {
		return nil, e.failure(r.at, err)
	}
	return values, nil
}

// sortedSet is what an [ast.Set] of terms would hold. That hashes a list by the sum of its
// items, so a large job's paths would collide and take quadratic time.
func sortedSet(terms []*ast.Term) []*ast.Term {
	return slices.CompactFunc(slices.SortedFunc(slices.Values(terms), ast.TermValueCompare), (*ast.Term).Equal)
}

func (e *evaluation) solutionsOf(r *rule, in *input) ([]*ast.Term, error) {
	if solutions, ok := e.solveCompiled(r, in); ok {
		return solutions, nil
	}
	converted := e.convert(in, r, interpreted)
	e.clock.charge(r)
	solutions, err := e.interpret(r, converted)
	if err == nil {
		return solutions, nil
	}
	converted.cache = nil // it holds the failed rules as merely undefined
	if lookUp, ok := errors.AsType[*lookUpError](err); ok {
		return nil, e.lookUpFailure(r, lookUp.cause)
	}
	return nil, e.failure(r.at, err)
}

// isStrict is false for NACP, which lets a failing builtin make its rule undefined. Its policies count on that.
func (d dialect) isStrict() bool { return d == native }

// interpret hands r's query to OPA, and returns the value of resultVar in each solution.
func (e *evaluation) interpret(r *rule, in *convertedInput) (solutions []*ast.Term, err error) {
	compiler, syntax, err := e.syntaxOf(r)
	if err != nil {
		return nil, err
	}
	txn, err := e.set.store.NewTransaction(e.queryContext)
	if err != nil {
		return nil, err
	}
	defer e.set.store.Abort(e.queryContext, txn)

	if in.cache == nil {
		in.cache = topdown.NewVirtualCache()
	}
	query := topdown.NewQuery(syntax.query).
		WithCompiler(compiler).WithStore(e.set.store).WithTransaction(txn).
		WithInput(in.term).WithVirtualCache(in.cache).WithInterQueryBuiltinCache(e.set.httpCache).
		WithTime(e.admission.now).WithCancel(e.clock.cancel).WithMetrics(metrics.NoOp()).
		WithStrictBuiltinErrors(r.policy.dialect.isStrict())
	if e.set.options.Print != nil {
		query = query.WithPrintHook(printer{e.set.options.Print})
	}
	if e.set.tracer != nil {
		query = query.WithQueryTracer(e.set.tracer)
	}
	if r.at.ID == e.set.observer.Explain && e.subject == e.admission.subject {
		tracer := newFailureTracer(syntax)
		query = query.WithQueryTracer(tracer).WithIndexing(false).WithVirtualCache(topdown.NewVirtualCache())
		defer func() { e.explain(r, solutions, tracer) }()
	}

	run := func() error {
		return query.Iter(e.queryContext, func(solution topdown.QueryResult) error {
			solutions = append(solutions, solution[resultVar])
			return nil
		})
	}
	if r.usesNetwork {
		err = e.clock.withoutCore(run)
	} else {
		err = run()
	}
	return solutions, err
}
