package review

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/internal/nomad/writes"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/rewrite"
)

// inputs builds the members of input for one job, as the policies ask for them.
type inputs struct {
	*review
	// job is as it was before mutation.
	job *rewrite.Value
	// patched is job as the policies last saw it.
	patched   *rewrite.Value
	operation Operation
	// isStored marks a job that came from Nomad. It is not mutated.
	isStored bool
	// isBaseline marks a job that is only judged to compare with. It has no input.request.
	isBaseline bool
	viewer     jobspec.Viewer
	// viewed is the last result of view, which several members are made from.
	viewed struct{ job, view *rewrite.Value }
	// checked is preflight's result, once it has run.
	checked *preflightResult
}

func (r *review) inputsFor(job *rewrite.Value) *inputs {
	return &inputs{review: r, job: job, patched: job, operation: r.Operation, isStored: r.Operation != Register}
}

// baseline returns the inputs for a stored job under an operation, as if no request had been made.
func (r *review) baseline(job *rewrite.Value, operation Operation) *inputs {
	return &inputs{review: r, job: job, operation: operation, isStored: true, isBaseline: true}
}

func (in *inputs) subject() *policy.Subject {
	subject := &policy.Subject{
		Document: in.job, Frozen: in.isStored, Namespace: in.Namespace, Name: in.ID,
		Now: in.Now, WaiveWarnMode: in.WaiveWarnMode, Unknown: in.Unknown, Override: in.Override, Budget: in.Budget,
		Input: in.native, NACPInput: in.nacp, Warnings: in.warnings, Preflight: in.preflightInput,
		Outside: in.facts.Outside,
	}
	if in.isBaseline {
		subject.Without = []string{WriteInput, ClusterInput} // their findings never count as old ones
	} else {
		subject.Stored = in.storedSubject
	}
	if !in.isStored && in.File.Text != "" && jobspec.HasDefaults(in.job) {
		subject.Filled = in.isFilled
	}
	return subject
}

// storedSubject returns what ratchet mode compares with: the stored job, unless that is stopped.
func (in *inputs) storedSubject(ctx context.Context) (*policy.Subject, error) {
	stored, err := in.facts.CurrentJob(ctx)
	if stored.Job == nil || stored.Job.Get("Stop").Bool() {
		return nil, err
	}
	if in.isStored {
		return in.baseline(stored.Job, Register).subject(), nil
	}
	current, err := in.current(ctx, in.patched)
	return in.baseline(current, Register).subject(), err
}

// native returns a member of input, given the job as patched so far.
func (in *inputs) native(ctx context.Context, name string, job *rewrite.Value) (*rewrite.Value, error) {
	in.patched = job
	if job == nil && (name == jobInput || name == tasksInput || name == submittedInput) {
		return nil, nil
	}
	switch name {
	case jobInput:
		return in.view(ctx, job)
	case tasksInput:
		view, err := in.view(ctx, job)
		return jobspec.Tasks(view), err
	case submittedInput:
		return jobspec.WithoutTokens(in.job), nil
	case operationInput:
		if in.operation == NoOperation && !in.isBaseline {
			return nil, nil
		}
		return rewrite.String(string(in.operation)), nil
	case requestInput:
		if in.isBaseline || in.operation == Register || in.operation == Revert || in.operation == NoOperation {
			return nil, nil
		}
		return valueOf(in.Params, nil)
	case currentInput:
		return in.current(ctx, job)
	case policy.SignaturesInput:
		return in.signatures(ctx, job)
	case identityInput:
		return valueOf(in.facts.Identity(ctx))
	case WriteInput:
		return in.write(), nil
	case ClusterInput:
		in.preflight(ctx, job) // it may ask Nomad, and from here on other writes wait for this one
		return in.facts.Cluster(ctx)
	}
	return nil, fmt.Errorf("there is no input %q", name)
}

func (in *inputs) nacp(ctx context.Context, name string, job *rewrite.Value) (*rewrite.Value, error) {
	switch name {
	case jobInput:
		job, err := in.effective(ctx, job)
		return jobspec.Complete(jobspec.WithoutTokens(job)), err
	case contextInput:
		return valueOf(in.nacpContext(ctx))
	}
	return nil, fmt.Errorf("NACP's dialect has no input %q", name)
}

func (in *inputs) nacpContext(ctx context.Context) (found nacpContext, err error) {
	for _, key := range []string{"tokenInfo", "accessorID", "resolveToken"} {
		found.ResolveToken = found.ResolveToken || in.policies.Reads(contextInput, key)
	}
	if found.ClientIP, err = in.facts.Address(); err != nil || !found.ResolveToken {
		return found, err
	}
	token, err := in.facts.Token(ctx)
	if err == nil && token.AccessorID != "" {
		found.AccessorID, found.TokenInfo = token.AccessorID, token
	}
	return found, err
}

func (r *review) write() *rewrite.Value {
	write := writes.Write{Resource: "job", Operation: string(r.Operation), Namespace: r.Namespace, Name: r.ID, Job: r.ID}
	if r.Write != nil {
		write = *r.Write
	}
	if r.Job != nil && (r.Operation == Register || r.Operation == Revert) {
		write.Object = write.Object.With("Job", jobspec.WithoutSecrets(r.Job))
	}
	return write.Value()
}

func (in *inputs) current(ctx context.Context, job *rewrite.Value) (*rewrite.Value, error) {
	stored, err := in.facts.CurrentJob(ctx)
	if stored.Job == nil {
		return nil, err
	}
	current := in.viewer.View(jobspec.RestoreUpdate(stored.Job))
	if in.isStored {
		return current, nil
	}
	view, err := in.view(ctx, job)
	return jobspec.WithoutServerAdditions(current, view), err
}

func (in *inputs) warnings(ctx context.Context, job *rewrite.Value) ([]diag.Diagnostic, error) {
	validation, err := in.validate(ctx, job)
	if err != nil {
		return nil, err
	}
	warnings := validation.Findings(job).Notices
	for i, d := range warnings {
		warnings[i].Field = source.Field(job, d.Pointer)
	}
	return warnings, nil
}

// isFilled implements [rewrite.Model.Filled], for the clients that send a job with all its defaults.
func (in *inputs) isFilled(job *rewrite.Value, path, submitted diag.Path) bool {
	return in.viewer.IsDefault(job, path) && in.positions().Omits(submitted)
}

func (in *inputs) view(ctx context.Context, job *rewrite.Value) (*rewrite.Value, error) {
	if job != nil && job == in.viewed.job {
		return in.viewed.view, nil
	}
	effective, err := in.effective(ctx, job)
	view := in.viewer.View(jobspec.RestoreUpdate(effective))
	if err == nil {
		in.viewed.job, in.viewed.view = job, view
	}
	return view, err
}

// effective returns job with what the request around it overrides.
func (in *inputs) effective(ctx context.Context, job *rewrite.Value) (*rewrite.Value, error) {
	if in.isStored {
		return job, nil
	}
	job = jobspec.WithoutServerFields(in.inRegion(job).With("Namespace", rewrite.String(in.Namespace)))
	if !in.KeepCounts && !in.KeepResources {
		return job, nil
	}
	stored, err := in.facts.CurrentJob(ctx)
	return preserve(job, stored.Job, in.KeepCounts, in.KeepResources), err
}

// inRegion returns job with the region that it will be stored in. ?region=global beats the
// job's own, and means the agent's, whose name the proxy does not know.
func (r *review) inRegion(job *rewrite.Value) *rewrite.Value {
	switch written := job.Get("Region").Text(); {
	case r.Operation != Register:
	case r.Region != "":
		return job.With("Region", rewrite.String(r.Region))
	case written != "" && written != api.GlobalRegion:
		return job.With("Region", nil)
	}
	return job
}

// valueOf passes on the result of a look-up as a document.
func valueOf[T any](found T, err error) (*rewrite.Value, error) {
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(found)
	if err != nil {
		return nil, err
	}
	return rewrite.ParseReply(encoded, nil)
}
