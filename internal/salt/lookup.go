package salt

import (
	"bytes"
	"context"
	"net/http"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/locate"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// ask implements [locate.Ask]. A finding without a minion is an orchestration's, which the master rendered.
func (a *admission) ask(ctx context.Context, about *explain.Finding, function string, kwargs *rewrite.Value) (*rewrite.Value, string) {
	if runner, isRunner := strings.CutPrefix(function, explain.RunnerPrefix); isRunner {
		return a.lookUp(ctx, about.Command, lowCommand(lowstate.Runner, runner).With("kwarg", kwargs)), ""
	}
	if about.Minion == "" {
		return a.lookUp(ctx, about.Command, lowCommand(lowstate.Runner, "salt.cmd").
			With("arg", rewrite.List(rewrite.String(function))).With("kwarg", kwargs)), ""
	}
	command := lowCommand(lowstate.Local, function).With("kwarg", kwargs).With("full_return", rewrite.Bool(true)).
		With("tgt", rewrite.List(rewrite.String(about.Minion))).With("tgt_type", rewrite.String("list"))
	result := a.lookUp(ctx, about.Command, command).Get(about.Minion)
	if result.Get("retcode").Text() != "0" {
		return nil, result.Get("ret").Text()
	}
	return result.Get("ret"), ""
}

// runners returns the help of each of the master's runner functions, by name.
func (a *admission) runners(ctx context.Context, command int) *rewrite.Value {
	if a.orchestrator.Locate == locate.Off {
		return nil
	}
	return a.lookUp(ctx, &command, lowCommand(lowstate.Runner, "doc.runner"))
}

func lowCommand(client lowstate.Client, function string) *rewrite.Value {
	return rewrite.Object().With("client", rewrite.String(string(client))).With("fun", rewrite.String(function))
}

// lookUp runs a command as the caller of another did: in their session, or with
// that one's credentials. It returns its item of `return`, or nil.
func (a *admission) lookUp(ctx context.Context, as *int, command *rewrite.Value) *rewrite.Value {
	path := "/"
	if a.route == runWithCredentials {
		if as == nil {
			return nil
		}
		path = "/run"
		for key, value := range a.commands[*as].Credentials.Members() {
			command = command.With(key, value)
		}
	}
	reply, err := a.post(ctx, path, command)
	if err == nil && reply.Status == http.StatusInternalServerError {
		reply, err = a.post(ctx, path, command) // salt-api now and then fails one of several requests that arrive together
	}
	if err != nil || reply.Status != http.StatusOK {
		return nil
	}
	return jsonBody(reply.Body).value().Get("return").Item(0)
}

func (a *admission) post(ctx context.Context, path string, command *rewrite.Value) (*proxy.Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(command.AppendJSON(nil)))
	if err != nil {
		return nil, err
	}
	request.Header = a.header.Clone()
	request.Header.Set("Content-Type", lowstate.JSON)
	request.Header.Set("Accept", lowstate.JSON)
	return proxy.LookUp(a.orchestrator.Upstream, request)
}
