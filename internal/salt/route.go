package salt

import (
	"net/http"
	"regexp"
	"strings"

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
)

var (
	posts = map[string]route{
		"/": runInSession, "/index": runInSession, "/jobs": runInSession,
		"/run": runWithCredentials, "/minions": runAsync, "/keys": generateKey,
		"/login": passThrough, "/logout": passThrough, "/token": passThrough,
	}
	// A step that starts with punctuation could name a private attribute.
	hookPath   = regexp.MustCompile(`^/hook(/[A-Za-z0-9][\w.:@-]*)*/?$`)
	jobPath    = regexp.MustCompile(`^/jobs/[^/]+/?$`)
	grainsPath = regexp.MustCompile(`^/minions(?:/([^/]*)/?)?$`)
)

func routeOf(r *http.Request) route {
	switch path := r.URL.EscapedPath(); {
	case strings.EqualFold(r.Method, http.MethodPost):
		if known, ok := posts[path]; ok {
			return known
		}
		if !hookPath.MatchString(path) {
			return unknown
		}
	case r.Method != http.MethodGet:
	case jobPath.MatchString(path):
		return readJob
	case grainsPath.MatchString(path):
		return readGrains
	}
	return passThrough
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
		return command.With("client", rewrite.String(string(lowstate.Wheel))).With("fun", rewrite.String("key.gen_accept"))
	default:
		return command
	}
}
