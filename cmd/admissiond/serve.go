package main

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"runtime"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/admissiond/admissiond/internal/certs"
	"github.com/admissiond/admissiond/internal/upstream"
	"github.com/admissiond/admissiond/proxy"
)

type serveCommand struct {
	orchestratorFlag
	jsonVersionFlag
	preflightFlag
	Listen       string        `default:"127.0.0.1:4656" placeholder:"ADDRESS" help:"Where callers reach the proxy (${default})."`
	AdminListen  string        `default:"127.0.0.1:4657" placeholder:"ADDRESS" help:"Where /healthz, /readyz and /metrics are (${default})."`
	Pprof        bool          `help:"Serve Go's profiles at /debug/pprof/ on the admin port."`
	ErrorFormat  string        `enum:"auto,json,text" default:"auto" help:"Form of Nomad's errors: ${enum}."`
	LogLevel     zapcore.Level `default:"info" help:"debug, info, warn or error."`
	OTLPEndpoint string        `name:"otlp-endpoint" placeholder:"URL" help:"Send traces to this OpenTelemetry collector, over OTLP/HTTP."`

	Upstream          []string         `group:"Upstream" default:"http://127.0.0.1:4646" placeholder:"URL" help:"The orchestrator (${default}). Repeat it for failover."`
	UpstreamTokenFile string           `group:"Upstream" placeholder:"FILE" help:"A token that may read jobs, for callers whose own may not."`
	UpstreamTLS       upstreamTLSFlags `group:"Upstream" embed:""`

	policyFlags    `group:"Policies"`
	recordingFlags `group:"History"`
	clusterFlags   `group:"Cluster"`
	saltFlags      `group:"Salt"`

	TLSCert        string    `group:"Callers" placeholder:"FILE" help:"Serve TLS with this certificate."`
	TLSKey         string    `group:"Callers" placeholder:"FILE" help:"Its key."`
	TLSClientCA    string    `group:"Callers" name:"tls-client-ca" placeholder:"FILE" help:"Require a client certificate from these authorities."`
	TrustedProxies []network `group:"Callers" placeholder:"CIDR" help:"Believe X-Forwarded-For from these addresses."`

	MaxBody         byteSize      `group:"Limits" default:"16MiB" help:"Largest body of a guarded request."`
	MaxAdmissions   int           `group:"Limits" default:"256" help:"Guarded requests at once."`
	BodyTimeout     time.Duration `group:"Limits" default:"30s" help:"Time that a caller has to send a guarded body."`
	MaxReply        byteSize      `group:"Limits" default:"16MiB" help:"Largest reply that is explained. A larger one is passed on as it is."`
	MaxConnections  int           `group:"Limits" placeholder:"N" help:"Callers' connections at once; more wait. Without it there is no limit."`
	ShutdownTimeout time.Duration `group:"Limits" placeholder:"DURATION" help:"Time that admissions under way get after SIGTERM (Nomad: 25s, Salt: 10m)."`
}

func (c *serveCommand) Validate() error {
	if c.MaxAdmissions <= 0 || c.BodyTimeout <= 0 {
		return errors.New("--max-admissions and --body-timeout must be above zero")
	}
	if c.MaxConnections < 0 || c.ShutdownTimeout < 0 {
		return errors.New("--max-connections and --shutdown-timeout cannot be negative")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error {
	if !c.Pprof {
		runtime.MemProfileRate = 0 // nobody could read the samples
	}
	registry := newRegistry()
	log, closeLog := newLogger(c.LogLevel, registry)
	defer closeLog()
	defer zap.ReplaceGlobals(log)()

	tlsConfig, err := certs.Server(c.TLSCert, c.TLSKey, c.TLSClientCA, log)
	if err != nil {
		return err
	}
	history, stopRecording, err := c.startRecording(ctx, c.Orchestrator, log, registry)
	if err != nil {
		return err
	}
	defer stopRecording()
	config := proxy.Config{Log: log, Metrics: registry, History: history}
	upstreamConfig := c.UpstreamTLS.config(c.Upstream)
	upstreamConfig.Log = log
	if config.Upstream, err = upstream.New(upstreamConfig); err != nil {
		return err
	}
	stopTracing, err := c.startTracing(ctx, &config)
	if err != nil {
		return err
	}
	defer stopTracing()
	handler, err := c.newProxy(ctx, config)
	if ctx.Err() != nil {
		log.Info("shutting down")
		return nil // to be stopped while waiting for the policies is no failure
	}
	if err != nil {
		return err
	}
	return serveUntilDone(ctx, log,
		listener{address: c.Listen, handler: c.wrap(handler), tls: tlsConfig, maxConnections: c.MaxConnections},
		listener{address: c.AdminListen, handler: c.adminHandler(ctx, registry)},
		shutdown{timeout: cmp.Or(c.ShutdownTimeout, shutdownTimeouts[c.Orchestrator]), closeStreams: handler.CloseStreams})
}

// newProxy completes config from the flags.
func (c *serveCommand) newProxy(ctx context.Context, config proxy.Config) (*proxy.Proxy, error) {
	config.MaxBody, config.MaxReply = int64(c.MaxBody), int64(c.MaxReply)
	config.MaxAdmissions, config.BodyTimeout = c.MaxAdmissions, c.BodyTimeout
	config.HistoryRequired = c.HistoryRequired
	for _, trusted := range c.TrustedProxies {
		config.TrustedProxies = append(config.TrustedProxies, netip.Prefix(trusted))
	}
	var err error
	if config.Orchestrator, err = orchestrators[c.Orchestrator].connect(c, config); err != nil {
		return nil, err
	}
	if config.Policies, err = c.follow(ctx, c.Orchestrator, config); err != nil {
		return nil, err
	}
	return proxy.New(config), nil
}
