package policy

import (
	"context"
	"encoding/json"
	"errors"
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
	inputs  [dialects]input
	// warnings are those that input.warnings holds, once a policy has read it.
	warnings []diag.Diagnostic
	noted    map[*policy]bool
}

// An input is what one dialect's rules see of one version of the document.
// It grows as rules ask for more of it.
type input struct {
	doc     *rewrite.Value
	members map[string]inputMember
	term    *ast.Term
	// cache lets policies share the results of the libraries they have in common.
	cache topdown.VirtualCache
}

type inputMember struct {
	term *ast.Term // nil if absent
	err  error
}

// inputFor returns an input that has all that r reads, or the error of a look-up.
func (e *evaluation) inputFor(ctx context.Context, d dialect, v verb, r *rule) (*input, error) {
	in := &e.inputs[d]
	if doc := e.Draft.Document(); in.doc != doc {
		*in = input{doc: doc, members: map[string]inputMember{}}
	}
	for _, name := range e.set.inputNames[d] {
		if r.demand.member(name) == nil || (v == mutate && name == warningsInput) {
			continue
		}
		member, built := in.members[name]
		if !built {
			member = e.build(ctx, d, name)
			in.members[name], in.term = member, nil
		}
		if member.err != nil {
			return nil, member.err
		}
	}
	if in.term == nil {
		items := make([][2]*ast.Term, 0, len(in.members))
		for name, member := range in.members {
			if member.term != nil {
				items = append(items, ast.Item(e.terms.key(name), member.term))
			}
		}
		in.term, in.cache = ast.ObjectTerm(items...), topdown.NewVirtualCache()
	}
	return in, nil
}

func (e *evaluation) build(ctx context.Context, d dialect, name string) inputMember {
	e.clock.pause()
	defer e.clock.resume()

	fetch := e.subject.Input
	if d == nacp {
		fetch = e.subject.NACPInput
	} else if name == warningsInput && e.set.options.Model.Warnings {
		fetch = e.fetchWarnings
	}
	value, err := fetch(ctx, name, e.Draft.Document())
	if value == nil || err != nil {
		return inputMember{err: err}
	}
	return inputMember{term: e.terms.term(value, e.set.demands[d].member(name))}
}

func (e *evaluation) fetchWarnings(ctx context.Context, _ string, doc *rewrite.Value) (_ *rewrite.Value, err error) {
	if e.warnings, err = e.subject.Warnings(ctx, doc); len(e.warnings) == 0 {
		return rewrite.List(), err
	}
	encoded, err := json.Marshal(e.warnings)
	if err != nil {
		return nil, err
	}
	return rewrite.ParseReply(encoded, nil)
}

// ask returns a rule's results, in an order that depends on nothing but their values.
func (e *evaluation) ask(ctx context.Context, p *policy, v verb, r *rule) ([]*rewrite.Value, error) {
	in, err := e.inputFor(ctx, p.dialect, v, r)
	if err != nil {
		return nil, err
	}
	var results []*ast.Term
	err = topdown.NewQuery(r.query).
		WithCompiler(e.set.compiler).WithStore(e.set.store).WithTransaction(e.txn).
		WithInput(in.term).WithVirtualCache(in.cache).
		WithTime(e.now).WithCancel(e.clock.cancel).WithMetrics(metrics.NoOp()).
		// NACP lets a failing builtin make its rule undefined, and its policies count on that.
		WithStrictBuiltinErrors(p.dialect == native).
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
		return nil, e.failure(r.at, fmt.Errorf("%s must be a set or a list, got %s",
			ruleNames[p.dialect][v], ast.ValueName(collection.Value)))
	}
	values, err := valuesOf(results)
	if err != nil {
		return nil, e.failure(r.at, err)
	}
	return values, nil
}

// A Failure is a policy that could not give a verdict.
type Failure struct {
	// Diagnostic names the rule. Its detail may quote the document.
	Diagnostic diag.Diagnostic
}

func (f *Failure) Error() string { return f.Diagnostic.Detail }

func (e *evaluation) failure(at diag.Rule, cause error) error {
	found := diag.Diagnostic{
		Severity: diag.Error, Origin: diag.FromProxy, Code: "proxy.policy_failure", Rule: &at,
		Hint: "the fault is in the policy: tell whoever maintains it",
	}
	if patch, ok := errors.AsType[*rewrite.PatchError](cause); ok {
		at = patch.By
		if patch.Rival != nil {
			found.Code = "proxy.policy_conflict"
		}
	}
	found.Detail = fmt.Sprintf("policy %s failed at %s:%d: %v", at.ID, at.File, at.Line, cause)
	if stopped := context.Cause(e.clock.ctx); errors.Is(stopped, errTimeUp) {
		found.Code, found.Hint = "proxy.policy_timeout", "make the rule cheaper, or raise --policy-timeout"
		found.Detail = fmt.Sprintf("policy %s timed out at %s:%d: the policies have %v for one request",
			at.ID, at.File, at.Line, e.set.options.Timeout)
	} else if stopped != nil {
		return stopped
	}
	return &Failure{found}
}
