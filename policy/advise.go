package policy

import (
	"context"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/codes"
	"github.com/admissiond/admissiond/rewrite"
)

// adviceOf runs a policy that is not enforced. Its failure is one more finding.
func (e *evaluation) adviceOf(ctx context.Context, p *policy) stepResult {
	found, err := e.advise(ctx, p)
	if err != nil {
		found = append(found, failureOf(p, err)...)
	}
	// The enforced mutators may have run again, and are reported already.
	e.unjudged = slices.DeleteFunc(e.unjudged, func(at diag.Rule) bool { return at.ID != p.id })
	return stepResult{opinions: []opinion{{policy: p, found: found}}}
}

// advise returns what a policy that is not enforced would say and do if it were. It changes nothing.
func (e *evaluation) advise(ctx context.Context, p *policy) ([]diag.Diagnostic, error) {
	if len(p.rules[mutate]) == 0 || !e.subject.mutable() {
		return e.judge(ctx, p)
	}
	settled := e.draft
	defer func() { e.draft = settled }()
	e.draft = e.set.newDraft(e.subject, settled.Document())

	found, err := e.simulate(ctx, p)
	changes := e.draft.Changes()
	authorOf := rewrite.Authors(changes)
	for i, d := range found {
		if authorOf(d.Pointer) != "" {
			found[i].Pointer, found[i].Fixes = nil, nil // the part at fault is not there yet
		} else if !e.patchesFirst(p) {
			found[i].Pointer = e.draft.Submitted(d.Pointer)
			if !slices.Equal(found[i].Pointer, d.Pointer) {
				found[i].Fixes = nil // its paths count an item that is not there yet
			}
		}
	}
	for _, change := range changes {
		if change.By.ID == p.id {
			found = append(found, simulatedNotice(change, settled.Document()))
		}
	}
	return found, err
}

// simulate patches the draft as if p had joined the enforced policies, and returns p's findings.
func (e *evaluation) simulate(ctx context.Context, p *policy) ([]diag.Diagnostic, error) {
	if e.patchesFirst(p) {
		found, err := e.judge(ctx, p)
		if err != nil {
			return nil, err
		}
		return found, e.patchNACP(ctx, p)
	}
	if err := e.mutate(ctx, append(slices.Clip(e.admission.enforced), p)); err != nil {
		return nil, err
	}
	return e.judge(ctx, p)
}

// IfEnforced starts the detail of a change that was not made, since its policy is not enforced.
const IfEnforced = "if enforced: "

// simulatedNotice describes a change that was not made to doc.
func simulatedNotice(change rewrite.Change, doc *rewrite.Value) diag.Diagnostic {
	notice := Notice(change, "")
	notice.Detail = IfEnforced + notice.Detail
	if change.Op != rewrite.OpRemove && change.Old == nil && doc.At(notice.Pointer) != nil {
		notice.Pointer = notice.Pointer[:len(notice.Pointer)-1] // that index is still another item's
	}
	return notice
}

// Notice describes a change for the caller, who knows its place as field.
// It names no value, since values may be secrets.
func Notice(change rewrite.Change, field string) diag.Diagnostic {
	detail := "injected by policy " + change.By.ID
	if change.Op == rewrite.OpRemove {
		detail = "removed by policy " + change.By.ID
	}
	if change.Note != "" {
		detail += ": " + change.Note
	}
	return diag.Diagnostic{
		Severity: diag.Change, Origin: diag.FromPolicy, Code: codes.OfPolicy(change.By.ID),
		Detail: detail, Pointer: change.Submitted, Field: field, Rule: new(change.By),
	}
}
