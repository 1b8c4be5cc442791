package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/bundle"
	"github.com/admissiond/admissiond/internal/gcpace"
	"github.com/admissiond/admissiond/policies"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
)

// policyFlags say where the policies come from.
type policyFlags struct {
	Policies location `placeholder:"DIR" help:"A folder, a .tar.gz bundle or its URL. Without it, the built-in library runs, and only warns."`
	evaluationFlags
	BundleVerificationKey   string        `placeholder:"FILE" help:"Public key (PEM) that bundles must be signed for."`
	BundleVerificationScope string        `placeholder:"SCOPE" help:"The scope claim that their signature must have."`
	BundleTokenFile         string        `placeholder:"FILE" help:"Bearer token for the bundle's URL."`
	BundlePollInterval      time.Duration `default:"30s" help:"Time between requests to the bundle's URL."`
	BundleCacheDir          string        `placeholder:"DIR" help:"Where the last good bundle is kept (serve: admissiond in the user's cache folder)."`
}

// start hands the first revision to use. The source is nil for the built-in library, which never changes.
func (f *policyFlags) start(ctx context.Context, orchestrator string, use func(bundle.Snapshot) error) (*bundle.Source, error) {
	if f.Policies == "" {
		if f.BundleVerificationKey != "" || f.BundleVerificationScope != "" || f.BundleTokenFile != "" {
			return nil, errors.New("a bundle's key or token is given, but no --policies: the built-in library would run, and only warn")
		}
		library, err := policies.Library(orchestrator)
		if err != nil {
			return nil, err
		}
		return nil, use(bundle.Snapshot{Files: library, Revision: "built-in"})
	}
	source, err := bundle.Open(bundle.Config{
		Location: string(f.Policies), PollInterval: f.BundlePollInterval, CacheDir: f.BundleCacheDir,
		VerificationKeyFile: f.BundleVerificationKey, VerificationScope: f.BundleVerificationScope,
		TokenFile: f.BundleTokenFile,
	})
	if err != nil {
		return nil, err
	}
	if err := source.Load(ctx, use); err != nil {
		return nil, fmt.Errorf("cannot load the policies from %s:\n%w", source, err)
	}
	return source, nil
}

// load returns the policies as they are now, for a command that ends. What Rego prints goes to standard error.
func (f *policyFlags) load(ctx context.Context, orchestrator string) (set *policy.Set, _ error) {
	options := f.options(orchestrators[orchestrator].model)
	options.Print = os.Stderr
	_, err := f.start(ctx, orchestrator, func(snapshot bundle.Snapshot) (err error) {
		options.Revision = snapshot.Revision
		set, err = policy.Load(snapshot.Files, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	printLoadWarnings(set)
	return set, nil
}

// folder returns the policies' folder, or "" if they are in none.
func (f *policyFlags) folder() string {
	if info, err := os.Stat(string(f.Policies)); err != nil || !info.IsDir() {
		return ""
	}
	return string(f.Policies)
}

// printLoadWarnings writes to standard error, so that a report on standard output stays fit for machines.
func printLoadWarnings(set *policy.Set) {
	for _, warning := range set.LoadWarnings() {
		fmt.Fprintln(os.Stderr, "admissiond: warning:", diag.Style{}.Clean(warning.String()))
	}
}

// A policyUser is an orchestrator that prepares for the policies in force.
type policyUser interface {
	UsePolicies(context.Context, *policy.Set)
}

// follow loads the policies and keeps them current until ctx ends.
func (f *policyFlags) follow(ctx context.Context, orchestrator string, config proxy.Config) (func() *policy.Set, error) {
	if cache, err := os.UserCacheDir(); err == nil && f.BundleCacheDir == "" {
		f.BundleCacheDir = filepath.Join(cache, "admissiond")
	}
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)

	live := newLivePolicies(f.options(orchestrators[orchestrator].model), config.Log, config.Metrics)
	if user, ok := config.Orchestrator.(policyUser); ok {
		live.loaded = func(set *policy.Set) { user.UsePolicies(ctx, set) }
	}
	source, err := f.start(ctx, orchestrator, live.use)
	if source != nil {
		go source.Watch(ctx, hangUps, live.use, func(err error) { live.failed(source, err) })
	}
	return live.current.Load, err
}

// livePolicies holds the revision in force, and says when that changes or fails to.
type livePolicies struct {
	options policy.Options
	current atomic.Pointer[policy.Set]
	log     *zap.Logger
	// loaded is called with each revision, before it is in force. It may be nil.
	loaded func(*policy.Set)

	revision *prometheus.GaugeVec
	reloads  *prometheus.CounterVec
	healthy  prometheus.Gauge
	warnings prometheus.Gauge
}

func newLivePolicies(options policy.Options, log *zap.Logger, registry prometheus.Registerer) *livePolicies {
	with := promauto.With(registry)
	live := &livePolicies{
		options: options, log: log,
		revision: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "admissiond_policy_revision_info", Help: "1 for the revision of the policies that is in force.",
		}, []string{"revision"}),
		reloads: with.NewCounterVec(prometheus.CounterOpts{
			Name: "admissiond_policy_reloads_total", Help: "Attempts to load the policies.",
		}, []string{"result"}),
		healthy: with.NewGauge(prometheus.GaugeOpts{
			Name: "admissiond_policy_last_reload_successful", Help: "0 while an older revision stands in for one that failed to load.",
		}),
		warnings: with.NewGauge(prometheus.GaugeOpts{
			Name: "admissiond_policy_load_warnings", Help: "Likely mistakes in the revision that is in force.",
		}),
	}
	live.reloads.WithLabelValues("failure")
	return live
}

func (l *livePolicies) use(snapshot bundle.Snapshot) error {
	options := l.options
	options.Revision = snapshot.Revision
	var set *policy.Set
	var err error
	gcpace.Sparingly(func() { set, err = policy.Load(snapshot.Files, options) })
	if err != nil {
		return err
	}
	if l.loaded != nil {
		l.loaded(set)
	}
	l.current.Store(set)
	l.revision.Reset()
	l.revision.WithLabelValues(snapshot.Revision).Set(1)
	l.reloads.WithLabelValues("success").Inc()
	l.healthy.Set(1)
	l.log.Info("policies loaded", zap.String("revision", snapshot.Revision), zap.Any("policies", set.Modes()))
	warnings := set.LoadWarnings()
	l.warnings.Set(float64(len(warnings)))
	for _, warning := range warnings {
		l.log.Warn("likely mistake in the policies", zap.String("revision", snapshot.Revision),
			zap.String("file", warning.File), zap.Int("line", warning.Line), zap.String("warning", warning.Text))
	}
	return nil
}

func (l *livePolicies) failed(source *bundle.Source, err error) {
	l.reloads.WithLabelValues("failure").Inc()
	l.healthy.Set(0)
	l.log.Error("policy reload failed; the last good revision stays in force", zap.Stringer("from", source), zap.Error(err))
}
