package proxy

import (
	"net/http"
	"slices"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	diag "github.com/admissiond/admissiond/errors"
)

// A decision gathers what became of one guarded request, for the log and the metrics.
type decision struct {
	id        string
	started   time.Time
	request   *http.Request
	operation string
	admission Admission // nil if the body was unreadable
	verdict   Verdict
	forwarded bool
	problem   *diag.Problem
	status    int
}

// outcome is the verdict in one word.
func (d *decision) outcome() string {
	if d.forwarded {
		return "allowed"
	}
	if d.problem != nil { // it is nil after a panic
		switch d.problem.Kind {
		case diag.Denied:
			return "denied"
		case diag.BadRequest, diag.TooLarge, diag.TooSlow:
			return "invalid"
		case diag.Overloaded:
			return "overloaded"
		case diag.Upstream:
			if blamesCaller(d.problem) {
				return "invalid"
			}
		default:
		}
	}
	return "failed"
}

// blamesCaller reports whether the upstream refused a look-up for the caller's token or for a fault
// in what it sent, which is no reason to alert an operator. Nomad gives most such faults a 500.
func blamesCaller(refusal *diag.Problem) bool {
	return refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusForbidden ||
		slices.ContainsFunc(refusal.Errors, func(d diag.Diagnostic) bool { return d.Pointer != nil })
}

func (d *decision) findings() []diag.Diagnostic {
	switch {
	case d.problem == nil:
		return d.verdict.All()
	case d.problem.Kind == diag.Denied:
		return d.problem.All()
	}
	return slices.Concat(d.problem.Errors, d.verdict.Notices)
}

func (p *Proxy) record(d *decision) {
	var described []zap.Field
	if d.admission != nil {
		d.operation, described = d.admission.Describe()
	}
	if d.operation == "" {
		return
	}
	took, outcome, findings := time.Since(d.started), d.outcome(), d.findings()
	p.metrics.decided(d.operation, outcome, took, findings, d.verdict)

	level := zap.InfoLevel
	if outcome == "failed" {
		level = zap.ErrorLevel
	}
	entry := p.config.Log.Check(level, "decision")
	if entry == nil {
		return
	}
	fields := append(make([]zap.Field, 0, 16),
		zap.String("request_id", d.id), zap.String("caller", CallerIP(d.request)), zap.String("operation", d.operation))
	if tls := d.request.TLS; tls != nil && len(tls.PeerCertificates) > 0 {
		fields = append(fields, zap.String("certificate", tls.PeerCertificates[0].Subject.CommonName))
	}
	fields = append(append(fields, described...),
		zap.String("verdict", outcome), zap.Strings("rules", policiesOf(findings, d.verdict.Waived)),
		zap.Int("status", d.status), zap.Duration("duration", took))
	if len(findings) > 0 {
		fields = append(fields, zap.Array("findings", loggedFindings(findings)))
	}
	if len(d.verdict.Waived) > 0 {
		fields = append(fields, zap.Array("waived", loggedFindings(d.verdict.Waived)))
	}
	if len(d.verdict.Exemptions) > 0 {
		fields = append(fields, zap.Reflect("exemptions", d.verdict.Exemptions))
	}
	entry.Write(fields...)
}

func policiesOf(lists ...[]diag.Diagnostic) []string {
	var ids []string
	for _, list := range lists {
		for _, d := range list {
			if d.Rule != nil && !slices.Contains(ids, d.Rule.ID) {
				ids = append(ids, d.Rule.ID)
			}
		}
	}
	return ids
}

// loggedFindings writes codes, rules and places. Details and hints quote values, which may be secrets.
type loggedFindings []diag.Diagnostic

const (
	maxLoggedFindings = 50
	maxLoggedText     = 256
)

func (list loggedFindings) MarshalLogArray(array zapcore.ArrayEncoder) error {
	for i := range list[:min(len(list), maxLoggedFindings)] {
		if err := array.AppendObject((*loggedFinding)(&list[i])); err != nil {
			return err
		}
	}
	return nil
}

type loggedFinding diag.Diagnostic

func (d *loggedFinding) MarshalLogObject(object zapcore.ObjectEncoder) error {
	object.AddString("severity", string(d.Severity))
	object.AddString("code", d.Code)
	if d.Pointer != nil {
		LogText("pointer", d.Pointer.String()).AddTo(object)
	}
	if d.Rule != nil {
		object.AddString("file", d.Rule.File)
		object.AddInt("line", d.Rule.Line)
	}
	return nil
}

// LogText is a log field for a name that the caller chose, and could make megabytes long
// or fill with what a terminal obeys: JSON escapes only the oldest control characters.
func LogText(key, text string) zap.Field {
	if len(text) > maxLoggedText {
		text = text[:maxLoggedText] + "..."
	}
	return zap.String(key, diag.Style{}.Clean(text))
}
