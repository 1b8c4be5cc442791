package fastrego

import "github.com/open-policy-agent/opa/v1/ast"

// reference adds a loop for each key with unbound variables, and a look-up for each run of the others.
// other, if not nil, is what the result will be unified with.
func (b *block) reference(ref ast.Ref, other *ast.Term) slot {
	current, keys, member := b.root(ref)
	for len(keys) > 0 {
		bound := b.countBound(keys)
		current = follow(current, b.allPlain(keys[:bound]), member)
		switch keys = keys[bound:]; len(keys) {
		case 0:
		case 1:
			return b.iterate(current, keys[0], other)
		default:
			current, keys = b.iterate(current, keys[0], nil).value(), keys[1:]
		}
	}
	return b.store(current)
}

// A memberFunc returns what a collection has under a key, or nil.
type memberFunc func(r *Run, collection, key *ast.Term) *ast.Term

// root returns the value that a reference starts at, the keys that lead on from there, and how to follow one.
func (b *block) root(ref ast.Ref) (value, ast.Ref, memberFunc) {
	switch {
	case ref[0].Equal(ast.DefaultRootDocument):
		return b.dataRoot(ref)
	case ref[0].Equal(ast.InputRootDocument):
		return (*Run).readInput, ref[1:], (*Run).member
	}
	return b.plain(ref[0]), ref[1:], (*Run).member
}

// countBound returns how many keys come before the first with an unbound variable.
func (b *block) countBound(keys ast.Ref) (n int) {
	for n < len(keys) && b.isBound(keys[n]) {
		n++
	}
	return n
}

func (r *Run) readInput() *ast.Term {
	r.varies = true
	return r.input
}

func follow(start value, keys []value, member memberFunc) value {
	if len(keys) == 0 {
		return start
	}
	return func(r *Run) *ast.Term {
		current := start(r)
		for i := 0; i < len(keys) && current != nil; i++ {
			current = member(r, current, keys[i](r))
		}
		return current
	}
}

func (*Run) member(collection, key *ast.Term) *ast.Term { return collection.Get(key) }

// iterate adds a loop over the members of a collection whose key matches pattern, and returns the slot of their
// values. If that will be unified with a term that is bound already, a set is only asked whether it has that.
func (b *block) iterate(collection value, pattern, other *ast.Term) slot {
	var wanted value
	if other != nil && b.rank(other) == boundRank {
		wanted = b.plain(other)
	}
	key, item := b.newSlots(1), b.newSlots(1)
	b.link(func(next step) step {
		visit := func(r *Run, k, v *ast.Term) bool {
			r.checkCancel()
			r.vars[key], r.vars[item] = k, v
			return next(r)
		}
		return func(r *Run) bool {
			term := collection(r)
			return term != nil && r.visitMembers(term, wanted, visit)
		}
	})
	if pattern != nil {
		b.match(pattern, key)
	}
	return item
}

func (r *Run) visitMembers(collection *ast.Term, wanted value, visit func(r *Run, key, item *ast.Term) bool) (stop bool) {
	if collection.Location == unordered {
		r.giveUp()
	}
	switch collection := collection.Value.(type) {
	case *ast.Array:
		for i := 0; i < collection.Len() && !stop; i++ {
			stop = visit(r, ast.InternedTerm(i), collection.Elem(i))
		}
	case ast.Object:
		stop = collection.Len() > 0 && collection.Until(func(key, item *ast.Term) bool { return visit(r, key, item) })
	case ast.Set:
		if wanted != nil {
			item := wanted(r)
			return collection.Contains(item) && visit(r, item, item)
		}
		for _, item := range collection.Slice() {
			if visit(r, item, item) {
				return true
			}
		}
	}
	return stop
}
