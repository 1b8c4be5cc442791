package review

import (
	"github.com/admissiond/admissiond/internal/nomad/cluster"
	"github.com/admissiond/admissiond/internal/nomad/inventory"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/internal/nomad/routes"
	"github.com/admissiond/admissiond/internal/signatures"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/rewrite"
)

// The members of input.
const (
	jobInput       = "job"
	tasksInput     = "tasks"
	submittedInput = "submitted"
	operationInput = "operation"
	requestInput   = "request"
	currentInput   = "current"
	identityInput  = "identity"
	contextInput   = "context" // NACP's

	// WriteInput and ClusterInput change what the proxy does, if a policy names them.
	WriteInput   = "write"
	ClusterInput = "cluster"
)

// tasksType declares input.tasks.
var tasksType = func() *rewrite.Type {
	type taskInput struct {
		Task  any   `json:"task"`
		Group any   `json:"group"`
		Path  []any `json:"path"`
	}
	t, group := rewrite.TypeOf[[]taskInput](), jobspec.Job.Child("TaskGroups").Elem
	t.Elem.Field("task").Type, t.Elem.Field("group").Type = group.Child("Tasks").Elem, group
	return t
}()

// writeInput declares input.write.
type writeInput struct {
	Resource  string         `json:"resource"`
	Operation string         `json:"operation"`
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	Job       string         `json:"job"`
	Object    map[string]any `json:"object"`
}

// nacpContext is input.context, in NACP's dialect.
type nacpContext struct {
	ClientIP     string         `json:"clientIP"`
	AccessorID   string         `json:"accessorID"`
	ResolveToken bool           `json:"resolveToken"`
	TokenInfo    *cluster.Token `json:"tokenInfo,omitempty"`
}

// Model is what Nomad offers to policies.
var Model = &policy.Model{
	Document: rewrite.Model{
		Type: jobspec.Job, Supplied: jobspec.Supplied, Blocks: jobspec.Blocks,
		// The path and query would override these, and exemptions depend on them.
		Fixed: []string{"ID", "Namespace", "Region"},
	},
	Inputs: map[string]*rewrite.Type{
		jobInput:       jobspec.Job,
		tasksInput:     tasksType,
		submittedInput: nil,
		operationInput: rewrite.TypeOf[string](),
		requestInput:   rewrite.TypeOf[Params](),
		currentInput:   jobspec.Job,
		identityInput:  rewrite.TypeOf[cluster.Identity](),

		policy.SignaturesInput: rewrite.TypeOf[map[string]signatures.Image](),
		WriteInput:             rewrite.TypeOf[writeInput](),
		ClusterInput:           inventory.Type,
	},
	Choices: map[string][]string{
		"input.operation":       Operations,
		"input.identity.type":   cluster.IdentityTypes,
		"input.write.resource":  routes.Resources,
		"input.write.operation": routes.Operations,
	},
	OnlyByName:    []string{WriteInput, ClusterInput, policy.SignaturesInput},
	ReadLast:      ClusterInput,
	WhenMutated:   map[string]string{operationInput: string(Register), requestInput: ""},
	Warnings:      true,
	Preflight:     true,
	DocumentInput: jobInput,
	RequestInputs: []string{identityInput, contextInput, WriteInput, ClusterInput},
	NACPInputs:    map[string]*rewrite.Type{jobInput: jobspec.Job, contextInput: rewrite.TypeOf[nacpContext]()},
}
