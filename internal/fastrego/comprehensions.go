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
		} else if !r.same(earlier, v) {
			r.giveUp()
		}
		return false
	}
}

// comprehension follows OPA's index if there is one, as for `[t | some t in tasks; t.group = g]`. The
// body then runs once, without g, and its solutions are grouped by t.group. Each g only visits its own group.
func (b *block) comprehension(term *ast.Term, body ast.Body, collect collector, head ...*ast.Term) slot {
	inner := b.nested()
	inner.body(body)
	fromBody := collect(inner, head...)
	index := b.compiler.opa.ComprehensionIndex(term)
	if index == nil {
		return b.store(fromBody)
	}

	keys := ast.ArrayTerm(index.Keys...)
	solution := ast.ArrayTerm(util.Map(ast.ArrayTerm(head...).Vars().Sorted(), ast.ToTerm)...)
	groups, key, group := b.compiler.groups(body, keys, solution), b.plain(keys), b.newSlots(1)
	inner = b.nested()
	clear(inner.bound) // as in OPA, the head sees only the body's variables
	inner.match(solution, inner.iterate(group.value(), nil, nil))
	fromGroup := collect(inner, head...)
	return b.store(func(r *Run) *ast.Term {
		if r.vars[group] = r.document(groups).Get(key(r)); r.vars[group] == nil {
			return fromBody(r) // it may hold all the same: `not g = "x"` never does without g
		}
		return fromGroup(r)
	})
}

// groups returns an object that lists the solutions of body under their keys.
func (c *Compiler) groups(body ast.Body, keys, solution *ast.Term) *document {
	b := c.newBlock(0)
	b.body(body)
	pairs := arrayOf(b, ast.ArrayTerm(keys, solution))
	return b.newDocument(func(r *Run) *ast.Term { return groupByFirst(pairs(r)) })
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
