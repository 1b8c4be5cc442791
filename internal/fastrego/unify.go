package fastrego

import (
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
)

// unify compiles `x = y`. One side is evaluated, and the other is matched against it.
func (b *block) unify(x, y *ast.Term) {
	if b.rank(y) > b.rank(x) {
		x, y = y, x
	}
	if b.rank(x) > patternRank {
		b.match(y, b.evaluate(x, y))
		return
	}
	left, leftIsArray := x.Value.(*ast.Array)
	right, rightIsArray := y.Value.(*ast.Array)
	if !leftIsArray || !rightIsArray || left.Len() != right.Len() {
		b.unsupported("a unification with unbound variables on both sides")
	}
	for i := range left.Len() {
		b.unify(left.Elem(i), right.Elem(i))
	}
}

// Of a unification's two sides, the one of higher rank is evaluated first.
const (
	patternRank = iota
	boundRank
	comprehensionRank
	referenceRank // it may bind variables that the other side uses
)

func (b *block) rank(term *ast.Term) int {
	switch _, isRef := term.Value.(ast.Ref); {
	case isRef:
		return referenceRank
	case ast.IsComprehension(term.Value):
		return comprehensionRank
	case b.isBound(term):
		return boundRank
	}
	return patternRank
}

// isBound reports whether all of a term's variables have a value by now.
func (b *block) isBound(term *ast.Term) bool {
	for name := range term.Vars() {
		if _, bound := b.bound[name]; !bound {
			return false
		}
	}
	return true
}

// match binds the unbound variables of pattern to their parts of the value in s, and compares the rest.
func (b *block) match(pattern *ast.Term, s slot) {
	if b.rank(pattern) > patternRank {
		const given = ast.Var("$given") // lets `a[_] = set[_]` ask the set instead of searching it
		b.bound[given] = s
		other := b.evaluate(pattern, ast.NewTerm(given))
		b.require(func(r *Run) bool { return r.vars[s].Equal(r.vars[other]) })
		return
	}
	switch pattern := pattern.Value.(type) {
	case ast.Var:
		b.bound[pattern] = s
	case *ast.Array:
		b.matchArray(pattern, s)
	case ast.Object:
		b.matchObject(pattern, s)
	default:
		b.unsupported("a set with unbound variables")
	}
}

func (b *block) matchArray(pattern *ast.Array, s slot) {
	n := pattern.Len()
	first := b.newSlots(n)
	b.require(func(r *Run) bool {
		array, isArray := r.vars[s].Value.(*ast.Array)
		if !isArray || array.Len() != n {
			return false
		}
		for i := range n {
			r.vars[first+slot(i)] = array.Elem(i)
		}
		return true
	})
	for i := range n {
		b.match(pattern.Elem(i), first+slot(i))
	}
}

func (b *block) matchObject(pattern ast.Object, s slot) {
	keys := util.Map(pattern.Keys(), detach)
	if !areConstant(keys) || !areDistinct(keys) {
		b.unsupported("a pattern with computed keys")
	}
	b.require(func(r *Run) bool {
		object, isObject := r.vars[s].Value.(ast.Object)
		return isObject && object.Len() == len(keys)
	})
	for _, key := range keys {
		b.match(pattern.Get(key), b.store(func(r *Run) *ast.Term { return r.vars[s].Get(key) }))
	}
}
