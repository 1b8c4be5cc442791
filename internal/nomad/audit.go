package nomad

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/policy"
)

// AuditOptions bound the load that an audit puts on Nomad.
type AuditOptions struct {
	PageSize, Concurrency int
	// Progress is called, from several goroutines, after each of total jobs.
	Progress func(total int)
}

// An Audit is what the policies would do if the stored jobs were submitted again.
type Audit struct {
	// Report names each job as the file NAMESPACE/ID.
	Report diag.Report
	// Judged counts jobs. Of those, Refused and Changed count what the policies would do now,
	// and Spared the jobs that a mode or an exemption saves from either. A refused job counts only as that.
	Judged, Refused, Changed, Spared int
	// Unread counts the jobs and namespaces that Nomad did not hand over.
	Unread int
}

// A jobAudit is one job's part of an audit. It is zero for a job that is gone.
type jobAudit struct {
	report                 diag.Report
	unjudged               []diag.Rule
	judged, spared, unread bool
}

// Audit judges every stored job that is neither stopped nor a child.
func (c *Client) Audit(ctx context.Context, options AuditOptions) (*Audit, error) {
	audit := &Audit{}
	jobs, err := c.listAll(ctx, options.PageSize, audit)
	if err != nil {
		return nil, err
	}
	parts := make([]jobAudit, len(jobs))
	var workers errgroup.Group
	workers.SetLimit(options.Concurrency)
	for i, job := range jobs {
		workers.Go(func() error {
			if ctx.Err() == nil {
				parts[i] = c.auditJob(ctx, job)
				options.Progress(len(jobs))
			}
			return context.Cause(ctx)
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	audit.sum(parts)
	return audit, nil
}

func (a *Audit) sum(parts []jobAudit) {
	skipped := map[string]diag.Rule{}
	for _, part := range parts {
		a.Report.Add(part.report.All()...)
		for _, rule := range part.unjudged {
			skipped[rule.ID] = rule
		}
		if part.unread {
			a.Unread++
		} else if part.judged {
			a.Judged++
		}
		if len(part.report.Errors) > 0 {
			a.Refused++
			continue
		}
		if slices.ContainsFunc(part.report.Notices, func(d diag.Diagnostic) bool { return d.Severity == diag.Change }) {
			a.Changed++
		}
		if part.spared {
			a.Spared++
		}
	}
	for _, id := range slices.Sorted(maps.Keys(skipped)) {
		a.Report.Add(unjudged(skipped[id], "it reads who submits a job, and Nomad does not store that", ""))
	}
}

func (c *Client) auditJob(ctx context.Context, stub jobStub) jobAudit {
	part, err := c.judgeStored(ctx, c.caller(stub.Namespace, stub.ID))
	if err != nil {
		part = jobAudit{unread: true}
		part.report.Add(notJudged("the job was not judged: "+strings.TrimSpace(tokenAdvice(err).Error()), ""))
	}
	part.report = within(stub.Namespace+"/"+stub.ID, part.report)
	return part
}

func (c *Client) judgeStored(ctx context.Context, caller *caller) (jobAudit, error) {
	job, err := caller.currentJob(ctx)
	if job == nil || job.Get("Stop").Bool() {
		return jobAudit{}, err
	}
	r := &review{caller: caller, operation: register, job: job, adapt: func(subject *policy.Subject) {
		subject.Input, subject.NACPInput = without(subject.Input, "identity"), without(subject.NACPInput, "context")
		subject.WaiveWarnMode = true
	}}
	part := jobAudit{judged: true}
	if part.report, err = c.judge(ctx, r); err != nil || r.outcome == nil {
		return part, err
	}
	if failure := r.withheld(); failure != nil {
		return part, errors.New("no warnings from Nomad: " + string(failure.Body))
	}
	modes := c.Policies.Modes()
	for _, d := range r.place(r.outcome.Waived) {
		part.spared = part.spared || d.Severity != diag.Warning
		part.report.Add(foresee(d, modes[d.Rule.ID], r.outcome.Exemptions))
	}
	part.unjudged = r.outcome.Unjudged
	return part, nil
}

var wouldDo = map[diag.Severity]string{diag.Error: "refuse", diag.Warning: "warn", diag.Change: "change"}

// foresee turns a waived finding into a warning that says what stands in its way.
func foresee(d diag.Diagnostic, mode string, exemptions []policy.Exemption) diag.Diagnostic {
	obstacle := mode + " mode"
	for _, exemption := range exemptions {
		if exemption.Policy == d.Rule.ID && !exemption.Expired {
			obstacle = "exempt until " + exemption.Until
		}
	}
	d.Detail = fmt.Sprintf("would %s (%s): %s", wouldDo[d.Severity], obstacle, strings.TrimPrefix(d.Detail, "if enforced: "))
	d.Severity = diag.Warning
	return d
}
