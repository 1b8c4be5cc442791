package offline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/cluster"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/internal/nomad/jobfile"
	"github.com/admissiond/admissiond/internal/nomad/preflight"
	"github.com/admissiond/admissiond/internal/nomad/review"
	"github.com/admissiond/admissiond/internal/nomad/routes"
	"github.com/admissiond/admissiond/internal/verdict"
	"github.com/admissiond/admissiond/policy"
)

// A Checker implements [check.Checker] for job files, folders of them and Terraform plans.
type Checker struct {
	Client
	Parser jobfile.Parser
}

// check returns what the proxy would say to `nomad job run` of a file. An error means that there is no verdict.
func (c *Checker) check(
	ctx context.Context, policies *policy.Set, file jobfile.File, parser jobfile.Parser,
) (diag.Report, error) {
	if c.Upstream != nil {
		parser.Remote = c.parseUpstream
	} else {
		parser.Validator = &jobfile.Validator{}
	}
	job, err := parser.Parse(ctx, file)
	if invalid, ok := errors.AsType[*jobfile.InvalidError](err); ok {
		return diag.Report{Errors: invalid.Found}, nil
	}
	if err != nil {
		return diag.Report{}, err
	}

	request := c.requestFor(file, job)
	var facts review.Facts = &cluster.WithoutNomad{}
	if c.Upstream != nil {
		facts = c.factsFor(policies, request.Namespace, request.Region, request.ID)
	}
	result, report, err := judge(ctx, policies, request, facts)
	if result == nil {
		return report, err
	}
	if report, err = withNomadsFindings(ctx, result, parser.Validator); err != nil {
		return report, err
	}
	report.Add(verdict.Skipped(result.Outcome.Unjudged, "it reads what only Nomad knows", "add --upstream")...)
	if c.Upstream != nil && (policies.Reads("identity", "ip") || policies.Reads("context", "clientIP")) {
		report.Add(verdict.NotJudged(
			"a policy may read the caller's address, which only the proxy knows: it was judged without one", ""))
	}
	return report, nil
}

// withNomadsFindings returns the verdict and what Nomad itself says: the CLI, or a server if that is nil.
func withNomadsFindings(ctx context.Context, result *review.Result, cli *jobfile.Validator) (diag.Report, error) {
	report := result.VerdictWithChangeLines().Report
	validation, err := result.Validate(ctx)
	if errors.Is(err, policy.ErrOffline) && cli != nil {
		validation, err = validateLocally(ctx, cli, result)
	}
	switch {
	case errors.Is(err, jobfile.ErrNoCLI):
		validation = &cluster.Validation{}
		report.Add(verdict.NotJudged("Nomad's own checks did not run", "put the nomad CLI on PATH, or add --upstream"))
	case err != nil:
		return report, withTokenAdvice(err, "read-job")
	case isOutage(validation):
		return report, fmt.Errorf("the upstream said %d %.200q", validation.FailureStatus, validation.Errors)
	}
	return result.WithNomadsFindings(ctx, report, validation), nil
}

// validateLocally keeps only the deprecations among the CLI's warnings. The others depend on the servers' settings.
func validateLocally(ctx context.Context, cli *jobfile.Validator, result *review.Result) (*cluster.Validation, error) {
	job := result.Mutated()
	if len(preflight.Fatal(job)) > 0 {
		return &cluster.Validation{}, nil
	}
	said, err := cli.Validate(ctx, job)
	validation := &cluster.Validation{Errors: said.Errors}
	for _, warning := range explain.Warnings(said.Warnings, job) {
		if warning.Deprecation {
			validation.Explained.Add(warning)
		}
	}
	return validation, err
}

// isOutage reports whether a dry run failed for a reason that is not the job's.
// Nomad refuses jobs with 400 and 500; any other status is a limit's or a load balancer's.
func isOutage(v *cluster.Validation) bool {
	switch v.FailureStatus {
	case 0:
		return false
	case http.StatusBadRequest, http.StatusInternalServerError:
		hasNoLeader := func(d diag.Diagnostic) bool { return d.Code == explain.NoLeader }
		return slices.ContainsFunc(v.Findings(nil).Errors, hasNoLeader)
	}
	return true
}

func (c *Checker) parseUpstream(ctx context.Context, request []byte) (status int, body []byte, err error) {
	session := c.session(cmp.Or(c.Namespace, api.DefaultNamespace), c.Region, "")
	reply, err := session.Call(ctx, routes.ParsePath, nil, request)
	switch {
	case err != nil:
		return 0, nil, err
	case reply.Status == http.StatusForbidden:
		return 0, nil, needsToken("parse-job")
	}
	return reply.Status, reply.Body, nil
}
