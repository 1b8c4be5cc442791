package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// advise runs a policy that is not enforced. Whatever happens, it refuses and changes nothing.
func (e *evaluation) advise(ctx context.Context, p *policy) {
	found, err := e.judge(ctx, p)
	if err == nil {
		var edits []diag.Diagnostic
		edits, err = e.rehearse(ctx, p)
		found = append(found, edits...)
	}
	if err != nil {
		found = append(found, failureOf(p, err))
	}
	if len(found) == 0 {
		return
	}

	if p.mode == audit || e.subject.WaiveWarnMode || p.exempts(e.subject, e.now) {
		e.Waived = append(e.Waived, found...)
		e.noteExemption(p, *found[0].Rule)
		return
	}
	for i := range found {
		found[i].Severity = diag.Warning
	}
	e.report(p, found)
}

// rehearse returns the changes that p would make.
func (e *evaluation) rehearse(ctx context.Context, p *policy) (found []diag.Diagnostic, err error) {
	if len(p.rules[mutate]) == 0 {
		return nil, nil
	}
	draft := rewrite.NewDraft(e.Draft.Document(), e.set.options.Model.Document)
	if e.patchesFirst(p) {
		err = e.patchNACP(ctx, p, &draft)
	} else {
		_, err = e.round(ctx, []*policy{p}, &draft)
	}
	for _, change := range draft.Changes() {
		notice := Notice(change, "")
		notice.Detail = "if enforced: " + notice.Detail
		found = append(found, notice)
	}
	return found, err
}

func failureOf(p *policy, err error) diag.Diagnostic {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Diagnostic
	}
	return diag.Diagnostic{
		Severity: diag.Error, Origin: diag.FromProxy, Code: "proxy.policy_failure",
		Detail: fmt.Sprintf("policy %s could not run: %v", p.id, err), Rule: new(slices.Concat(p.rules[:]...)[0].at),
	}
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
		Severity: diag.Change, Origin: diag.FromPolicy, Code: "policy." + change.By.ID,
		Detail: detail, Pointer: change.Submitted, Field: field, Rule: &change.By,
	}
}
