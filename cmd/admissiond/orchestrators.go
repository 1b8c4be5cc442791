package main

import (
	"net/http"

	"github.com/admissiond/admissiond/internal/nomad"
	"github.com/admissiond/admissiond/internal/salt"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
)

// orchestratorFlag picks one of the orchestrators.
type orchestratorFlag struct {
	Orchestrator string `enum:"nomad,salt" default:"nomad" help:"What the policies are for: ${enum}."`
}

var orchestrators = map[string]struct {
	model   *policy.Model
	connect func(*serveCommand, http.RoundTripper) (proxy.Orchestrator, error)
}{
	"nomad": {nomad.Model, connectNomad},
	"salt":  {salt.Model, connectSalt},
}

func connectNomad(flags *serveCommand, upstream http.RoundTripper) (proxy.Orchestrator, error) {
	readToken, err := tokenReader(flags.UpstreamTokenFile)
	return &nomad.Orchestrator{Upstream: upstream, ReadToken: readToken, ErrorFormat: nomad.ErrorFormat(flags.ErrorFormat)}, err
}
