package proxy

import (
	"net/http"
	"slices"
	"time"

	"go.uber.org/zap"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/policy"
)

// An Outcome is what became of a request, in one word. The log calls it the verdict.
type Outcome string

// The outcomes.
const (
	Allowed Outcome = "allowed" // it was forwarded; the upstream may still have refused it
	Denied  Outcome = "denied"  // a policy refused it
	Invalid Outcome = "invalid" // it could not be read, or the upstream rejected it in a look-up
	NoRoom  Outcome = "overloaded"
	Failed  Outcome = "failed" // a policy or a look-up failed
)

// A Decision is what became of one guarded or streamed request, for the log, the metrics and the [History].
type Decision struct {
	RequestID string
	// TraceID is empty without a [Tracer].
	TraceID  string
	Started  time.Time
	Duration time.Duration
	// Caller is an IP address. Certificate is the common name of the caller's, or empty without one.
	Caller, Certificate string
	// Operation and Fields are from [Admission.Describe].
	Operation string
	Fields    []zap.Field
	// Revision is that of the policies.
	Revision string
	Verdict  Outcome
	// Status is that of the reply to the caller.
	Status int

	// Findings are what the policies told the caller, and the reasons for a refusal. Errors come first.
	Findings   []diag.Diagnostic
	Waived     []diag.Diagnostic
	Exemptions []policy.Exemption
	// Evidence is nil without a History, and for a request that was not decoded or is not [Recordable].
	Evidence *Evidence
}

// Rules returns the IDs of the policies that had something to say, whether or not it was waived.
func (d *Decision) Rules() []string { return policiesOf(d.Findings, d.Waived) }

func policiesOf(lists ...[]diag.Diagnostic) []string {
	var ids []string
	for _, list := range lists {
		for _, d := range list {
			if d.Rule != nil && !slices.Contains(ids, d.Rule.ID) {
				ids = append(ids, d.Rule.ID)
			}
		}
	}
	return ids
}

// operation is empty for a request that needs no decision.
func (x *exchange) operation() string {
	if x.admission == nil {
		return x.route.Operation
	}
	operation, _ := x.admission.Describe()
	return operation
}

// decision returns the state of the exchange so far.
func (x *exchange) decision() *Decision {
	d := &Decision{
		RequestID:  x.id,
		TraceID:    x.traceID,
		Started:    x.started,
		Duration:   time.Since(x.started),
		Caller:     CallerIP(x.r),
		Operation:  x.route.Operation,
		Verdict:    x.outcome(),
		Status:     x.status,
		Findings:   x.findings(),
		Waived:     x.verdict.Waived,
		Exemptions: x.verdict.Exemptions,
		Evidence:   x.evidence,
	}
	if x.policies != nil { // an orchestrator may do without
		d.Revision = x.policies.Revision()
	}
	if x.admission != nil {
		d.Operation, d.Fields = x.admission.Describe()
	}
	if tls := x.r.TLS; tls != nil && len(tls.PeerCertificates) > 0 {
		d.Certificate = tls.PeerCertificates[0].Subject.CommonName
	}
	return d
}

func (x *exchange) outcome() Outcome {
	switch {
	case x.forwarded:
		return Allowed
	case x.problem == nil: // a step panicked
		return Failed
	}
	return OutcomeOf(x.problem)
}

// OutcomeOf returns the outcome of a request that was refused with err.
func OutcomeOf(err error) Outcome {
	switch problem := problemOf(err); problem.Kind {
	case diag.Denied:
		return Denied
	case diag.BadRequest, diag.TooLarge, diag.TooSlow:
		return Invalid
	case diag.Overloaded:
		return NoRoom
	case diag.Upstream:
		if blamesCaller(problem) {
			return Invalid
		}
	default:
	}
	return Failed
}

// blamesCaller reports whether the upstream refused a look-up for the caller's token or for a fault
// in what it sent, which is no reason to alert an operator. Nomad gives most such faults a 500.
func blamesCaller(refusal *diag.Problem) bool {
	return refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusForbidden ||
		slices.ContainsFunc(refusal.Errors, func(d diag.Diagnostic) bool { return d.Pointer != nil })
}

func (x *exchange) findings() []diag.Diagnostic {
	switch {
	case x.problem == nil && len(x.verdict.Errors) == 0:
		return slices.Clip(x.verdict.Notices)
	case x.problem == nil:
		return x.verdict.All()
	case x.problem.Kind == diag.Denied:
		return x.problem.All()
	}
	return slices.Concat(x.problem.Errors, x.verdict.Notices)
}
