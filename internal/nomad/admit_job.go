package nomad

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"go.uber.org/zap"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/codes"
	"github.com/admissiond/admissiond/internal/nomad/cluster"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/internal/nomad/plan"
	"github.com/admissiond/admissiond/internal/nomad/review"
	"github.com/admissiond/admissiond/internal/nomad/routes"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// A jobAdmission is a request that carries a job: register, plan or validate.
type jobAdmission struct {
	*request
	// result and verdict are set by Judge.
	result  *review.Result
	verdict proxy.Verdict
	// wasRefused is true if Nomad refused the request.
	wasRefused bool
}

func newJobAdmission(r *request) (proxy.Admission, error) {
	job := r.body.Get("Job")
	if job.IsNull() {
		return nil, diag.Refusal(diag.BadRequest, http.StatusBadRequest, codes.JobMissing,
			"Job must be specified", `wrap the job: {"Job": {...}}`)
	}
	// The limit is the one on values, as if the job were sent with every field spelled out, as the CLI sends it.
	if jobspec.HasMoreFields(job, r.raw, rewrite.MaxValues) {
		return nil, diag.Refusal(diag.TooLarge, http.StatusRequestEntityTooLarge, codes.TooManyBlocks,
			fmt.Sprintf("the job has too many blocks: together they have more than %d fields, set or not", rewrite.MaxValues),
			"split it into several jobs")
	}
	return &jobAdmission{request: r}, nil
}

func (a *jobAdmission) isRegister() bool { return a.route.Operation == "register" }

func (a *jobAdmission) toReview() review.Request {
	request := a.reviewRequest(review.Register)
	request.Job, request.Preflight = a.body.Get("Job"), a.orchestrator.Preflight
	if a.route.Pattern == routes.Validate && request.Region == "" {
		request.Region = request.Job.Get("Region").Text() // as the run will have it
	}
	request.Override = a.route.Pattern != routes.Validate && a.body.Get("PolicyOverride").Bool()
	if a.isRegister() {
		request.KeepCounts = a.body.Get("PreserveCounts").Bool()
		request.KeepResources = a.body.Get("PreserveResources").Bool()
		file := a.body.Get("Submission")
		request.File = review.File{Text: file.Get("Source").Text(), Format: file.Get("Format").Text()}
		request.ReadFile = a.readFile
	}
	return request
}

func (a *jobAdmission) readFile(text, format string, job *rewrite.Value) (positions *source.Map) {
	a.orchestrator.sources.with(a.incoming.Context(), text, func() { positions = source.Parse(text, format, job) })
	return positions
}

// Judge implements [proxy.Admission].
func (a *jobAdmission) Judge(ctx context.Context, policies *policy.Set) (_ proxy.Verdict, err error) {
	if routes.Find(a.incoming).Pattern == routes.DispatchPayload && policies.Reads("operation") {
		return a.verdict, diag.Refusal(diag.BadRequest, http.StatusBadRequest, codes.AmbiguousRoute,
			"this is a dispatch or a register, depending on Nomad's version", "register the job at "+routes.Jobs)
	}
	a.reviewed = a.toReview()
	if a.result, err = a.judge(ctx, policies); err != nil {
		return a.verdict, err
	}
	a.verdict = a.result.Verdict
	if a.wantsJSON {
		a.verdict = a.result.VerdictWithChangeLines()
	}
	if len(a.verdict.Errors) > 0 {
		return a.verdict, refusal(a.withDryRun(ctx))
	}
	if failure := a.result.DryRunFailure; failure != nil {
		return a.verdict, a.problem(ctx, failure)
	}
	if len(a.result.Outcome.Overridden) > 0 {
		ctx, cancel := context.WithTimeout(ctx, nameTimeout)
		defer cancel()
		_, _ = a.session.Token(ctx) // for the log; a name that cannot be had stops no write
	}
	return a.verdict, nil
}

// Describe implements [proxy.Admission]. An override only counts once Nomad has checked the caller's right to it.
func (a *jobAdmission) Describe() (string, []zap.Field) {
	operation, fields := a.request.Describe()
	if a.wasForwarded && !a.wasRefused && len(a.result.Outcome.Overridden) > 0 {
		fields = append(fields, zap.Strings("overridden", a.result.Outcome.Overridden))
		if token := a.session.Snapshot().CallerToken; token != nil {
			fields = append(fields, proxy.LogText("overridden_by", cmp.Or(token.Name, token.AccessorID, a.session.CallerIP)))
		}
	}
	return operation, fields
}

// withDryRun adds Nomad's own findings to a denial, so that one round trip shows all there is to fix.
func (a *jobAdmission) withDryRun(ctx context.Context) diag.Report {
	const timeout = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	validation, err := a.result.Validate(ctx)
	if err != nil { // the denial stands without them
		validation = &cluster.Validation{}
	}
	return a.result.WithNomadsFindings(ctx, a.verdict.Report, validation)
}

// Forward implements [proxy.Admission].
func (a *jobAdmission) Forward(out *http.Request) []byte {
	body := a.body.With("Job", a.result.Job)
	// If the caller set the guard, keep it: it equals the judged index, or Nomad rejects the request.
	if index := a.result.StoredIndex; index != 0 && a.isRegister() && !body.Get("EnforceIndex").Bool() {
		body = body.With("EnforceIndex", rewrite.Bool(true)).With("JobModifyIndex", rewrite.Int(index))
	}
	return a.forward(out, body)
}

// Explain implements [proxy.Admission].
func (a *jobAdmission) Explain(ctx context.Context, reply *proxy.Reply) *diag.Problem {
	if reply.Status >= http.StatusBadRequest {
		a.wasRefused = true
		return a.problemOrOriginal(a.problem(ctx, failureOf(reply)))
	}
	a.editSuccess(reply, func(body *rewrite.Value) (*rewrite.Value, diag.Report) {
		said := &cluster.Validation{Errors: body.Get("Error").Text(), Warnings: body.Get("Warnings").Text()}
		report := a.result.WithNomadsFindings(ctx, a.verdict.Report, said)
		report.Add(a.result.FailedPlacements(body.Get("FailedTGAllocs"))...)
		if !a.wantsJSON && locates(report.Errors) {
			body = body.With("Error", rewrite.String(diag.Report{Errors: report.Errors}.Text(diag.Style{})))
		}
		if changes := a.result.Outcome.Changes; len(changes) > 0 && !body.Get("Diff").IsNull() {
			body = body.With("Diff", plan.Annotate(body.Get("Diff"), a.result.Mutated(), changes))
		}
		return body, report
	})
	return nil
}

func (a *jobAdmission) problem(ctx context.Context, failure *cluster.Validation) *diag.Problem {
	report := a.result.WithNomadsFindings(ctx, a.verdict.Report, failure)
	if failure.FailureStatus == http.StatusForbidden && a.isRegister() && len(report.Errors) == 1 {
		if hint := explain.RightsNeeded(a.result.Mutated(), a.body.Get("PolicyOverride").Bool()); hint != "" {
			report.Errors[0].Hint = hint
		}
	}
	return diag.NewProblem(diag.Upstream, failure.FailureStatus, failure.Errors, report.All()...)
}

func failureOf(reply *proxy.Reply) *cluster.Validation {
	return &cluster.Validation{FailureStatus: reply.Status, Errors: string(reply.Body)}
}
