package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	diag "github.com/admissiond/admissiond/errors"
)

type action uint8

const (
	remove action = iota // first, so that it precedes an insertion at the same index
	insert
	set
)

// A wish is a patch, or a part of one, resolved against a round's snapshot.
type wish struct {
	Patch
	action action
	at     target
	// met wishes need no edit, but still count in disagreements.
	met bool
	// open marks the list of a named item, to which other policies may add.
	open bool
}

// Round applies patches whose paths all refer to the document as it is now,
// and returns the rule behind each edit that it took.
// On an error, a [*PatchError] or ctx's, the draft is as it was.
func (d *Draft) Round(ctx context.Context, patches []Patch) ([]diag.Rule, error) {
	plan := planner{draft: d, wishes: make([]*wish, 0, len(patches)), changes: sync.OnceValue(d.lastingEdits)}
	for _, p := range patches {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := plan.patch(p); err != nil {
			return nil, &PatchError{By: p.By, reason: fmt.Sprintf("cannot %s %s: %v", p.Op, p.Path, err)}
		}
	}
	wishes, err := reconcile(plan.wishes)
	if err != nil || len(wishes) == 0 {
		return nil, err
	}
	wishes = d.withoutSuppliedDefaults(wishes)

	changedBy := make([]diag.Rule, len(wishes))
	return changedBy, d.revise(func(next *Draft) error {
		for i, w := range inSafeOrder(wishes) {
			if err := ctx.Err(); err != nil {
				return err
			}
			changedBy[i] = w.By
			switch w.action {
			case set:
				next.set(w.Patch)
			case insert:
				next.insert(w.Patch)
			case remove:
				next.remove(w.Patch)
			}
		}
		return nil
	})
}

// withoutSuppliedDefaults drops the defaults for fields that the round's other
// patches settle, as when one policy adds the alternative to another's default.
func (d *Draft) withoutSuppliedDefaults(wishes []*wish) []*wish {
	if d.model.Supplied == nil || !slices.ContainsFunc(wishes, func(w *wish) bool { return w.Op == OpDefault }) {
		return wishes
	}
	trial := Draft{model: d.model, doc: d.doc, unshared: map[*Value]bool{}}
	for _, w := range wishes {
		if w.action == set && w.Op != OpDefault {
			trial.doc = trial.put(trial.doc, d.model.Type, w.Path, w.Value)
		}
	}
	if trial.doc == d.doc {
		return wishes
	}
	return slices.DeleteFunc(wishes, func(w *wish) bool { return w.Op == OpDefault && trial.supplies(w.Path) })
}

func (d *Draft) supplies(path diag.Path) bool {
	return d.model.Supplied != nil && d.model.Supplied(d.doc, path)
}

// inSafeOrder sorts wishes so that none moves the place that a later one refers
// to: first what shifts no index, then the rest from the document's end backwards.
func inSafeOrder(wishes []*wish) []*wish {
	var steady, shifting []*wish
	for _, w := range wishes {
		if w.action == set {
			steady = append(steady, w)
		} else {
			shifting = append(shifting, w)
		}
	}
	slices.Reverse(shifting) // items inserted at one index end up in the order asked for
	slices.SortStableFunc(shifting, func(a, b *wish) int {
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

// A planner turns patches into wishes.
type planner struct {
	draft  *Draft
	wishes []*wish
	// changes returns those of the earlier rounds.
	changes func() []Change
}

// opSweep marks a removal that no rule asked for by name, which yields to any that does.
const opSweep Op = "sweep"

func (r *planner) patch(p Patch) error {
	at, err := r.draft.find(p.Path)
	if p.Op == OpRemove {
		if err == nil {
			r.wish(p, remove, at, at.value == nil || (at.field != nil && at.unset()))
		} else if !errors.Is(err, errNoSuchItem) {
			return err
		}
		return nil
	}
	if err != nil {
		return err
	}
	value, err := at.conform(p.Value)
	if err != nil {
		return err
	}
	if err := checkFields(value, at.typ); err != nil {
		return err
	}

	switch {
	case p.Op == OpDefault:
		r.fillIn(p, at, value)
	case p.Op == OpAdd && at.list != nil:
		r.addItem(p, at, value)
	case at.list != nil && at.value == nil:
		return errNoSuchItem
	default:
		r.set(p, at, value)
	}
	return nil
}

func (r *planner) wish(p Patch, a action, at target, met bool) {
	p.Path = at.path
	r.wishes = append(r.wishes, &wish{Patch: p, action: a, at: at, met: met})
}

func (r *planner) set(p Patch, at target, value *Value) {
	p.Value = value
	r.wish(p, set, at, at.holds(value))
}

// fillIn sets each part of value that the author left unset.
func (r *planner) fillIn(p Patch, at target, value *Value) {
	switch {
	case at.list != nil && at.value == nil:
		if counterpart(at.list, value, at.typ) < 0 && !r.draft.supplies(at.path) {
			r.addItem(p, at, value)
		}
	case value.Len() > 0 && (at.typ.Is(ShapeStruct) || at.typ.Is(ShapeMap)):
		for key, part := range value.Members() {
			r.fillIn(p, at.child(key), part)
		}
	case at.unset() && !value.IsNull() && !r.draft.supplies(at.path):
		r.set(p, at, value)
	}
}

// addItem inserts item, unless the list has its counterpart.
func (r *planner) addItem(p Patch, at target, item *Value) {
	parent := at.path[:len(at.path)-1]
	if i := counterpart(at.list, item, at.typ); i >= 0 {
		at.path, at.value = parent.Index(i), at.list.Item(i)
		if merges(at.typ) {
			r.merge(p, at, item)
		}
		return
	}
	if at.path[len(parent)] == endOfList {
		at.path = parent.Child(strconv.Itoa(at.list.Len()))
	}
	p.Value = item
	r.wish(p, insert, at, false)
}

// merge sets the parts of value on what is there, and leaves its other parts alone.
func (r *planner) merge(p Patch, at target, value *Value) {
	switch {
	case value.Kind() == KindList && !merges(at.typ):
		p.Value = value
		r.wish(p, set, at, same(r.withoutInsertions(at), value, at.typ, at.field))
		r.wishes[len(r.wishes)-1].open = true
	case value.IsNull() || !merges(at.typ) || (value.Len() == 0 && at.value.IsNull()):
		r.set(p, at, value)
	case at.typ.Is(ShapeList):
		for _, item := range value.Items() {
			r.addItem(p, at.child(endOfList), item)
		}
	default:
		for key, part := range value.Members() {
			r.merge(p, at.child(key), part)
		}
		if at.typ.Is(ShapeMap) && at.typ.Elem == nil {
			r.sweep(p, at, value)
		}
	}
}

// withoutInsertions returns a list less the items that earlier rounds put in it.
func (r *planner) withoutInsertions(at target) *Value {
	list := at.value
	for i := list.Len() - 1; i >= 0 && list.Kind() == KindList; i-- {
		item := at.path.Index(i)
		if slices.ContainsFunc(r.changes(), func(c Change) bool { return c.Op != OpRemove && c.Old == nil && slices.Equal(c.Path, item) }) {
			list = list.splice(i, 1)
		}
	}
	return list
}

// sweep removes the author's other keys from a map of free JSON, such as a
// driver's config, where any of them could change what the policy's keys mean.
func (r *planner) sweep(p Patch, at target, value *Value) {
	p.Op = opSweep
	for key := range at.value.Members() {
		if value.Get(key) != nil {
			continue
		}
		extra := at.child(key)
		if !slices.ContainsFunc(r.changes(), func(c Change) bool { return c.Op != OpRemove && c.Path.HasPrefix(extra.path) }) {
			r.wish(p, remove, extra, false)
		}
	}
}
