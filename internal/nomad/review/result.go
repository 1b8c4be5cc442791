package review

import (
	"context"
	"strconv"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/cluster"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/internal/verdict"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// A Result is the outcome of a review. It never changes.
type Result struct {
	// Verdict has its pointers, fields and lines in what the caller wrote.
	Verdict proxy.Verdict
	// Outcome is what the verdict was made from. Its pointers lead into the mutated job.
	Outcome *policy.Outcome
	// Job is the job to forward. It is nil if the request leads to none.
	Job *rewrite.Value
	// DryRunFailure is Nomad's reply if the dry run failed and an enforced policy reads input.warnings;
	// otherwise nil. The caller must refuse the job: the error may be transient, and the
	// real write could then succeed unchecked.
	DryRunFailure *cluster.Validation
	// StoredIndex, unless zero, is the JobModifyIndex that the stored job must still have for the verdict to hold.
	StoredIndex int64
	// IsHidden means that Job is a stored one which the caller may not read.
	IsHidden bool

	review  *review
	builder verdict.Builder
}

func (r *review) newResult(ctx context.Context, judged judgement) *Result {
	outcome := *judged.outcome
	result := &Result{
		Outcome: &outcome, DryRunFailure: judged.dryRunFailure, StoredIndex: judged.storedIndex, review: r,
		builder: verdict.Builder{Submitted: judged.job, Outcome: &outcome, Field: source.Field},
	}
	result.Job, outcome.Changes = r.preserved(ctx, judged)
	if r.File.Text != "" {
		result.builder.Locate = func(d *diag.Diagnostic) { r.positions().Place(d) }
	}
	isStored := r.Operation != Register && judged.job != nil
	result.IsHidden = isStored && r.hidesStoredJob(ctx)

	result.Verdict = result.builder.Verdict()
	r.redactAll(ctx, result.Verdict.Report, isStored)
	return result
}

// Mutated returns the job as the policies left it, or nil.
func (r *Result) Mutated() *rewrite.Value { return r.Outcome.Draft.Document() }

// Place turns findings about the mutated job into findings about what the caller wrote.
func (r *Result) Place(found []diag.Diagnostic) []diag.Diagnostic { return r.builder.Place(found) }

// VerdictWithChangeLines gives each change the line of what it replaces, or of the block that it adds to.
// That is not done by default, since parsing the job file costs more than judging it.
func (r *Result) VerdictWithChangeLines() proxy.Verdict {
	var insertions []diag.Path
	for _, change := range r.Outcome.Changes {
		if isInsertion(change) {
			insertions = append(insertions, change.Submitted)
		}
	}
	located := r.Verdict
	located.Notices = nil
	for _, d := range r.Verdict.Notices {
		if d.Severity == diag.Change && d.Pointer != nil {
			d.Source = r.locateChange(d.Pointer, insertions)
		}
		located.Add(d)
	}
	return located
}

func (r *Result) locateChange(written diag.Path, insertions []diag.Path) *diag.Source {
	// An injected item's index may be that of one of the author's, so it is the list's owner that is shown.
	for _, item := range insertions {
		if written.HasPrefix(item) {
			written = item[:len(item)-2]
		}
	}
	at := r.review.positions().Locate(written)
	if at != nil {
		at.Snippet = diag.Snippet{} // text folds changes into one paragraph
	}
	return at
}

// isInsertion reports whether a change puts a new item in a list.
func isInsertion(change rewrite.Change) bool {
	if change.Op == rewrite.OpRemove || change.Old != nil || len(change.Submitted) < 2 {
		return false
	}
	_, err := strconv.Atoi(change.Submitted[len(change.Submitted)-1])
	return err == nil
}
