package policy

import (
	"context"
	"fmt"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// An evaluation is the state of one subject's admission.
type evaluation struct {
	Outcome
	set     *Set
	subject *Subject
	now     time.Time
	txn     storage.Transaction
	clock   *clock
	terms   termMaker
	inputs  [dialects]*input
	answers map[*rule]answer
	// final is the document to be forwarded, once the enforced policies have patched it.
	final *rewrite.Value
	// warnings are those that input.warnings holds, once a policy has read it.
	warnings []diag.Diagnostic
	noted    map[*policy]bool
}

// An answer is what a mutator gave for an input.
type answer struct {
	input   *input
	results []*rewrite.Value
}

// ask returns a rule's results, in an order that depends on nothing but their values.
// A mutator is only evaluated again if a patch touched what it reads.
func (e *evaluation) ask(ctx context.Context, r *rule) ([]*rewrite.Value, error) {
	in, err := e.inputFor(ctx, r)
	if err != nil {
		return nil, err
	}
	if r.phase == judging {
		return e.evaluate(r, e.convert(in, r))
	}
	if last, asked := e.answers[r]; asked && !last.input.tellsApart(in, r) {
		return last.results, nil
	}
	results, err := e.evaluate(r, e.convert(in, r))
	if err == nil {
		e.answers[r] = answer{in, results}
	}
	return results, err
}

func (e *evaluation) evaluate(r *rule, in *convertedInput) ([]*rewrite.Value, error) {
	var results []*ast.Term
	query := topdown.NewQuery(r.query)
	if e.set.tracer != nil {
		query = query.WithQueryTracer(e.set.tracer)
	}
	err := query.
		WithCompiler(e.set.compiler).WithStore(e.set.store).WithTransaction(e.txn).
		WithInput(in.term).WithVirtualCache(in.cache).
		WithTime(e.now).WithCancel(e.clock.cancel).WithMetrics(metrics.NoOp()).
		// NACP lets a failing builtin make its rule undefined, and its policies count on that.
		WithStrictBuiltinErrors(r.dialect == native).
		Iter(e.clock.ctx, func(solution topdown.QueryResult) error {
			results = append(results, solution[resultVar])
			return nil
		})
	if err != nil {
		in.cache = topdown.NewVirtualCache() // it holds the failed rules as merely undefined
		return nil, e.failure(r.at, err)
	}
	if len(results) == 0 {
		return nil, nil
	}

	collection := results[0]
	if !r.whole {
		collection = ast.SetTerm(results...)
	}
	results, ok := elements(collection)
	if !ok {
		return nil, e.failure(r.at, fmt.Errorf("its results must be a set or a list, got %s", ast.ValueName(collection.Value)))
	}
	values, err := valuesOf(results)
	if err != nil {
		return nil, e.failure(r.at, err)
	}
	return values, nil
}
