package nomad

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/rewrite"
)

// taskInput is an item of input.tasks. Like requestInput, it only declares the schema.
type taskInput struct {
	Task  api.Task      `json:"task"`
	Group api.TaskGroup `json:"group"`
	Path  []any         `json:"path"`
}

type requestInput struct {
	Group    string            `json:"group"`
	Count    int               `json:"count"`
	Meta     map[string]string `json:"meta"`
	Priority int               `json:"priority"`
}

// Model is what Nomad offers to policies.
var Model = &policy.Model{
	Document: rewrite.Model{
		Type: jobspec.Job, Supplied: jobspec.Supplied,
		// The path and query would override these, and exemptions depend on them.
		Fixed: []string{"ID", "Namespace", "Region"},
	},
	Inputs: map[string]*rewrite.Type{
		"job":       jobspec.Job,
		"tasks":     rewrite.TypeOf[[]taskInput](),
		"submitted": nil,
		"operation": rewrite.TypeOf[string](),
		"request":   rewrite.TypeOf[requestInput](),
		"current":   jobspec.Job,
		"identity":  rewrite.TypeOf[identity](),
	},
	Choices: map[string][]string{
		"input.operation": {
			register.operation(), scale.operation(), revert.operation(), dispatch.operation(), periodicForce.operation(),
		},
		"input.identity.type": identityTypes,
	},
	Warnings:   true,
	NACPInputs: map[string]*rewrite.Type{"job": jobspec.Job, "context": rewrite.TypeOf[nacpContext]()},
}

func (r *review) input(ctx context.Context, name string, job *rewrite.Value) (*rewrite.Value, error) {
	switch name {
	case "job":
		return r.view(ctx, job)
	case "tasks":
		view, err := r.view(ctx, job)
		return jobspec.Tasks(view), err
	case "submitted":
		return jobspec.WithoutTokens(r.job), nil
	case "operation":
		return rewrite.String(r.operation.operation()), nil
	case "request":
		return r.request, nil
	case "current":
		current, err := r.caller.currentJob(ctx)
		if current == nil {
			return nil, err
		}
		return r.viewer.View(jobspec.RestoreUpdate(current)), nil
	default:
		who, err := r.caller.identity(ctx)
		return valueOf(who, err)
	}
}

func (r *review) nacpInput(policies *policy.Set) policy.InputFunc {
	return func(ctx context.Context, name string, job *rewrite.Value) (*rewrite.Value, error) {
		if name == "context" {
			resolveToken := policies.Reads(name, "tokenInfo") || policies.Reads(name, "accessorID") || policies.Reads(name, "resolveToken")
			return valueOf(r.caller.nacpContext(ctx, resolveToken))
		}
		job, err := r.effective(ctx, job)
		return jobspec.Complete(jobspec.WithoutTokens(job)), err
	}
}

func (r *review) view(ctx context.Context, job *rewrite.Value) (*rewrite.Value, error) {
	job, err := r.effective(ctx, job)
	return r.viewer.View(jobspec.RestoreUpdate(job)), err
}

// serverOwned are the fields whose submitted value Nomad ignores, so that no policy should believe it.
var serverOwned = []string{
	"ParentID", "Dispatched", "DispatchIdempotencyToken", "NomadTokenID", "Status", "StatusDescription",
	"Stable", "Version", "SubmitTime", "CreateIndex", "ModifyIndex", "JobModifyIndex",
}

// effective returns job with what the request around it overrides.
func (r *review) effective(ctx context.Context, job *rewrite.Value) (*rewrite.Value, error) {
	if r.stored {
		return job, nil
	}
	job = job.With("Namespace", rewrite.String(r.caller.namespace))
	if r.caller.region != "" {
		job = job.With("Region", rewrite.String(r.caller.region))
	}
	for _, name := range serverOwned {
		if !job.Get(name).IsZero() {
			job = job.With(name, nil)
		}
	}
	if !r.keepCounts && !r.keepResources {
		return job, nil
	}
	current, err := r.caller.currentJob(ctx)
	return preserve(job, current, r.keepCounts, r.keepResources), err
}

// preserve copies counts, or resources, from the groups and tasks of current to their namesakes in job.
func preserve(job, current *rewrite.Value, counts, resources bool) *rewrite.Value {
	return mapNamesakes(job, current, "TaskGroups", func(group, stored *rewrite.Value) *rewrite.Value {
		if counts {
			group = group.With("Count", stored.Get("Count"))
		}
		if !resources {
			return group
		}
		return mapNamesakes(group, stored, "Tasks", func(task, stored *rewrite.Value) *rewrite.Value {
			return task.With("Resources", stored.Get("Resources"))
		})
	})
}

func mapNamesakes(parent, stored *rewrite.Value, list string, combine func(item, stored *rewrite.Value) *rewrite.Value) *rewrite.Value {
	byName := map[string]*rewrite.Value{}
	for _, item := range stored.Get(list).Items() {
		byName[item.Get("Name").Text()] = item
	}
	var items []*rewrite.Value
	for _, item := range parent.Get(list).Items() {
		if namesake := byName[item.Get("Name").Text()]; namesake != nil {
			item = combine(item, namesake)
		}
		items = append(items, item)
	}
	if items == nil {
		return parent
	}
	return parent.With(list, rewrite.List(items...))
}

// valueOf passes on a look-up's result as a document.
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
