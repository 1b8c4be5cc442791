package proxy

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	diag "github.com/admissiond/admissiond/errors"
)

// No label takes its value from a request: policies are the only open set, and the operator chooses those.
type metrics struct {
	decisions, findings, waived, exemptions, passes *prometheus.CounterVec
	durations                                       *prometheus.HistogramVec
	admitting, passing                              prometheus.Gauge
	upstreamErrors                                  prometheus.Counter
}

func newMetrics(registerer prometheus.Registerer) *metrics {
	with := promauto.With(registerer)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	return &metrics{
		decisions: counter("admissiond_decisions_total",
			"Guarded requests, by what became of them.", "operation", "verdict"),
		findings: counter("admissiond_policy_findings_total",
			"Findings that callers were told.", "policy", "severity"),
		waived: counter("admissiond_policy_waived_total",
			"Findings kept back by audit mode or an exemption.", "policy", "severity"),
		exemptions: counter("admissiond_policy_exemptions_total",
			"Requests that used an exemption, or would have if it had not expired.", "policy", "expired"),
		passes: counter("admissiond_passthrough_requests_total",
			"Requests passed through, by class of status.", "status"),
		durations: with.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "admissiond_decision_duration_seconds",
			Help:    "Time to answer a guarded request, the upstream's included.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 15),
		}, []string{"operation"}),
		admitting: gauge("admissiond_admissions_in_flight", "Guarded requests under way."),
		passing:   gauge("admissiond_passthrough_in_flight", "Reads, watches and streams under way."),
		upstreamErrors: with.NewCounter(prometheus.CounterOpts{
			Name: "admissiond_upstream_errors_total", Help: "Forwarded requests that got no reply.",
		}),
	}
}

func (m *metrics) passed(status int) {
	m.passes.WithLabelValues(strconv.Itoa(status/100) + "xx").Inc()
}

func (m *metrics) decided(d *Decision) {
	m.decisions.WithLabelValues(d.Operation, string(d.Verdict)).Inc()
	m.durations.WithLabelValues(d.Operation).Observe(d.Duration.Seconds())
	countByPolicy(m.findings, d.Findings)
	countByPolicy(m.waived, d.Waived)
	for _, e := range d.Exemptions {
		m.exemptions.WithLabelValues(e.Policy, strconv.FormatBool(e.Expired)).Inc()
	}
}

// countByPolicy looks a counter up once for each run of findings that it counts.
func countByPolicy(counters *prometheus.CounterVec, findings []diag.Diagnostic) {
	var counter prometheus.Counter
	var counted *diag.Diagnostic
	for i := range findings {
		d := &findings[i]
		if d.Rule == nil {
			continue
		}
		if counted == nil || d.Rule.ID != counted.Rule.ID || d.Severity != counted.Severity {
			counter, counted = counters.WithLabelValues(d.Rule.ID, string(d.Severity)), d
		}
		counter.Inc()
	}
}
