package nomad

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
)

// A bystander is a request that had to be read, but has nothing to judge.
type bystander struct{ *request }

func (b *bystander) Judge(context.Context, *policy.Set) (proxy.Verdict, error) {
	return proxy.Verdict{}, nil
}

func (b *bystander) Explain(_ context.Context, reply *proxy.Reply) *diag.Problem {
	if reply.Status < http.StatusBadRequest {
		return nil
	}
	var parse api.JobsParseRequest
	if b.kind != parseHCL || json.Unmarshal(b.raw, &parse) != nil {
		return b.shown(upstreamProblem(reply))
	}
	found := explainHCL(string(reply.Body), parse.JobHCL, parse.Variables)
	return b.shown(diag.NewProblem(diag.Upstream, reply.Status, string(reply.Body), found...))
}

// explainHCL explains Nomad's failure to parse a job file, with the lines at fault.
func explainHCL(failure, hcl, variables string) []diag.Diagnostic {
	found, text := explain.ParseErrors(failure, hcl, variables), source.Parse(hcl, "hcl2", nil)
	for _, d := range found {
		if d.Source != nil && d.Source.File == "" {
			d.Source.Snippet = text.Snippet(*d.Source)
		}
	}
	return found
}
