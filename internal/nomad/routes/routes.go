// Package routes is the one table of Nomad's HTTP API: which requests write, what each acts on,
// and where Nomad takes its token and namespace from.
package routes

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/admissiond/admissiond/rewrite"
)

// A Route is one row of the table.
type Route struct {
	Methods Methods
	// Pattern is a path in which one * stands for any text, slashes included.
	Pattern string
	Kind    Kind
	// Resource and Operation say what is written. They are empty for a request that changes nothing.
	Resource, Operation string
	Scope               ScopeRule
	// body is nil if nothing in the body matters.
	body bodyType
}

// A Kind says how the proxy treats a route.
type Kind uint8

// The kinds.
const (
	// Read requests change nothing that policies are about, whatever their method.
	Read Kind = iota
	// Submit requests carry a job: register, plan and validate.
	Submit
	// RunStored requests run a stored job, or another version or a copy of it.
	RunStored
	// Parse is the route that turns HCL into a job. Its errors get lines.
	Parse
	// Write is any other write.
	Write
	// Stream is a write whose body or session must not be buffered.
	Stream
)

// Methods is a set of HTTP methods.
type Methods uint8

// The sets.
const (
	Put Methods = 1 << iota // PUT or POST, which Nomad treats alike
	Delete
	Safe // GET and all others
	Any  = Put | Delete | Safe
)

func methodOf(r *http.Request) Methods {
	switch r.Method {
	case http.MethodPut, http.MethodPost:
		return Put
	case http.MethodDelete:
		return Delete
	}
	return Safe
}

// A Match is a request's route, and what the * stood for.
type Match struct {
	*Route
	Name string
	// Body is the type that Nomad reads the body into. It is nil if nothing in the body matters.
	Body *rewrite.Type
}

func newMatch(route *Route, name string) Match {
	m := Match{Route: route, Name: name}
	if route.body != nil {
		m.Body = route.body()
	}
	return m
}

var noRoute = &Route{}

// Find returns the first route that a request fits, or one of kind [Read].
//
// It reads the percent-decoded path, as the most lenient Nomad does.
// Where another version would answer 404 or a redirect, judging does no harm.
func Find(r *http.Request) Match {
	method := methodOf(r)
	for i := range table {
		if route := &table[i]; route.Methods&method != 0 {
			if name, fits := route.match(r.URL.Path); fits {
				return newMatch(route, name)
			}
		}
	}
	return Match{Route: noRoute}
}

func (r *Route) match(path string) (name string, fits bool) {
	prefix, suffix, hasName := strings.Cut(r.Pattern, "*")
	if !hasName {
		return "", path == r.Pattern
	}
	rest, hasPrefix := strings.CutPrefix(path, prefix)
	name, hasSuffix := strings.CutSuffix(rest, suffix)
	return name, hasPrefix && hasSuffix
}

// WritesToJob reports whether the route is a PUT or POST under /v1/job/.
func (r *Route) WritesToJob() bool {
	return r.Methods == Put && strings.HasPrefix(r.Pattern, jobPrefix)
}

// Suffix returns what follows the name in the path.
func (r *Route) Suffix() string {
	_, suffix, _ := strings.Cut(r.Pattern, "*")
	return suffix
}

// OrRegister returns a register in m's place if a Nomad too old to know m's suffix would
// take the body for one, of a job whose ID ends with the suffix. It decodes as leniently as Nomad.
func (m Match) OrRegister(body []byte) Match {
	if !m.WritesToJob() || (m.Kind != Write && m.Kind != Read && m.Pattern != DispatchPayload) {
		return m
	}
	var request struct{ Job struct{ ID string } }
	_ = json.NewDecoder(bytes.NewReader(body)).Decode(&request) // a payload need not be JSON
	if id := m.Name + m.Suffix(); request.Job.ID == id {
		return newMatch(&registerByID, id)
	}
	return m
}

// IsAboutJobs reports whether a path is one of the job routes, for any method.
func IsAboutJobs(path string) bool {
	return path == Jobs || path == Validate || strings.HasPrefix(path, jobPrefix) || strings.HasPrefix(path, Jobs+"/")
}
