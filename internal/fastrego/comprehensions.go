package fastrego

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
)

// A collector ends a comprehension's block with the step that collects its head, and returns the collection.
type collector func(b *block, head ...*ast.Term) value

func arrayOf(b *block, head ...*ast.Term) value {
	item := b.plain(head[0])
	first := b.then(func(r *Run) bool {
		r.items = append(r.items, item(r))
		return false
	})
	return func(r *Run) *ast.Term {
		start := len(r.items)
		if first(r); len(r.items) == start {
			return ast.InternedEmptyArray
		}
		items := slices.Clip(slices.Clone(r.items[start:]))
		r.items = r.items[:start]
		return ast.ArrayTerm(items...)
	}
}

func setOf(b *block, head ...*ast.Term) value {
	set := b.newSlots(1)
	return collect(set, b.then(addTo(set, b.plain(head[0]))), ast.InternedEmptySet)
}

func objectOf(b *block, head ...*ast.Term) value {
	object := b.newSlots(1)
	return collect(object, b.then(insertInto(object, b.plain(head[0]), b.plain(head[1]))), ast.InternedEmptyObject)
}

// collect returns the collection that some steps leave in a slot, or empty if they had no solution.
func collect(collection slot, first step, empty *ast.Term) value {
	return func(r *Run) *ast.Term {
		r.vars[collection] = nil
		if first(r); r.vars[collection] == nil {
			return empty
		}
		return r.vars[collection]
	}
}

// addTo returns a last step that adds to the set in a slot, which is nil before the first solution.
func addTo(s slot, item value) step {
	return func(r *Run) bool {
		if r.vars[s] == nil {
			r.vars[s] = ast.SetTerm()
		}
		r.vars[s].Value.(ast.Set).Add(item(r))
		return false
	}
}

// insertInto is [addTo] for an object. Two values for one key are an error.
func insertInto(s slot, key, item value) step {
	return func(r *Run) bool {
		if r.vars[s] == nil {
			r.vars[s] = ast.ObjectTerm()
		}
		object, k, v := r.vars[s].Value.(ast.Object), key(r), item(r)
		if earlier := object.Get(k); earlier == nil {
			object.Insert(k, v)
		} else if !earlier.Equal(v) {
			r.giveUp()
		}
		return false
	}
}

func (b *block) comprehension(term *ast.Term, body ast.Body, collect collector, head ...*ast.Term) slot {
	inner := b.nested()
	if index := b.program.compiler.ComprehensionIndex(term); index != nil {
		inner.groupedBody(body, ast.ArrayTerm(index.Keys...), ast.ArrayTerm(head...).Vars())
	} else {
		inner.body(body)
	}
	return b.store(collect(inner, head...))
}

// groupedBody compiles a body that OPA has indexed, such as that of `[t | some t in tasks; t.group = g]`.
// The body runs once, without g, and its solutions are grouped by t.group. Each g then only visits its own group.
func (b *block) groupedBody(body ast.Body, keys *ast.Term, needed ast.VarSet) {
	solution := ast.ArrayTerm(util.Map(needed.Sorted(), ast.ToTerm)...)
	all := b.program.newBlock(0)
	all.body(body)
	solutions := arrayOf(all, ast.ArrayTerm(keys, solution))
	groups := all.document(func(r *Run) *ast.Term { return groupByFirst(solutions(r)) })

	key := b.plain(keys)
	group := func(r *Run) *ast.Term { return r.document(groups).Get(key(r)) }
	clear(b.bound) // as in OPA, the head sees only the body's variables
	b.match(solution, b.iterate(group, nil, nil))
}

// groupByFirst turns [[k, a], [l, b], [k, c]] into {k: [a, c], l: [b]}.
func groupByFirst(pairs *ast.Term) *ast.Term {
	groups := ast.NewObject()
	pairs.Value.(*ast.Array).Foreach(func(term *ast.Term) {
		pair := term.Value.(*ast.Array)
		if group := groups.Get(pair.Elem(0)); group != nil {
			group.Value = group.Value.(*ast.Array).Append(pair.Elem(1))
		} else {
			groups.Insert(pair.Elem(0), ast.ArrayTerm(pair.Elem(1)))
		}
	})
	return ast.NewTerm(groups)
}
