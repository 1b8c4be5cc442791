// Package nomad admits Nomad's job requests and explains its replies.
package nomad

import (
	"net/http"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/proxy"
)

// An Orchestrator is Nomad, as the proxy sees it.
type Orchestrator struct {
	// Upstream carries look-ups. If it is nil, there are none.
	Upstream http.RoundTripper
	// ReadToken returns the proxy's own token, for callers who may change a job
	// but not read it. It may be nil.
	ReadToken   func() (string, error)
	ErrorFormat ErrorFormat
}

// Classify implements [proxy.Orchestrator].
func (o *Orchestrator) Classify(r *http.Request) proxy.Route {
	if route := classify(r); route.kind != passThrough {
		return proxy.Route{Guarded: true, Operation: route.kind.operation()}
	}
	return proxy.Route{Explained: o.wantsJSON(r)}
}

// Decode implements [proxy.Orchestrator].
func (o *Orchestrator) Decode(r *http.Request, body []byte) (proxy.Admission, error) {
	route := classify(r)
	if route.mayRegister(body) {
		route.kind = register
	}
	request, err := o.decode(r, route, body)
	switch {
	case err != nil:
		return nil, err
	case route.kind.carriesJob():
		return newSubmission(request)
	case route.kind.operation() != "":
		return &order{request: request}, nil
	}
	return &bystander{request: request}, nil
}

// Explain implements [proxy.Orchestrator].
func (o *Orchestrator) Explain(_ *http.Request, failure *proxy.Reply) *diag.Problem {
	if !isText(failure) {
		return nil
	}
	return upstreamProblem(failure)
}
