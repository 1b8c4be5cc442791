package policy

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// Admit mutates the subject and judges the result. An error means that there is no verdict. It is
// a [*Failure], what one of the subject's look-ups returned, or a [*diag.Problem] for an overload.
func (s *Set) Admit(ctx context.Context, subject *Subject) (*Outcome, error) {
	a := &admission{
		set: s, subject: subject, now: subject.now(), budget: cmp.Or(subject.Budget, new(Budget)),
		outcome: Outcome{Draft: s.newDraft(subject, subject.Document)},
	}
	a.plan()
	defer a.observe(ctx)()
	for len(a.steps) > 0 {
		err := a.runSteps(ctx)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err == nil || len(a.steps) == 0 {
			break
		}
		failed := a.steps[0]
		if errors.Is(err, errTimeUp) {
			err = a.timedOut(failed)
		}
		if failed.policy == nil {
			return nil, err
		}
		a.finishStep(stepResult{opinions: []opinion{{policy: failed.policy, found: failureOf(failed.policy, err)}}})
	}
	return new(a.outcome), context.Cause(ctx)
}

func (s *Set) newDraft(subject *Subject, doc *rewrite.Value) rewrite.Draft {
	model := s.options.Model.Document
	if subject.Filled != nil {
		model.Filled = subject.Filled
	}
	return rewrite.NewDraft(doc, model)
}

// An admission is one call of [Set.Admit]. It decides which policies run, and what their findings
// mean under their modes. The running itself is an [evaluation]'s job.
type admission struct {
	set     *Set
	subject *Subject
	now     time.Time
	budget  *Budget
	// enforced are the policies that can refuse or change the subject.
	enforced []*policy
	// validators are the webhooks that only judge, in whatever mode.
	validators []*policy

	// A running evaluation reaches the rest through [clock.unlessStopped].
	steps        []step // those still to do
	outcome      Outcome
	explanations map[*rule]Explanation
}

// A step has a deadline of its own. The first runs all enforced policies, and each other one a policy that is not.
type step struct {
	// policy is nil for the enforced ones.
	policy   *policy
	priority priority
}

// A stepResult is what an evaluation hands back for a step.
type stepResult struct {
	opinions []opinion
	unjudged []diag.Rule
	// The step of the enforced policies also settles these.
	draft        rewrite.Draft
	changes      []rewrite.Change
	readWarnings bool
}

// An opinion is what one policy says about a subject.
type opinion struct {
	policy *policy
	found  []diag.Diagnostic
	// tolerated are the errors that ratchet mode lets pass.
	tolerated  []diag.Diagnostic
	overridden bool
}

func (a *admission) standing(p *policy) standing {
	standing := p.standing(a.subject, a.now)
	if standing.mode == disabled && p.id == a.set.observer.Explain {
		standing.mode = audit
	}
	return standing
}

// plan sorts the policies into steps.
func (a *admission) plan() {
	for _, p := range a.set.policies {
		switch standing := a.standing(p); {
		case standing.mode == disabled:
		case standing.enforced() && a.subject.postpones(p):
			a.steps = nil
			return
		case p.findRule(a.subject.runs) == nil, a.subject.postpones(p):
		case standing.enforced():
			a.enforced = append(a.enforced, p)
		case standing.mode == audit || standing.exempt || a.subject.WaiveWarnMode:
			a.steps = append(a.steps, step{p, logging})
		default:
			a.steps = append(a.steps, step{p, warning})
		}
	}
	for _, p := range a.set.policies {
		isValidator := p.webhook != nil && (len(p.rules[mutate]) == 0 || !a.subject.mutable())
		if isValidator && a.standing(p).mode != disabled && a.subject.runs(p.firstRule()) {
			a.validators = append(a.validators, p)
		}
	}
	if len(a.enforced) > 0 {
		a.steps = append(a.steps, step{priority: refusing})
	}
	slices.SortStableFunc(a.steps, func(x, y step) int { return cmp.Compare(x.priority, y.priority) })
}

// runSteps evaluates the remaining steps. After an error, the first that remains is the one that failed.
func (a *admission) runSteps(ctx context.Context) error {
	releaseCore, err := a.budget.waitForCore(ctx)
	if err != nil {
		return err
	}
	clock := newClock(ctx, a.budget, a.set.options.Timeout, releaseCore)
	steps, draft := a.steps, a.outcome.Draft
	return clock.supervise(func() error {
		e := newEvaluation(a, a.subject, draft, clock)
		defer e.close()
		return e.run(ctx, steps)
	})
}

// finishStep adds the result of the current step to the outcome.
func (a *admission) finishStep(result stepResult) {
	finished := a.steps[0]
	a.steps = a.steps[1:]
	a.outcome.Unjudged = append(a.outcome.Unjudged, result.unjudged...)
	if finished.policy != nil {
		a.recordAdvice(finished, result.opinions[0].found)
		return
	}
	a.outcome.Draft, a.outcome.Changes, a.outcome.WarningsEnforced = result.draft, result.changes, result.readWarnings
	for _, o := range result.opinions {
		a.recordEnforced(o)
	}
	for _, change := range result.changes {
		i, _ := slices.BinarySearchFunc(a.set.policies, change.By.ID, compareID)
		a.noteExemption(a.set.policies[i], change.By)
	}
}

func (a *admission) recordEnforced(o opinion) {
	if o.overridden {
		a.outcome.Overridden = append(a.outcome.Overridden, o.policy.id)
	}
	a.outcome.Findings = append(a.outcome.Findings, o.found...)
	for _, d := range o.tolerated {
		if a.subject.WaiveWarnMode {
			a.outcome.Waived = append(a.outcome.Waived, d)
		} else {
			a.outcome.Findings = append(a.outcome.Findings, a.asWarning(d, o.policy, "the stored job has this too"))
		}
	}
	if len(o.found) > 0 {
		a.noteExemption(o.policy, *o.found[0].Rule)
	}
}

func (a *admission) recordAdvice(s step, found []diag.Diagnostic) {
	if len(found) == 0 {
		return
	}
	if s.priority == logging {
		a.outcome.Waived = append(a.outcome.Waived, found...)
	} else {
		for _, d := range found {
			a.outcome.Findings = append(a.outcome.Findings, a.asWarning(d, s.policy, ""))
		}
	}
	a.noteExemption(s.policy, *found[0].Rule)
}

// asWarning lowers a finding of p. It adds the reason, if any, and the day from which p is enforced.
func (a *admission) asWarning(d diag.Diagnostic, p *policy, reason string) diag.Diagnostic {
	if reason != "" {
		d = withNote(d, reason)
	}
	if from := a.standing(p).enforceFrom; !from.IsZero() {
		d = withNote(d, "enforced from "+from.Format(time.DateOnly))
	}
	d.Severity = diag.Warning
	return d
}

// withNote adds a remark to a finding. An upgraded warning keeps its detail, by which it is known again.
func withNote(d diag.Diagnostic, note string) diag.Diagnostic {
	switch {
	case d.Origin == diag.FromPolicy:
		d.Detail += " (" + note + ")"
	case d.Hint == "":
		d.Hint = note
	default:
		d.Hint += " (" + note + ")"
	}
	return d
}
