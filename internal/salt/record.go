package salt

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/internal/salt/review"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// functionName admits no shell command, which is what fun holds under ssh's raw_shell.
var functionName = lazyregexp.New(`^\w{1,64}\.\w{1,64}$`)

// Describe implements [proxy.Admission]. The operation is apply if any call's is, or else plan if any call's is.
func (a *admission) Describe() (string, []zap.Field) {
	commands := a.request.Commands
	operation := lowstate.Other
	var clients, functions, targets, users []string
	for i, command := range commands {
		clients = append(clients, string(command.Client()))
		if target := command.Calls[0].Target().Expression; target.Kind() == rewrite.KindList {
			targets = append(targets, target.String())
		} else if target != nil {
			targets = append(targets, target.Text())
		}
		if user := a.userOf(i); user != nil {
			users = append(users, user.Name)
		}
		for _, call := range a.judgedCalls(i) {
			if this := call.Operation(); operation != lowstate.Apply && this != lowstate.Other {
				operation = this
			}
			if functionName().MatchString(call.Function()) {
				functions = append(functions, call.Function())
			}
		}
	}
	listed := func(key string, names []string) zap.Field {
		return proxy.LogText(key, strings.Join(slices.Compact(names), " "))
	}
	fields := []zap.Field{
		zap.Int("commands", len(commands)), listed("client", clients), listed("fun", functions), listed("tgt", targets),
	}
	if users != nil {
		fields = append(fields, listed("user", users))
	}
	if a.jobs != nil {
		fields = append(fields, listed("jid", a.jobs))
	}
	return string(operation), fields
}

// judgedCalls returns a command's calls with the policies' changes, if the request was admitted.
func (a *admission) judgedCalls(command int) []lowstate.Call {
	if a.result != nil && a.result.Commands != nil {
		return a.result.Commands[command].Calls
	}
	return a.request.Commands[command].Calls
}

// userOf returns who is behind a command, or nil if that is no more than a claim.
func (a *admission) userOf(command int) *review.User {
	if a.accepted {
		return a.session.As(command).AcceptedUser()
	}
	return a.session.As(command).KnownUser()
}

// evidenceTimeout bounds the check of the caller's credentials, for which the caller is waiting.
const evidenceTimeout = 3 * time.Second

// Evidence implements [proxy.Recordable].
func (a *admission) Evidence(ctx context.Context) proxy.Evidence {
	if len(a.request.Commands) == 0 {
		return review.Evidence(a.request, a.result)
	}
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	caller, isRejected := a.session.As(0), false
	if !caller.HasOneTimePassword() {
		problem, ok := errors.AsType[*diag.Problem](caller.Authenticate(ctx))
		isRejected = ok && problem.Status == http.StatusUnauthorized
	}

	result := *a.result
	result.Snapshots = slices.Clone(result.Snapshots)
	for i := range result.Snapshots {
		result.Snapshots[i].Caller = a.session.As(i).KnownUser()
	}
	evidence := review.Evidence(a.request, &result)
	if isRejected {
		evidence.Request, evidence.Facts = nil, nil
	} else if user := caller.KnownUser(); user != nil {
		evidence.CallerName = user.Name
	}
	return evidence
}
