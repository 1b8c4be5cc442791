package salt

import (
	"context"
	"net/http"

	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// command is the shape of input.command. Arguments and options are arbitrary JSON.
type command struct {
	Client     string         `json:"client"`
	Target     any            `json:"tgt"` // text, or a list of texts
	TargetType string         `json:"tgt_type"`
	Function   string         `json:"fun"`
	Args       []any          `json:"args"`
	Kwargs     map[string]any `json:"kwargs"`
	Options    map[string]any `json:"options"`
}

// identity has no user: a name in a command is only a claim, and salt-api cannot say whose a session is.
type identity struct {
	IP string `json:"ip"`
}

var commandType = rewrite.TypeOf[command]()

// Model is what Salt offers to policies.
var Model = &policy.Model{
	Document: rewrite.Model{Type: commandType},
	Inputs: map[string]*rewrite.Type{
		"command":   commandType,
		"operation": rewrite.TypeOf[string](),
		"identity":  rewrite.TypeOf[identity](),
	},
	Choices: map[string][]string{"input.operation": {string(lowstate.Plan), string(lowstate.Apply), string(lowstate.Other)}},
}

func subjectOf(r *http.Request, call lowstate.Call) *policy.Subject {
	return &policy.Subject{
		Document: call.Document, Namespace: string(call.Client()), Name: call.Function(),
		Input: func(_ context.Context, name string, document *rewrite.Value) (*rewrite.Value, error) {
			switch name {
			case "operation":
				return rewrite.String(string(lowstate.Call{Document: document}.Operation())), nil
			case "identity":
				return rewrite.Object().With("ip", rewrite.String(proxy.CallerIP(r))), nil
			}
			return document, nil
		},
	}
}
