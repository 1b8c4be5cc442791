package nomad

import (
	"context"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// A review takes one job through the policies. Every command that gives a verdict uses it.
type review struct {
	caller    *caller
	operation kind
	job       *rewrite.Value
	// stored marks a job that came from Nomad. It is not mutated.
	stored bool
	// request is input.request.
	request *rewrite.Value
	// keepCounts and keepResources ask Nomad to keep those of the stored job.
	keepCounts, keepResources bool
	// source is nil if the job's text is unknown.
	source func() *source.Map
	// adapt, if set, adjusts the subject for a command that has no request.
	adapt func(*policy.Subject)

	viewer  jobspec.Viewer
	outcome *policy.Outcome
	dry     *dryRun
}

func (r *review) judge(ctx context.Context, policies *policy.Set) (_ proxy.Verdict, err error) {
	subject := &policy.Subject{
		Document: r.job, Frozen: r.stored, Namespace: r.caller.namespace, Name: r.caller.id,
		Input: r.input, NACPInput: r.nacpInput(policies), Warnings: r.warnings,
	}
	if r.adapt != nil {
		r.adapt(subject)
	}
	if r.outcome, err = policies.Admit(ctx, subject); err != nil {
		return proxy.Verdict{}, r.discreetFailure(err, policies)
	}
	r.outcome.Findings = append(r.outcome.Findings, fatalFaults(r.mutated())...)
	return r.verdict(policies), nil
}

func (r *review) verdict(policies *policy.Set) proxy.Verdict {
	verdict := proxy.Verdict{Waived: r.outcome.Waived, Exemptions: r.outcome.Exemptions}
	verdict.Notices = slices.Grow(verdict.Notices, len(r.outcome.Changes))
	for _, found := range r.place(r.outcome.Findings) {
		verdict.Add(r.discreet(found, policies))
	}
	changes := r.changes()
	quota := newQuota(len(changes))
	for _, change := range changes {
		if !quota.admits(&change.By, diag.Change) {
			continue
		}
		field := source.Field(r.mutated(), change.Path)
		if change.Op == rewrite.OpRemove {
			field = source.Field(r.job, change.Submitted)
		}
		verdict.Add(r.discreet(policy.Notice(change, field), policies))
	}
	verdict.Add(quota.remarks()...)
	return verdict
}

func (r *review) mutated() *rewrite.Value { return r.outcome.Draft.Document() }

// admitted returns the job to forward.
func (r *review) admitted() *rewrite.Value {
	// A Nomad too old to know PreserveResources would store resources that no policy saw.
	if current := r.caller.current; r.keepResources && current != nil {
		return preserve(r.mutated(), current.job, false, true)
	}
	return r.mutated()
}

// place turns pointers into the mutated job into places in what the caller wrote. It keeps to a [quota].
func (r *review) place(found []diag.Diagnostic) []diag.Diagnostic {
	quota := newQuota(len(found))
	placed := slices.DeleteFunc(slices.Clone(found), func(d diag.Diagnostic) bool { return !quota.admits(d.Rule, d.Severity) })
	for i := range placed {
		d := &placed[i]
		if d.Pointer == nil {
			continue
		}
		d.Field, d.InjectedBy = source.Field(r.mutated(), d.Pointer), rewrite.Author(r.outcome.Changes, d.Pointer)
		d.Pointer = r.outcome.Draft.Submitted(d.Pointer)
		if r.source != nil && d.InjectedBy == "" {
			d.Source = r.source().Locate(d.Pointer)
		}
	}
	return append(placed, quota.remarks()...)
}

// A fingerprint is equal for findings that say the same about the same place.
type fingerprint struct{ code, pointer, detail string }

func fingerprintOf(d diag.Diagnostic) fingerprint {
	return fingerprint{d.Code, d.Pointer.String(), d.Detail}
}

// merge adds Nomad's findings to the policies', except for the warnings that a policy has taken up.
func merge(policies diag.Report, nomads ...[]diag.Diagnostic) diag.Report {
	added := slices.Concat(nomads...)
	if len(added) == 0 {
		return policies
	}
	takenUp := map[fingerprint]bool{}
	var merged diag.Report
	for _, d := range policies.All() {
		merged.Add(d)
		if d.Origin != diag.FromPolicy {
			takenUp[fingerprintOf(d)] = true
		}
	}
	for _, d := range added {
		if !takenUp[fingerprintOf(d)] {
			merged.Add(d)
		}
	}
	return merged
}
