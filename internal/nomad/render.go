package nomad

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/munnerz/goautoneg"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// ErrorFormat overrides what callers ask for. Any value but these two leaves it to them.
type ErrorFormat string

// The formats that can be forced.
const (
	AlwaysJSON ErrorFormat = "json"
	AlwaysText ErrorFormat = "text"
)

// wantsJSON reports whether the caller should get errors as JSON. The nomad CLI
// and the Go client send no Accept, and the web UI can only show text.
func (o *Orchestrator) wantsJSON(r *http.Request) bool {
	if o.ErrorFormat == AlwaysJSON || o.ErrorFormat == AlwaysText {
		return o.ErrorFormat == AlwaysJSON
	}
	accept := r.Header["Accept"]
	if accept == nil || fromUI(r) {
		return false
	}
	const unnamed = -1
	asJSON, asText, anything := float64(unnamed), 0.0, 0.0
	for _, offer := range goautoneg.ParseAccept(strings.ToLower(strings.Join(accept, ","))) {
		switch {
		case offer.SubType == "json" || offer.SubType == "problem+json":
			asJSON = max(asJSON, offer.Q)
		case offer.Type == "text":
			asText = max(asText, offer.Q)
		case offer.SubType == "*" && (offer.Type == "*" || offer.Type == "application"):
			anything = max(anything, offer.Q)
		}
	}
	if asJSON != unnamed {
		return asJSON > 0 && asJSON >= asText
	}
	return anything > asText && isJobRoute(r.URL.Path)
}

func fromUI(r *http.Request) bool {
	page, err := url.Parse(r.Referer())
	return err == nil && strings.HasPrefix(page.Path+"/", "/ui/")
}

// Render implements [proxy.Orchestrator].
func (o *Orchestrator) Render(r *http.Request, problem *diag.Problem) proxy.Reply {
	forMachine := o.wantsJSON(r)
	if classify(r).kind == validate && (failsValidation(problem.Kind, forMachine) || slices.ContainsFunc(problem.Errors, isFatalFault)) {
		return failedValidation(problem)
	}
	if forMachine {
		body, _ := json.Marshal(problem) // plain data, which cannot fail
		return proxy.Reply{Status: problem.Status, ContentType: "application/problem+json", Body: body}
	}
	var text string
	switch {
	case problem.Kind == diag.Upstream && !locates(problem.Errors):
		text = problem.Detail
	case fromUI(r):
		text = runningText(problem.Report)
	default:
		text = problem.Text(diag.Style{})
	}
	return proxy.Reply{Status: problem.Status, ContentType: "text/plain; charset=utf-8", Body: []byte(text)}
}

// failsValidation reports whether a problem must be told as a failed validation.
// On any status but 200, `nomad job validate` checks the job itself and reports success.
func failsValidation(kind diag.Kind, forMachine bool) bool {
	return kind == diag.Denied || (!forMachine && (kind == diag.PolicyFailure || kind == diag.Forbidden))
}

func failedValidation(problem *diag.Problem) proxy.Reply {
	reply := struct {
		DriverConfigValidated bool
		ValidationErrors      []string
		Error, Warnings       string
		diag.Report
	}{
		DriverConfigValidated: true, Report: problem.Report,
		Error: diag.Report{Errors: problem.Errors}.Text(diag.Style{}), Warnings: warningsText(problem.Notices),
	}
	for _, d := range problem.Errors {
		reply.ValidationErrors = append(reply.ValidationErrors, diag.Style{}.Clean(d.Detail))
	}
	body, _ := json.Marshal(reply) // plain data, which cannot fail
	return proxy.Reply{Status: http.StatusOK, ContentType: "application/json", Body: body}
}

func warningsText(notices []diag.Diagnostic) string {
	if len(notices) == 0 {
		return ""
	}
	return diag.Report{Notices: notices}.Text(diag.Style{Inert: true})
}

// editSuccess adds a report to Nomad's JSON reply. With nothing to report, the bytes stay as they are.
func editSuccess(reply *proxy.Reply, edit func(body *rewrite.Value) (*rewrite.Value, diag.Report)) {
	body, err := rewrite.ParseReply(reply.Body, nil)
	if err != nil || reply.Status != http.StatusOK || body.Kind() != rewrite.KindObject {
		return
	}
	body, report := edit(body)
	if report.Empty() {
		return
	}
	if len(report.Notices) > 0 {
		body = body.With("Warnings", rewrite.String(warningsText(report.Notices)))
	}
	isPretty := bytes.HasPrefix(reply.Body, []byte("{\n"))
	reply.Body = proxy.WithReport(body.AppendJSON(nil), report)
	if indented := new(bytes.Buffer); isPretty && json.Indent(indented, reply.Body, "", "    ") == nil {
		reply.Body = append(indented.Bytes(), '\n') // as Nomad answers ?pretty
	}
}

func upstreamProblem(failure *proxy.Reply) *diag.Problem {
	text := string(failure.Body)
	return diag.NewProblem(diag.Upstream, failure.Status, text, explain.Errors(text, nil)...)
}

func isText(reply *proxy.Reply) bool {
	return reply.ContentType == "" || strings.HasPrefix(reply.ContentType, "text/plain")
}

// locates reports whether the proxy can say more about some error than Nomad's text does.
func locates(errors []diag.Diagnostic) bool {
	return slices.ContainsFunc(errors, func(d diag.Diagnostic) bool { return d.Pointer != nil || d.Source != nil })
}
