package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/codes"
	"github.com/admissiond/admissiond/rewrite"
)

// ratchet sets apart the errors of p that the stored document has too, at the same place and with the same value.
func (e *evaluation) ratchet(ctx context.Context, p *policy, found []diag.Diagnostic) (opinion, error) {
	o := opinion{policy: p, found: found}
	if e.subject.Stored == nil || !slices.ContainsFunc(found, e.mayTolerate(p)) {
		return o, nil
	}
	known, err := e.storedFaults(ctx, p)
	if errors.Is(err, ErrOffline) {
		return e.ratchetOffline(p, found), nil
	}
	if err != nil || len(known) == 0 {
		return o, err
	}
	doc, err := e.documentInput(ctx)
	if err != nil {
		return o, err
	}

	o.found = nil
	for _, d := range found {
		if e.mayTolerate(p)(d) && known.take(e.faultOf(d, doc)) {
			o.tolerated = append(o.tolerated, d)
		} else {
			o.found = append(o.found, d)
		}
	}
	return o, nil
}

// mayTolerate returns a test for the errors of p that are about one place in the document, and about nothing else.
func (e *evaluation) mayTolerate(p *policy) func(diag.Diagnostic) bool {
	return func(d diag.Diagnostic) bool {
		return d.IsError() && d.Pointer != nil && p.findRule(func(r *rule) bool {
			return r.at == *d.Rule && !e.dependsOnDocumentAlone(r)
		}) == nil
	}
}

func (e *evaluation) dependsOnDocumentAlone(r *rule) bool {
	return !r.usesClock && !r.readsAnyOf(e.set.options.Model.RequestInputs)
}

// ratchetOffline lowers the errors that the stored document might excuse, and says that it was not there to ask.
func (e *evaluation) ratchetOffline(p *policy, found []diag.Diagnostic) opinion {
	var first *diag.Rule
	for i, d := range found {
		if e.mayTolerate(p)(d) {
			found[i] = e.admission.asWarning(d, p, "refused unless the stored job has this too")
			if first == nil {
				first = d.Rule
			}
		}
	}
	return opinion{policy: p, found: append(found, diag.Diagnostic{
		Severity: diag.Warning, Origin: diag.FromProxy, Code: codes.NotJudged, Rule: first,
		Detail: fmt.Sprintf("policy %s is in ratchet mode, and the stored job is not at hand to compare with", p.id),
		Hint:   "give --upstream to see which of its findings are new",
	})}
}

// storedFaults returns the errors that p finds in the stored document, if there is one.
func (e *evaluation) storedFaults(ctx context.Context, p *policy) (faults, error) {
	if e.stored == nil {
		var subject *Subject
		err := e.clock.lookUp(func() (err error) {
			subject, err = e.subject.Stored(ctx)
			return err
		})
		if err != nil || subject == nil {
			return nil, err
		}
		draft := rewrite.NewDraft(subject.Document, e.set.options.Model.Document)
		e.stored = newEvaluation(e.admission, subject, draft, e.clock)
	}
	doc, err := e.stored.documentInput(ctx)
	if err != nil {
		return nil, err
	}
	known := faults{}
	for _, r := range p.rules[deny] {
		if !e.dependsOnDocumentAlone(r) {
			continue
		}
		found, err := e.stored.judgeRule(ctx, r)
		if _, failed := errors.AsType[*Failure](err); failed {
			continue // a rule that cannot read the old job must not stop the new one that mends it
		}
		if err != nil {
			return nil, err
		}
		for _, d := range found {
			if d.Pointer != nil {
				f := e.faultOf(d, doc)
				known[f.key] = append(known[f.key], f.value)
			}
		}
	}
	return known, nil
}

// documentInput returns the document as the rules see it, with its defaults.
func (e *evaluation) documentInput(ctx context.Context) (*rewrite.Value, error) {
	name := e.set.options.Model.DocumentInput
	if name == "" {
		return e.draft.Document(), nil
	}
	member := e.member(ctx, native, name)
	return member.value, member.err
}

// A fault is an error in a form that can be compared between two versions of a document.
type fault struct {
	key   faultKey
	value *rewrite.Value
}

// A faultKey's place has the names of list items and not their indexes, which change when an item is added or moved.
type faultKey struct{ code, detail, place string }

func (e *evaluation) faultOf(d diag.Diagnostic, doc *rewrite.Value) fault {
	var place diag.Path
	value, t := doc, e.set.options.Model.Document.Type
	for _, step := range d.Pointer {
		child := value.At(diag.Path{step})
		if child == nil && !value.IsNull() && value.Kind() != rewrite.KindObject {
			break // the path does not fit the value, so all of the value must be unchanged
		}
		if t = t.Child(step); value.Kind() == rewrite.KindList {
			step = ""
			if t != nil && t.Key != "" {
				step = strconv.Quote(child.Get(t.Key).Text())
			}
		}
		place, value = append(place, step), child
	}
	return fault{faultKey{d.Code, d.Detail, place.String()}, value}
}

// faults has the values at fault, by what is wrong and where.
type faults map[faultKey][]*rewrite.Value

// take removes f and reports whether it was there, so that one old fault excuses one new one.
func (all faults) take(f fault) bool {
	i := slices.IndexFunc(all[f.key], f.value.Equal)
	if i >= 0 {
		all[f.key] = slices.Delete(all[f.key], i, i+1)
	}
	return i >= 0
}
