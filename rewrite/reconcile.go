package rewrite

import (
	"cmp"
	"fmt"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
)

// claim returns the part of the document that w speaks for. An insertion speaks
// for no existing item, whatever its index.
func (w *wish) claim() diag.Path {
	if w.action == insert {
		return w.Path[:len(w.Path)-1].Child(endOfList)
	}
	return w.Path
}

// reconcile returns the wishes that need an edit, outer before inner, or the first disagreement.
func reconcile(wishes []*wish) ([]*wish, error) {
	yields := func(w *wish) int {
		return slices.Index([]Op{OpDefault, opSweep}, w.Op)
	}
	slices.SortStableFunc(wishes, func(a, b *wish) int {
		return cmp.Or(comparePaths(a.claim(), b.claim()), cmp.Compare(yields(a), yields(b)))
	})

	var enclosing []*wish
next:
	for _, w := range wishes {
		claim := w.claim()
		for len(enclosing) > 0 && !claim.HasPrefix(enclosing[len(enclosing)-1].claim()) {
			enclosing = enclosing[:len(enclosing)-1]
		}
		for _, outer := range enclosing {
			switch relate(outer, w) {
			case disagree:
				return nil, disagreement(outer, w)
			case outerPrevails:
				w.met = true
				continue next
			case innerPrevails:
				outer.met = true
			case independent:
			}
		}
		enclosing = append(enclosing, w)
	}
	return slices.DeleteFunc(wishes, func(w *wish) bool { return w.met }), nil
}

type relation uint8

const (
	disagree relation = iota
	independent
	outerPrevails
	innerPrevails
)

// relate compares two wishes, where inner's claim is outer's or lies within it.
func relate(outer, inner *wish) relation {
	switch {
	case outer.action == insert:
		return relateInsertions(outer, inner)
	case inner.Op == opSweep:
		return outerPrevails
	case outer.Op == opSweep && inner.action != remove:
		// The other patch is asked for again in the next round, on a clean slate.
		return outerPrevails
	case outer.action == remove:
		// An edit to an item that is on its way out is moot, not a disagreement.
		if inner.action == remove || (outer.at.list != nil && len(inner.Path) > len(outer.Path)) {
			return outerPrevails
		}
		return disagree
	case outer.open && inner.action == insert && len(inner.Path) == len(outer.Path)+1:
		if outer.met {
			return independent
		}
		return outerPrevails // until the next round, when the list is the policy's
	case inner.Op == OpDefault && outer.Op != OpDefault:
		return outerPrevails
	case outer.Op == OpDefault && inner.Op != OpDefault && inner.action != remove:
		return innerPrevails
	}
	return relateToValue(outer, inner)
}

func relateInsertions(first, second *wish) relation {
	t := first.at.typ
	switch name := identity(first.Value, t); {
	case covers(first.Value, second.Value, t, nil):
		return outerPrevails
	case name == "" || name != identity(second.Value, t):
		return independent
	case second.Op == OpDefault && first.Op != OpDefault:
		return outerPrevails
	case covers(second.Value, first.Value, t, nil):
		return innerPrevails
	}
	return disagree
}

// relateToValue compares inner with what outer's value says about the same place.
func relateToValue(outer, inner *wish) relation {
	rest := inner.Path[len(outer.Path):]
	said := outer.Value.At(rest)
	switch {
	case inner.action == insert:
		if covering(outer.Value.At(rest[:len(rest)-1]), inner.Value, inner.at.typ) >= 0 {
			return outerPrevails
		}
		said = nil
	case inner.action == remove && said.IsNull(),
		inner.action == set && same(said, inner.Value, inner.at.typ, inner.at.field):
		return outerPrevails
	}
	// One policy may create a block, and another add to it.
	if len(rest) > 0 && said == nil && outer.at.unset() {
		return independent
	}
	return disagree
}

func disagreement(a, b *wish) *PatchError {
	return &PatchError{By: a.By, Rival: &b.By, reason: fmt.Sprintf(
		"%s (%s:%d) and %s (%s:%d) disagree about %s",
		a.By.ID, a.By.File, a.By.Line, b.By.ID, b.By.File, b.By.Line, b.Path)}
}
