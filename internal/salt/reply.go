package salt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/locate"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// A body is one of salt-api's documents, in JSON or YAML.
type body interface {
	value() *rewrite.Value
	// edited returns the document with a report, and with full_return undone in the given items of `return`.
	edited(unwrap map[int]bool, report diag.Report) []byte
}

// readBody returns nil for anything but a JSON or YAML mapping.
func readBody(reply *proxy.Reply) body {
	switch mediaType, _, _ := strings.Cut(reply.ContentType, ";"); mediaType {
	case lowstate.JSON:
		if bytes.HasPrefix(reply.Body, []byte("{")) && bytes.HasSuffix(reply.Body, []byte("}")) {
			return jsonBody(reply.Body)
		}
	case lowstate.YAML:
		if root, err := pyyaml.Parse(reply.Body); err == nil && root != nil && root.Tag == "!!map" {
			return yamlBody{reply.Body, root}
		}
	}
	return nil
}

// Explain implements [proxy.Admission].
func (a *admission) Explain(ctx context.Context, reply *proxy.Reply) *diag.Problem {
	if reply.Status >= http.StatusBadRequest {
		return a.problem(ctx, reply)
	}
	body := readBody(reply)
	if body == nil {
		return nil
	}
	document := body.value()
	returns := document.Get("return")
	var findings []explain.Finding
	switch a.route {
	case readJob:
		findings = explain.Job(document.Get("info").Item(0))
	case readGrains:
		findings = explain.Grains(cmp.Or(strings.Trim(strings.TrimPrefix(a.request.URL.Path, "/minions"), "/"), "*"), returns)
	default:
		findings = explain.Returns(a.commands, returns)
	}

	report := a.verdict.Report
	if len(findings) > 0 {
		ctx, cancel := context.WithTimeout(ctx, a.orchestrator.LocateTimeout)
		defer cancel()
		locate.Findings(ctx, a.orchestrator.Locate, a.ask, findings)
		for _, found := range findings {
			if a.route == readJob || a.route == readGrains {
				found.Command = new(0) // salt-api makes up one command for these
			}
			report.Add(found.Diagnostic)
		}
	}
	unwrap := map[int]bool{}
	shares, _ := explain.Assign(a.commands, returns)
	for _, command := range a.wrapped {
		for _, item := range shares[command] {
			unwrap[item] = true
		}
	}
	reply.Body = body.edited(unwrap, report)
	return nil
}

func (a *admission) problem(ctx context.Context, failure *proxy.Reply) *diag.Problem {
	problem := a.orchestrator.Explain(a.request, failure)
	if failure.Status == http.StatusInternalServerError {
		ctx, cancel := context.WithTimeout(ctx, a.orchestrator.LocateTimeout)
		defer cancel()
		problem.Errors[0] = explain.Crash(a.commands, problem.Detail, func(command int) *rewrite.Value {
			return a.runners(ctx, command)
		}).Diagnostic
	}
	problem.Add(a.verdict.Notices...)
	return problem
}

// Render implements [proxy.Orchestrator].
func (o *Orchestrator) Render(r *http.Request, problem *diag.Problem) proxy.Reply {
	document := struct {
		*diag.Problem
		// Return is where clients of salt-api look for the text of its 500.
		Return string `json:"return,omitempty"`
	}{Problem: problem}
	if problem.Kind == diag.Upstream && problem.Status == http.StatusInternalServerError {
		document.Return = problem.Detail
	}
	encoded, _ := json.Marshal(document) // plain data, which cannot fail
	if wantsYAML(r) {
		return proxy.Reply{Status: problem.Status, ContentType: lowstate.YAML, Body: asYAML(encoded)}
	}
	return proxy.Reply{Status: problem.Status, ContentType: "application/problem+json", Body: encoded}
}

// wantsYAML follows CherryPy, in which YAML wins a tie.
func wantsYAML(r *http.Request) bool {
	var forYAML, forJSON float64
	for _, offer := range goautoneg.ParseAccept(strings.Join(r.Header["Accept"], ",")) {
		switch offer.Type + "/" + offer.SubType {
		case lowstate.YAML:
			forYAML = max(forYAML, offer.Q)
		case lowstate.JSON, "application/*", "*/*":
			forJSON = max(forJSON, offer.Q)
		}
	}
	return forYAML > 0 && forYAML >= forJSON
}
