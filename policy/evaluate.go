package policy

import (
	"context"
	"errors"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/fastrego"
	"github.com/admissiond/admissiond/rewrite"
)

// An evaluation runs rules on one subject, and keeps what they can share.
// It belongs to one goroutine, and is dropped if that runs out of time.
type evaluation struct {
	admission *admission
	set       *Set
	subject   *Subject
	clock     *clock
	// queryContext is the clock's context, from which a builtin can get the evaluation: see [evaluationKey].
	queryContext context.Context

	draft rewrite.Draft
	// final is the document to be forwarded, once the enforced policies have patched it.
	final *rewrite.Value
	// unjudged has the rules that met ErrOffline in the current step, one for each policy.
	unjudged []diag.Rule

	terms  [evaluators]termMaker
	inputs [dialects]*input
	// runs are those of the inputs so far. They are closed with the evaluation.
	runs []*fastrego.Run
	// afterMutation has the inputs that describe final, as far as rules have read them.
	afterMutation map[string]inputMember
	// upgradable has the entries of input.warnings and input.preflight, likewise.
	upgradable map[warningKey][]diag.Diagnostic
	answers    map[*rule]answer
	// webhookAnswers has the latest answer of each webhook.
	webhookAnswers map[*policy]webhookAnswer
	// stored is the evaluation of [Subject.Stored], once ratchet mode has needed it.
	stored *evaluation
}

func newEvaluation(a *admission, subject *Subject, draft rewrite.Draft, c *clock) *evaluation {
	e := &evaluation{
		admission: a, set: a.set, subject: subject, clock: c, draft: draft, final: draft.Document(),
		terms: [evaluators]termMaker{
			compiled:    {fieldNames: a.set.fieldNames, records: true},
			interpreted: {fieldNames: a.set.fieldNames},
		},
		afterMutation: map[string]inputMember{},
		upgradable:    map[warningKey][]diag.Diagnostic{},
		answers:       map[*rule]answer{},
	}
	e.queryContext = context.WithValue(c.ctx, evaluationKey{}, e)
	return e
}

func (e *evaluation) close() {
	for _, run := range e.runs {
		run.Close()
	}
	if e.stored != nil {
		e.stored.close()
	}
}

// run does the steps in order, and hands the result of each to the admission.
func (e *evaluation) run(ctx context.Context, steps []step) error {
	if steps[0].policy == nil {
		if err := e.runStep(steps[0], func() (stepResult, error) { return e.enforce(ctx) }); err != nil {
			return err
		}
		steps = steps[1:]
	}
	if len(steps) == 0 {
		return nil
	}
	return e.span(ctx, "advise", "", func(ctx context.Context) error {
		for _, s := range steps {
			if err := e.runStep(s, func() (stepResult, error) { return e.adviceOf(ctx, s.policy), nil }); err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *evaluation) runStep(s step, work func() (stepResult, error)) error {
	if err := e.clock.begin(s); err != nil {
		return err
	}
	e.unjudged = nil
	result, err := work()
	if err != nil {
		return err
	}
	result.unjudged = e.unjudged
	return e.clock.finish(func() { e.admission.finishStep(result) })
}

func (e *evaluation) span(ctx context.Context, phase, policy string, work func(context.Context) error) error {
	if e.set.options.StartSpan == nil {
		return work(ctx)
	}
	ctx, end := e.set.options.StartSpan(ctx, phase, policy)
	err := work(ctx)
	end(err)
	return err
}

// judge returns the findings of p's deny and warn rules.
func (e *evaluation) judge(ctx context.Context, p *policy) ([]diag.Diagnostic, error) {
	var all []diag.Diagnostic
	rules := slices.Concat(p.rules[deny], p.rules[warn])
	err := e.eachRule(ctx, "judge", p, rules, func(ctx context.Context, r *rule) error {
		found, err := e.judgeRule(ctx, r)
		all = append(all, found...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (e *evaluation) judgeRule(ctx context.Context, r *rule) (all []diag.Diagnostic, _ error) {
	results, err := e.resultsOf(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		found, err := e.findingsOf(result, r)
		if err != nil {
			return nil, e.failure(r.at, err)
		}
		all = append(all, found...)
	}
	return all, nil
}

// eachRule calls run for those of p's rules that apply to the subject. It notes and skips one that is offline.
func (e *evaluation) eachRule(
	ctx context.Context, phase string, p *policy, rules []*rule, run func(context.Context, *rule) error,
) error {
	if !slices.ContainsFunc(rules, e.subject.runs) {
		return nil
	}
	return e.span(ctx, phase, p.id, func(ctx context.Context) error {
		for _, r := range rules {
			if !e.subject.runs(r) {
				continue
			}
			switch err := run(ctx, r); {
			case errors.Is(err, ErrOffline):
				if !slices.ContainsFunc(e.unjudged, func(at diag.Rule) bool { return at.ID == p.id }) {
					e.unjudged = append(e.unjudged, r.at)
				}
			case err != nil:
				return err
			}
		}
		return nil
	})
}

func (e *evaluation) resultsOf(ctx context.Context, r *rule) ([]*rewrite.Value, error) {
	if r.policy.webhook != nil {
		return e.webhookResults(ctx, r)
	}
	in, err := e.inputFor(ctx, r)
	if err != nil {
		return nil, err
	}
	return e.evaluate(r, in)
}
