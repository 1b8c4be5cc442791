package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	diag "github.com/admissiond/admissiond/errors"
)

type action uint8

const (
	remove action = iota // first, so that it precedes an insertion at the same index
	insert
	set
)

// A resolvedPatch is a patch, or a part of one, resolved against a round's snapshot.
type resolvedPatch struct {
	Patch
	action action
	at     target
	// satisfied means that the document already is as the patch asks. It still counts in a
	// disagreement: if one policy wants Name as it is and another wants it changed, that is an error.
	satisfied bool
	// extensible marks a list of scalars inside an injected item. If policy a injects a task with
	// the args ["x"] and policy b appends "-v", then a accepts ["x", "-v"] and does not cut it back.
	extensible bool
}

// Round applies patches whose paths all refer to the document as it is now,
// and returns the rule behind each edit that it took.
// On an error, a [*PatchError] or ctx's, the draft is as it was.
func (d *Draft) Round(ctx context.Context, patches []Patch) ([]diag.Rule, error) {
	resolved, err := d.resolve(ctx, patches)
	if err != nil || len(resolved) == 0 {
		return nil, err
	}
	changedBy := make([]diag.Rule, len(resolved))
	return changedBy, d.revise(func(next *Draft) error {
		next.edits = slices.Grow(next.edits, len(resolved))
		for i, p := range inSafeOrder(resolved) {
			if err := ctx.Err(); err != nil {
				return err
			}
			changedBy[i] = p.By
			switch p.action {
			case set:
				next.set(p.Patch)
			case insert:
				next.insert(p.Patch)
			case remove:
				next.remove(p.Patch)
			}
		}
		return nil
	})
}

// Steps returns the edits that [Draft.Round] would make, for an author to make in the job file.
// Unlike a policy, an author may change the model's fixed fields.
func (d *Draft) Steps(ctx context.Context, patches []Patch) ([]diag.Step, error) {
	unrestricted := *d
	unrestricted.model.Fixed = nil
	resolved, err := unrestricted.resolve(ctx, patches)
	steps := make([]diag.Step, len(resolved))
	for i, p := range resolved {
		switch p.action {
		case set:
			steps[i] = diag.Set(p.Path, p.Value.AppendJSON(nil))
		case insert:
			steps[i] = diag.Insert(p.Path, p.Value.AppendJSON(nil))
		case remove:
			steps[i] = diag.Remove(p.Path)
		}
	}
	return steps, err
}

// resolve returns the edits that patches come down to, less those that would change nothing.
func (d *Draft) resolve(ctx context.Context, patches []Patch) ([]*resolvedPatch, error) {
	r := resolver{draft: d, resolved: make([]*resolvedPatch, 0, len(patches)), changes: sync.OnceValue(d.lastingEdits)}
	for _, p := range patches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.patch(p); err != nil {
			return nil, &PatchError{By: p.By, reason: fmt.Sprintf("cannot %s %s: %v", p.Op, p.Path, err)}
		}
	}
	resolved, err := reconcile(r.resolved)
	if err != nil {
		return nil, err
	}
	return d.withoutSuppliedDefaults(resolved), nil
}

// withoutSuppliedDefaults drops the defaults for fields that the round's other
// patches settle, as when one policy adds the alternative to another's default.
func (d *Draft) withoutSuppliedDefaults(resolved []*resolvedPatch) []*resolvedPatch {
	isDefault := func(p *resolvedPatch) bool { return p.Op == OpDefault }
	if d.model.Supplied == nil || !slices.ContainsFunc(resolved, isDefault) {
		return resolved
	}
	trial := Draft{model: d.model, doc: d.doc, unshared: map[*Value]bool{}}
	for _, p := range resolved {
		if p.action == set && p.Op != OpDefault {
			trial.doc = trial.put(trial.doc, d.model.Type, p.Path, p.Value)
		}
	}
	if trial.doc == d.doc {
		return resolved
	}
	return slices.DeleteFunc(resolved, func(p *resolvedPatch) bool { return isDefault(p) && trial.supplies(p.Path) })
}

func (d *Draft) supplies(path diag.Path) bool {
	return d.model.Supplied != nil && d.model.Supplied(d.doc, path)
}

// inSafeOrder sorts patches so that none moves the place that a later one refers
// to: first what shifts no index, then the rest from the document's end backwards.
func inSafeOrder(resolved []*resolvedPatch) []*resolvedPatch {
	steady := make([]*resolvedPatch, 0, len(resolved))
	var shifting []*resolvedPatch
	for _, p := range resolved {
		if p.action == set {
			steady = append(steady, p)
		} else {
			shifting = append(shifting, p)
		}
	}
	slices.Reverse(shifting) // items inserted at one index end up in the order asked for
	slices.SortStableFunc(shifting, func(a, b *resolvedPatch) int {
		return cmp.Or(comparePaths(b.Path, a.Path), cmp.Compare(a.action, b.action))
	})
	return append(steady, shifting...)
}

// comparePaths puts a path before those below it, and indexes in numeric order.
func comparePaths(a, b diag.Path) int {
	return slices.CompareFunc(a, b, func(x, y string) int {
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
}
