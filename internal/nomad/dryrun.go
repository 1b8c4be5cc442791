package nomad

import (
	"context"
	"net/http"
	"net/url"
	"time"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// A dryRun is what Nomad says about a job without storing it. Its pointers lead into that job.
type dryRun struct {
	errors, warnings []diag.Diagnostic
	// failure is the reply, if Nomad stopped before it got to the warnings.
	failure *proxy.Reply
}

func (r *review) dryRun(ctx context.Context, job *rewrite.Value) (*dryRun, error) {
	if r.dry != nil {
		return r.dry, nil
	}
	if len(fatalFaults(job)) > 0 { // the job is refused anyway, and Nomad would not answer
		r.dry = &dryRun{warnings: explain.SilentDeprecations(job, nil)}
		return r.dry, nil
	}
	reply, err := r.caller.rehearse(ctx, job)
	switch {
	case err != nil:
		return nil, err
	case reply.Status == http.StatusForbidden:
		return nil, r.caller.forbidden(ctx, "see Nomad's warnings first")
	case reply.Status >= http.StatusBadRequest:
		r.dry = &dryRun{errors: explain.Errors(string(reply.Body), job), failure: reply}
		return r.dry, nil
	}
	body, err := rewrite.ParseReply(reply.Body, nil)
	if err != nil || reply.Status != http.StatusOK {
		return nil, unreadable("Nomad's warnings")
	}
	r.dry = &dryRun{errors: explain.Errors(body.Get("Error").Text(), job), warnings: warningsOf(body, job)}
	return r.dry, nil
}

// rehearse prefers validate, which is cheap but needs read-job. Plan comes with
// submit-job, but runs the scheduler.
func (c *caller) rehearse(ctx context.Context, job *rewrite.Value) (*proxy.Reply, error) {
	job = job.With("Namespace", rewrite.String(c.namespace)) // validate ignores the query's
	body := rewrite.Object(rewrite.Member{Key: "Job", Value: job}).AppendJSON(nil)
	reply, err := c.ask(ctx, c.token, validatePath, body)
	if err == nil && reply.Status == http.StatusForbidden {
		reply, err = c.askAsProxy(ctx, reply, validatePath, body)
	}
	if err == nil && reply.Status == http.StatusForbidden && c.id != "" {
		return c.ask(ctx, c.token, jobPrefix+url.PathEscape(c.id)+"/plan", body)
	}
	return reply, err
}

// warningsOf returns the warnings in a reply about job, and those that Nomad keeps to itself.
func warningsOf(body, job *rewrite.Value) []diag.Diagnostic {
	reported := explain.Warnings(body.Get("Warnings").Text(), job)
	return append(reported, explain.SilentDeprecations(job, reported)...)
}

// warnings returns input.warnings.
func (r *review) warnings(ctx context.Context, job *rewrite.Value) ([]diag.Diagnostic, error) {
	dry, err := r.dryRun(ctx, job)
	if err != nil {
		return nil, err
	}
	for i, d := range dry.warnings {
		dry.warnings[i].Field = source.Field(job, d.Pointer)
	}
	return dry.warnings, nil
}

// withheld returns Nomad's failure if it kept the warnings from an enforced policy.
// It may have been a passing one, so the job must not be sent on in hope of the same again.
func (r *review) withheld() *proxy.Reply {
	if r.dry == nil || !r.outcome.WarningsEnforced {
		return nil
	}
	return r.dry.failure
}

// withNomadsFindings completes a denial, so that one round trip shows all there is to fix.
func (r *review) withNomadsFindings(ctx context.Context, denial diag.Report) diag.Report {
	const patience = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	dry, err := r.dryRun(ctx, r.mutated())
	if err != nil {
		return merge(denial, r.place(explain.SilentDeprecations(r.mutated(), nil)))
	}
	return merge(denial, r.place(dry.errors), r.place(dry.warnings))
}
