package review

import (
	"context"
	"errors"
	"fmt"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/codes"
	"github.com/admissiond/admissiond/policy"
)

// hidesStoredJob reports whether the stored job was read with the proxy's token, and so must not be quoted.
func (r *review) hidesStoredJob(ctx context.Context) bool {
	stored, _ := r.facts.CurrentJob(ctx)
	return stored.ReadWithProxyToken
}

// redactAll applies [review.redact] to a report, in place.
func (r *review) redactAll(ctx context.Context, report diag.Report, isStored bool) {
	if report.Empty() || (!isStored && !r.isHiddenWrite() && !r.policies.Reads(currentInput)) {
		return // asking about each finding's rule would take far longer
	}
	for _, list := range [][]diag.Diagnostic{report.Errors, report.Notices} {
		for i, d := range list {
			list[i] = r.redact(ctx, d, isStored)
		}
	}
}

func (r *review) isHiddenWrite() bool { return r.Write != nil && r.Write.ReadWithProxyToken }

// redact cuts a finding down to its policy's name if it could quote a job that the caller may not read.
// isStored says whether the job that was judged is itself a stored one.
func (r *review) redact(ctx context.Context, d diag.Diagnostic, isStored bool) diag.Diagnostic {
	if d.Rule == nil || d.Code == codes.ExemptionExpiring {
		return d
	}
	sawStoredJob := isStored || r.policies.RuleReads(*d.Rule, currentInput)
	if !r.isHiddenWrite() && (!sawStoredJob || !r.hidesStoredJob(ctx)) {
		return d
	}
	cut := diag.Diagnostic{
		Severity: d.Severity, Origin: diag.FromPolicy, Code: codes.OfPolicy(d.Rule.ID), Rule: d.Rule,
		Hint: "a token with read-job is told the details",
	}
	switch {
	case codes.IsPolicyFailure(d.Code):
		cut.Origin, cut.Code = d.Origin, d.Code
		cut.Detail = fmt.Sprintf("policy %s failed at %s:%d", d.Rule.ID, d.Rule.File, d.Rule.Line)
	case d.Severity == diag.Change:
		cut.Pointer, cut.Field = d.Pointer, d.Field
		cut.Detail = "changed by policy " + d.Rule.ID
	case d.Severity == diag.Warning:
		cut.Detail = "policy " + d.Rule.ID + " has a warning"
	default:
		cut.Detail = "refused by policy " + d.Rule.ID
	}
	return cut
}

func (r *review) redactFailure(ctx context.Context, err error) error {
	if failure, ok := errors.AsType[*policy.Failure](err); ok {
		return &policy.Failure{Diagnostic: r.redact(ctx, failure.Diagnostic, r.Operation != Register && r.Operation != NoOperation)}
	}
	return err
}
