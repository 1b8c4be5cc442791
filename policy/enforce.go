package policy

import (
	"context"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
)

// enforce runs the enforced policies: first all that mutate, then all that judge.
func (e *evaluation) enforce(ctx context.Context) (result stepResult, err error) {
	policies := e.admission.enforced
	result.opinions = make([]opinion, 0, len(policies))
	err = e.span(ctx, "mutate", "", func(ctx context.Context) error {
		for _, p := range policies {
			if !e.patchesFirst(p) {
				continue
			}
			o, err := e.enforceNACPMutator(ctx, p)
			if err != nil {
				return err
			}
			result.opinions = append(result.opinions, o)
		}
		return e.mutate(ctx, policies)
	})
	if err != nil {
		return result, err
	}
	e.final = e.draft.Document()
	result.draft, result.changes = e.draft, e.draft.Changes()

	err = e.span(ctx, "judge", "", func(ctx context.Context) error {
		e.askWebhooks(ctx, e.admission.validators) // before any rule takes its turn: see [Model.ReadLast]
		for _, p := range e.inJudgingOrder(policies) {
			if e.patchesFirst(p) {
				continue
			}
			o, err := e.enforceRules(ctx, p)
			if err != nil {
				return err
			}
			result.opinions = append(result.opinions, o)
		}
		return nil
	})
	_, result.readWarnings = e.afterMutation[warningsInput]
	return result, err
}

// inJudgingOrder moves the policies that name [Model.ReadLast] to the end.
func (e *evaluation) inJudgingOrder(policies []*policy) []*policy {
	if !e.set.named[e.set.options.Model.ReadLast] {
		return policies
	}
	var first, last []*policy
	for _, p := range policies {
		if p.findRule(func(r *rule) bool { return r.names(e.set.options.Model.ReadLast, nil) }) != nil {
			last = append(last, p)
		} else {
			first = append(first, p)
		}
	}
	return append(first, last...)
}

// patchesFirst reports whether p is one of NACP's mutators, which judge the
// document before their own patch and not after.
func (e *evaluation) patchesFirst(p *policy) bool {
	return p.dialect == nacp && len(p.rules[mutate]) > 0 && e.subject.mutable()
}

func (e *evaluation) enforceNACPMutator(ctx context.Context, p *policy) (opinion, error) {
	o, err := e.enforceRules(ctx, p)
	if err != nil || slices.ContainsFunc(o.found, diag.Diagnostic.IsError) {
		return o, err
	}
	return o, e.patchNACP(ctx, p)
}

// enforceRules judges by an enforced policy, and lets pass what ratchet mode or an override does.
func (e *evaluation) enforceRules(ctx context.Context, p *policy) (o opinion, err error) {
	o.policy = p
	if o.found, err = e.judge(ctx, p); err != nil || len(o.found) == 0 {
		return o, err
	}
	if e.admission.standing(p).mode == ratchet {
		if o, err = e.ratchet(ctx, p, o.found); err != nil {
			return o, err
		}
	}
	for i, d := range o.found {
		if d.IsError() && e.subject.Override && p.overridable {
			o.found[i], o.overridden = e.admission.asWarning(d, p, "overridden"), true
		}
	}
	return o, nil
}
