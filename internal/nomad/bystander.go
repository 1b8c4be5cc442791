package nomad

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
)

// A bystander is a request that had to be read, but has nothing to judge.
type bystander struct{ *request }

func (b *bystander) Judge(context.Context, *policy.Set) (proxy.Verdict, error) {
	return proxy.Verdict{}, nil
}

func (b *bystander) Explain(ctx context.Context, reply *proxy.Reply) *diag.Problem {
	if reply.Status < http.StatusBadRequest {
		return nil
	}
	var parse api.JobsParseRequest
	if b.kind != parseHCL || json.Unmarshal(b.raw, &parse) != nil {
		return b.shown(upstreamProblem(reply))
	}
	problem := upstreamProblem(reply)
	withRoomFor(ctx, parse.JobHCL, func() {
		problem = diag.NewProblem(diag.Upstream, reply.Status, problem.Detail, explain.ParseErrors(problem.Detail, parse.JobHCL, parse.Variables)...)
	})
	return b.shown(problem)
}
