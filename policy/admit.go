package policy

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// A Subject is one document to be judged, and the way to all that policies may ask about it.
type Subject struct {
	Document *rewrite.Value
	// Frozen documents are judged as they are, without mutation.
	Frozen bool
	// Namespace and Name are what exemptions match.
	Namespace, Name string
	// WaiveWarnMode treats warn mode as audit mode, so that [Outcome.Waived] shows what it would refuse.
	WaiveWarnMode bool

	// Input returns a member of input, or nil if it is absent, given the document as patched so
	// far. It is only called for members that a policy reads, and again after each round of patches.
	Input InputFunc
	// NACPInput is Input for NACP's dialect.
	NACPInput InputFunc
	// Warnings returns the upstream's warnings about the final document.
	Warnings func(ctx context.Context, doc *rewrite.Value) ([]diag.Diagnostic, error)
}

// An InputFunc builds or fetches one member of input.
type InputFunc func(ctx context.Context, name string, doc *rewrite.Value) (*rewrite.Value, error)

// ErrOffline is what a [Subject] returns for an input that only a live upstream
// has. The rules that read it are skipped, and [Outcome.Unjudged] says so.
var ErrOffline = errors.New("this input needs an upstream")

// An Outcome is what the policies made of a subject. Its pointers lead into the draft.
type Outcome struct {
	Draft   rewrite.Draft
	Changes []rewrite.Change
	// Findings are the errors and warnings for the caller. An upgraded warning keeps its origin.
	Findings []diag.Diagnostic
	// Waived is what policies in audit mode, or under an exemption, would have said or done.
	Waived     []diag.Diagnostic
	Exemptions []Exemption
	// Unjudged has, for each policy that met [ErrOffline], the first rule that did.
	Unjudged []diag.Rule
	// WarningsEnforced is true if an enforced policy read input.warnings.
	WarningsEnforced bool
}

// Admit mutates the subject and judges the result. An error means that there is
// no verdict: it is a [*Failure], or what one of the subject's look-ups returned.
func (s *Set) Admit(ctx context.Context, subject *Subject) (*Outcome, error) {
	txn, err := s.store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer s.store.Abort(ctx, txn)
	e := &evaluation{
		Outcome: Outcome{Draft: rewrite.NewDraft(subject.Document, s.options.Model.Document)},
		set:     s, subject: subject, now: time.Now(), txn: txn, clock: startClock(ctx, s.options.Timeout),
		terms:   termMaker{fieldNames: s.fieldNames, made: map[demanded]*ast.Term{}},
		answers: map[*rule]answer{},
	}
	defer e.clock.release()

	enforced, advisory := e.byMode()
	if err := e.enforce(ctx, enforced); err != nil {
		return nil, err
	}
	if in := e.inputs[native]; in != nil {
		_, e.WarningsEnforced = in.members[warningsInput]
	}
	// Last, so that a slow one cannot use up the time of those that count.
	for _, p := range advisory {
		e.advise(ctx, p, enforced)
	}
	return new(e.Outcome), context.Cause(ctx)
}

func (e *evaluation) byMode() (enforced, advisory []*policy) {
	enforced = make([]*policy, 0, len(e.set.policies))
	for _, p := range e.set.policies {
		switch {
		case p.mode == disabled:
		case p.mode == enforce && !p.exempts(e.subject, e.now):
			enforced = append(enforced, p)
		default:
			advisory = append(advisory, p)
		}
	}
	return enforced, advisory
}

// patchesFirst reports whether p is one of NACP's mutators, which judge the
// document before their own patch and not after.
func (e *evaluation) patchesFirst(p *policy) bool {
	return p.dialect == nacp && len(p.rules[mutate]) > 0 && !e.subject.Frozen
}

func (e *evaluation) enforce(ctx context.Context, policies []*policy) error {
	for _, p := range policies {
		if e.patchesFirst(p) {
			if err := e.enforceNACPMutator(ctx, p); err != nil {
				return err
			}
		}
	}
	if err := e.mutate(ctx, policies); err != nil {
		return err
	}
	e.final, e.Changes = e.Draft.Document(), e.Draft.Changes()
	for _, p := range policies {
		if !e.patchesFirst(p) {
			found, err := e.judge(ctx, p)
			if err != nil {
				return err
			}
			e.report(p, found)
		}
	}
	for _, change := range e.Changes {
		i, _ := slices.BinarySearchFunc(e.set.policies, change.By.ID, compareID)
		e.noteExemption(e.set.policies[i], change.By)
	}
	return nil
}

func (e *evaluation) enforceNACPMutator(ctx context.Context, p *policy) error {
	found, err := e.judge(ctx, p)
	e.report(p, found)
	if err != nil || slices.ContainsFunc(found, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }) {
		return err
	}
	return e.patchNACP(ctx, p)
}

func (e *evaluation) judge(ctx context.Context, p *policy) (found []diag.Diagnostic, err error) {
	for v, severity := range [...]diag.Severity{deny: diag.Error, warn: diag.Warning} {
		err := e.each(ctx, p, verb(v), func(r *rule, result *rewrite.Value) error {
			findings, err := e.findingsOf(result, p.dialect, severity, r.at)
			found = append(found, findings...)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// each hands every result of one of p's rules to take, whose error is a failure of that rule.
func (e *evaluation) each(ctx context.Context, p *policy, v verb, take func(*rule, *rewrite.Value) error) error {
	for _, r := range p.rules[v] {
		results, err := e.ask(ctx, r)
		if errors.Is(err, ErrOffline) {
			if !slices.ContainsFunc(e.Unjudged, func(at diag.Rule) bool { return at.ID == p.id }) {
				e.Unjudged = append(e.Unjudged, r.at)
			}
		} else if err != nil {
			return err
		}
		for _, result := range results {
			if err := take(r, result); err != nil {
				return e.failure(r.at, err)
			}
		}
	}
	return nil
}

func (e *evaluation) report(p *policy, found []diag.Diagnostic) {
	if len(found) > 0 {
		e.Findings = append(e.Findings, found...)
		e.noteExemption(p, *found[0].Rule)
	}
}
