package main

import (
	"errors"
	"net/http"
	"time"

	"github.com/admissiond/admissiond/internal/salt"
	"github.com/admissiond/admissiond/internal/salt/locate"
	"github.com/admissiond/admissiond/proxy"
)

// saltFlags apply with --orchestrator salt.
type saltFlags struct {
	SaltLocate        locate.Mode   `enum:"off,read,render" default:"read" help:"How to find the file and line of a failure: off, read the sources (default), or also render them, which reruns their Jinja."`
	SaltLocateTimeout time.Duration `default:"10s" help:"Time that this may add to one reply."`
}

func connectSalt(flags *serveCommand, upstream http.RoundTripper) (proxy.Orchestrator, error) {
	if flags.SaltLocateTimeout <= 0 {
		return nil, errors.New("--salt-locate-timeout must be above zero; --salt-locate off asks nothing")
	}
	return &salt.Orchestrator{
		Upstream: upstream, Locate: flags.SaltLocate, LocateTimeout: flags.SaltLocateTimeout, PolicyTimeout: flags.PolicyTimeout,
	}, nil
}
