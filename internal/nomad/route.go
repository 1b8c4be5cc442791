package nomad

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
)

type kind uint8

const (
	passThrough kind = iota
	register
	planJob
	validate
	scale
	revert
	dispatch
	dispatchPayload
	periodicForce
	parseHCL
	otherWrite // under /v1/job/, and known to run nothing new
)

func (k kind) carriesJob() bool { return k == register || k == planJob || k == validate }

// operation names k in the log. It is empty for requests that need no decision.
func (k kind) operation() string {
	return [...]string{
		register: "register", planJob: "plan", validate: "validate", scale: "scale", revert: "revert",
		dispatch: "dispatch", dispatchPayload: "dispatch", periodicForce: "periodic_force", otherWrite: "",
	}[k]
}

const (
	jobsPath     = "/v1/jobs"
	jobPrefix    = "/v1/job/"
	validatePath = "/v1/validate/job"
	parsePath    = "/v1/jobs/parse"
)

// jobSuffixes are what Nomad looks for at the end of a path under /v1/job/.
// With none of them the rest is a job's ID, and a write registers it.
var jobSuffixes = []struct {
	suffix string
	kind   kind
}{
	{"/plan", planJob},
	{"/scale", scale},
	{"/revert", revert},
	{"/dispatch", dispatch},
	{"/dispatch/payload", dispatchPayload},
	{"/periodic/force", periodicForce},
	{"/evaluate", otherWrite},
	{"/stable", otherWrite},
	{"/tag", otherWrite},
	{"/action", otherWrite},
	{"/actions", otherWrite},
	{"/allocations", otherWrite},
	{"/evaluations", otherWrite},
	{"/summary", otherWrite},
	{"/versions", otherWrite},
	{"/deployments", otherWrite},
	{"/deployment", otherWrite},
	{"/services", otherWrite},
	{"/submission", otherWrite},
}

type route struct {
	kind kind
	// jobID and suffix make up the path under /v1/job/.
	jobID, suffix string
}

// classify reads the percent-decoded path, as the most lenient Nomad does.
// Where another version would answer 404 or a redirect, judging does no harm.
func classify(r *http.Request) route {
	if r.Method != http.MethodPut && r.Method != http.MethodPost {
		return route{}
	}
	switch r.URL.Path {
	case jobsPath:
		return route{kind: register}
	case validatePath:
		return route{kind: validate}
	case parsePath:
		return route{kind: parseHCL}
	}
	rest, ok := strings.CutPrefix(r.URL.Path, jobPrefix)
	if !ok {
		return route{}
	}
	for _, known := range jobSuffixes {
		if id, ok := strings.CutSuffix(rest, known.suffix); ok {
			return route{kind: known.kind, jobID: id, suffix: known.suffix}
		}
	}
	return route{kind: register, jobID: rest}
}

// mayRegister reports whether a Nomad too old to know the suffix would register
// the body, as a job whose ID ends with it. It decodes as leniently as Nomad.
func (r route) mayRegister(body []byte) bool {
	if r.kind != otherWrite && r.kind != dispatchPayload {
		return false
	}
	var request struct{ Job struct{ ID string } }
	_ = json.NewDecoder(bytes.NewReader(body)).Decode(&request) // a payload need not be JSON
	return request.Job.ID == r.jobID+r.suffix
}

func isJobRoute(path string) bool {
	return path == jobsPath || path == validatePath || strings.HasPrefix(path, jobPrefix) || strings.HasPrefix(path, jobsPath+"/")
}
