package nomad

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/hashicorp/nomad/api"
	"go.uber.org/zap"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// serverWrite is what revert and dispatch read of a body: Nomad decodes those
// into its server's types, which spell the token unlike nomad/api.
type serverWrite struct{ Region, Namespace, AuthToken string }

type revertBody struct {
	serverWrite
	JobID               string
	JobVersion          uint64
	EnforcePriorVersion *uint64
}

type dispatchBody struct {
	serverWrite
	JobID    string
	Meta     map[string]string
	Priority int
}

var bodyTypes = map[kind]*rewrite.Type{
	register: withJob(rewrite.TypeOf[api.JobRegisterRequest]()),
	planJob:  withJob(rewrite.TypeOf[api.JobPlanRequest]()),
	validate: withJob(rewrite.TypeOf[api.JobValidateRequest]()),
	scale:    rewrite.TypeOf[api.ScalingRequest](),
	revert:   rewrite.TypeOf[revertBody](),
	dispatch: rewrite.TypeOf[dispatchBody](),
}

func withJob(body *rewrite.Type) *rewrite.Type {
	body.Field("Job").Type = jobspec.Job
	return body
}

// A request is a guarded request, decoded.
type request struct {
	route
	// body is nil on routes where nothing in it is judged. Only then is raw forwarded.
	body *rewrite.Value
	raw  []byte

	incoming *http.Request
	query    url.Values
	caller   *caller
	// forMachine is true if the caller gets JSON errors.
	forMachine bool
}

func (o *Orchestrator) decode(r *http.Request, route route, raw []byte) (*request, error) {
	decoded := &request{route: route, raw: raw, incoming: r, query: r.URL.Query(), forMachine: o.wantsJSON(r)}
	if t := bodyTypes[route.kind]; t != nil {
		var err error
		decoded.body, err = parseBody(raw, t)
		if fault, ok := errors.AsType[*rewrite.ParseError](err); ok {
			return nil, malformed(fault, r.Header)
		}
	}
	decoded.caller = &caller{orchestrator: o, ip: proxy.CallerIP(r), scope: decoded.scope()}
	return decoded, nil
}

func malformed(fault *rewrite.ParseError, header http.Header) *diag.Problem {
	problem := proxy.Malformed(fault)
	found := &problem.Errors[0]
	if fault.Path.HasPrefix(diag.Path{"Job"}) && (fault.Fault == rewrite.FaultType || fault.Fault == rewrite.FaultDuplicate) {
		found.Pointer, found.Field = fault.Path[1:], source.Field(nil, fault.Path[1:])
	}
	if header.Get("Content-Encoding") != "" {
		found.Hint = "send the body as it is: Nomad reads no Content-Encoding"
	}
	return problem
}

// A scope is which job a request is about, and whose authority it has.
type scope struct {
	id, namespace, token string
	// region is empty for that of the agent.
	region string
}

// scope follows Nomad's order of precedence, which differs from route to route.
func (r *request) scope() scope {
	s := scope{id: r.jobID, namespace: r.query.Get("namespace"), region: r.query.Get("region"), token: headerToken(r.incoming.Header)}
	job := r.body.Get("Job")
	inBody := func(key string) string { return r.body.Get(key).Text() }
	switch r.kind {
	case register, planJob:
		s.id = job.Get("ID").Text()
		s.namespace = cmp.Or(s.namespace, inBody("Namespace"), job.Get("Namespace").Text())
		s.token = cmp.Or(s.token, inBody("SecretID"))
		if s.region = cmp.Or(inBody("Region"), s.region, job.Get("Region").Text()); s.region == api.GlobalRegion {
			s.region = ""
		}
	case validate:
		s.id = job.Get("ID").Text()
		s.namespace = job.Get("Namespace").Text()
		s.region = cmp.Or(s.region, inBody("Region"))
	case revert, dispatch:
		s.namespace = cmp.Or(s.namespace, inBody("Namespace"))
		s.region = cmp.Or(s.region, inBody("Region"))
		s.token = cmp.Or(s.token, inBody("AuthToken"))
	default:
	}
	s.namespace = cmp.Or(s.namespace, api.DefaultNamespace)
	return s
}

const tokenHeader = "X-Nomad-Token"

func headerToken(header http.Header) string {
	if token := header.Get(tokenHeader); token != "" {
		return strings.TrimSpace(token)
	}
	if scheme, token, _ := strings.Cut(header.Get("Authorization"), " "); strings.EqualFold(scheme, "bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Forward implements [proxy.Admission].
func (r *request) Forward(out *http.Request) []byte {
	// Nomad must find the same namespace and token as the policies did, whatever
	// its Go version makes of an odd query, and whatever Connection lists as hop-by-hop.
	out.URL.RawQuery = r.query.Encode()
	for _, name := range []string{tokenHeader, "Authorization"} {
		if values := r.incoming.Header[name]; values != nil {
			out.Header[name] = values
		}
	}
	if r.body == nil {
		return r.raw
	}
	return r.body.AppendJSON(r.raw[:0]) // the document holds copies, so the buffer is free
}

// Describe implements [proxy.Admission].
func (r *request) Describe() (string, []zap.Field) {
	fields := []zap.Field{proxy.LogText("namespace", r.caller.namespace), proxy.LogText("job", r.caller.id)}
	if token := r.caller.self; token != nil && token.AccessorID != "" {
		fields = append(fields, zap.String("accessor_id", token.AccessorID))
	}
	return r.kind.operation(), fields
}

// shown returns problem, unless the caller is a person and Nomad's own text says as much.
func (r *request) shown(problem *diag.Problem) *diag.Problem {
	if r.forMachine || locates(problem.Errors) {
		return problem
	}
	return nil
}
