package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// maxRounds is far more than injections that build on each other need.
const maxRounds = 8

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
		e.advise(ctx, p)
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
	e.Changes = e.Draft.Changes()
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
	return e.patchNACP(ctx, p, &e.Draft)
}

// mutate applies the native policies' patches until they ask for nothing new.
func (e *evaluation) mutate(ctx context.Context, policies []*policy) error {
	var before []diag.Rule
	for round := 0; ; round++ {
		changedBy, err := e.round(ctx, policies, &e.Draft)
		if err != nil || len(changedBy) == 0 {
			return err
		}
		if round == maxRounds {
			return e.failure(changedBy[0], fmt.Errorf(
				"the document is still changing after %d rounds, lately by %s", maxRounds, namesOf(slices.Concat(before, changedBy))))
		}
		before = changedBy
	}
}

func namesOf(rules []diag.Rule) string {
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.ID
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}

func (e *evaluation) round(ctx context.Context, policies []*policy, draft *rewrite.Draft) ([]diag.Rule, error) {
	var patches []rewrite.Patch
	for _, p := range policies {
		if p.dialect != native || e.subject.Frozen {
			continue
		}
		err := e.each(ctx, p, mutate, func(r *rule, result *rewrite.Value) error {
			patch, err := patchOf(result, r.at)
			patches = append(patches, patch)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(patches) == 0 {
		return nil, nil
	}
	changedBy, err := draft.Round(e.clock.ctx, patches)
	if err != nil {
		return nil, e.failure(patches[0].By, err)
	}
	return changedBy, nil
}

func (e *evaluation) patchNACP(ctx context.Context, p *policy, draft *rewrite.Draft) error {
	var operations []*rewrite.Value
	err := e.each(ctx, p, mutate, func(_ *rule, operation *rewrite.Value) error {
		operations = append(operations, operation)
		return nil
	})
	if err != nil || len(operations) == 0 {
		return err
	}
	at := p.rules[mutate][0].at
	if err := draft.JSONPatch(e.clock.ctx, e.set.options.Model.NACPDocument(draft.Document()), operations, at); err != nil {
		return e.failure(at, err)
	}
	return nil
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
