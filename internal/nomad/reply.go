package nomad

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/codes"
	"github.com/admissiond/admissiond/internal/nomad/routes"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// Render implements [proxy.Orchestrator].
func (o *Orchestrator) Render(r *http.Request, problem *diag.Problem) proxy.Reply {
	wantsJSON := o.wantsJSON(r)
	if routes.Find(r).Pattern == routes.Validate && failsValidation(problem, wantsJSON) {
		return o.failedValidation(problem)
	}
	if wantsJSON {
		body, _ := json.Marshal(o.JSONVersion.Problem(problem)) // plain data, which cannot fail
		return proxy.Reply{Status: problem.Status, ContentType: "application/problem+json", Body: body}
	}
	var text string
	switch {
	case problem.Kind == diag.Upstream && !locates(problem.Errors):
		text = withHints(problem.Detail, problem.Errors)
	case fromUI(r):
		text = webUIText(problem.Report)
	default:
		text = problem.Text(diag.Style{})
	}
	return proxy.Reply{Status: problem.Status, ContentType: "text/plain; charset=utf-8", Body: []byte(text)}
}

// failsValidation reports whether a problem must be told as a failed validation, with status 200.
// On any other status, `nomad job validate` checks the job itself, without the policies, and reports success.
func failsValidation(problem *diag.Problem, wantsJSON bool) bool {
	isFatal := func(d diag.Diagnostic) bool { return d.Code == codes.VolumeMountDestination }
	switch {
	case problem.Kind == diag.Denied, slices.ContainsFunc(problem.Errors, isFatal):
		return true
	case wantsJSON, problem.Kind == diag.BadRequest: // a program reads the status, and the CLI sends no bad request
		return false
	case problem.Kind == diag.Upstream:
		return isGatewayFailure(problem.Status)
	}
	return true
}

// isGatewayFailure reports whether a status comes from a limit or a load balancer, and says nothing about the job.
func isGatewayFailure(status int) bool {
	return status == http.StatusRequestEntityTooLarge || status == http.StatusTooManyRequests ||
		status > http.StatusNotImplemented
}

func (o *Orchestrator) failedValidation(problem *diag.Problem) proxy.Reply {
	reply := struct {
		DriverConfigValidated bool
		ValidationErrors      []string
		Error, Warnings       string
		diag.ReportJSON
	}{
		DriverConfigValidated: true, ReportJSON: o.JSONVersion.Report(problem.Report),
		Error: diag.Report{Errors: problem.Errors}.Text(diag.Style{}), Warnings: warningsText(problem.Notices),
	}
	for _, d := range problem.Errors {
		reply.ValidationErrors = append(reply.ValidationErrors, diag.Style{}.Clean(d.Detail))
	}
	if len(problem.Errors) == 0 { // a gateway's failure may have no body
		reply.Error = "the job was not validated: " + http.StatusText(problem.Status)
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
func (r *request) editSuccess(reply *proxy.Reply, edit func(body *rewrite.Value) (*rewrite.Value, diag.Report)) {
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
	reply.Body = r.orchestrator.JSONVersion.WithReport(body.AppendJSON(nil), report)
	var indented bytes.Buffer
	if isPretty && json.Indent(&indented, reply.Body, "", "    ") == nil {
		reply.Body = append(indented.Bytes(), '\n') // as Nomad answers ?pretty
	}
}

// isText reports whether a failure is a message. Nomad also labels as text the JSON of a variable's conflict.
func isText(failure *proxy.Reply) bool {
	isLabelledText := failure.ContentType == "" || strings.HasPrefix(failure.ContentType, "text/plain")
	isJSON := bytes.HasPrefix(failure.Body, []byte("{")) && json.Valid(failure.Body)
	return isLabelledText && !isJSON
}

// locates reports whether any error has a place.
func locates(errors []diag.Diagnostic) bool {
	return slices.ContainsFunc(errors, func(d diag.Diagnostic) bool { return d.Pointer != nil || d.Source != nil })
}

// withHints adds the errors' hints below Nomad's text, which clients search and so must stay as it is.
func withHints(text string, errors []diag.Diagnostic) string {
	hints := hintsOf(errors)
	if len(hints) == 0 {
		return text
	}
	return strings.TrimRight(text, "\n") + "\n\n" + strings.Join(hints, "\n")
}

func hintsOf(errors []diag.Diagnostic) (lines []string) {
	for _, d := range errors {
		// The CLI finds a stale index by a pattern that must match the whole text, and has advice of its own.
		if d.Hint != "" && !strings.HasPrefix(d.Code, "nomad.check_index.") {
			lines = append(lines, "hint: "+diag.Style{}.Clean(d.Hint))
		}
	}
	return slices.Compact(lines)
}
