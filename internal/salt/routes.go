package salt

import (
	"context"
	"net/http"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/rewrite"
)

type route int

const (
	passThrough route = iota
	// unknown is a POST to any other path. CherryPy walks Python attributes, so
	// that /run/GET/__self__ runs commands too, and no list of such paths is complete.
	unknown
	runInSession
	runWithCredentials
	runAsync
	generateKey
	readJob
	readGrains
	logIn
	logOut
	makeToken
)

// posts has the routes that take a POST, by their path below salt-api's root, without a slash at its end.
var posts = map[string]route{
	"": runInSession, "/index": runInSession, "/jobs": runInSession,
	"/run": runWithCredentials, "/minions": runAsync, "/keys": generateKey,
	"/login": logIn, "/logout": logOut, "/token": makeToken,
}

var (
	// A step that starts with punctuation could name a private attribute.
	hookPath   = lazyregexp.New(`^/hook(/[A-Za-z0-9][\w.:@-]*)*$`)
	jobPath    = lazyregexp.New(`^/jobs/[^/]+$`)
	grainsPath = lazyregexp.New(`^/minions(/[^/]*)?$`)
	// prefixPath is what the proxy accepts as a root_prefix. Its steps are too plain to reach any object but the root.
	prefixPath = lazyregexp.New(`^(/[A-Za-z0-9][\w.-]{0,63}){1,4}$`)
)

// routeOf returns the route of a request whose path starts with prefix.
func routeOf(r *http.Request, prefix string) route {
	switch path := strings.TrimSuffix(strings.TrimPrefix(r.URL.EscapedPath(), prefix), "/"); {
	case strings.EqualFold(r.Method, http.MethodPost):
		if known, ok := posts[path]; ok {
			return known
		}
		if !hookPath().MatchString(path) {
			return unknown
		}
	case r.Method != http.MethodGet:
	case jobPath().MatchString(path):
		return readJob
	case grainsPath().MatchString(path):
		return readGrains
	}
	return passThrough
}

// prefixOf returns salt-api's root_prefix if that is known and the request starts with it, and otherwise "".
func (o *Orchestrator) prefixOf(r *http.Request) string {
	if prefix := o.rootPrefix.Load(); prefix != nil && strings.HasPrefix(r.URL.EscapedPath()+"/", *prefix+"/") {
		return *prefix
	}
	return ""
}

// discoverPrefix asks salt-api whether a POST to an unknown path is a known route below its root_prefix.
func (o *Orchestrator) discoverPrefix(ctx context.Context, r *http.Request) {
	path := r.URL.EscapedPath() + "/"
	for end := 1; end < len(path); end++ {
		if path[end] != '/' {
			continue
		}
		prefix := path[:end]
		if !prefixPath().MatchString(prefix) {
			return
		}
		if routeOf(r, prefix) != unknown && o.API.HasRootAt(ctx, prefix) {
			o.rootPrefix.Store(&prefix)
			return
		}
	}
}

// force makes the choices that the route makes whatever a command says.
func (r route) force(command *rewrite.Value) *rewrite.Value {
	switch r {
	case runAsync:
		return command.With("client", rewrite.String(string(lowstate.LocalAsync)))
	case generateKey:
		if minion := command.Get("mid"); minion != nil {
			command = command.With("mid", nil).With("id_", minion)
		}
		return command.With("client", rewrite.String(string(lowstate.Wheel))).
			With("fun", rewrite.String("key.gen_accept"))
	default:
		return command
	}
}
