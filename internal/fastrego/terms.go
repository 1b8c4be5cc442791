package fastrego

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// evaluate adds the steps that compute a term. other, if not nil, is what the result will be unified with.
func (b *block) evaluate(term, other *ast.Term) slot {
	switch v := term.Value.(type) {
	case ast.Var:
		return b.variable(v)
	case ast.Ref:
		return b.reference(v, other)
	case *ast.ArrayComprehension:
		return b.comprehension(term, v.Body, arrayOf, v.Term)
	case *ast.SetComprehension:
		return b.comprehension(term, v.Body, setOf, v.Term)
	case *ast.ObjectComprehension:
		return b.comprehension(term, v.Body, objectOf, v.Key, v.Value)
	}
	return b.store(b.plain(term))
}

func (b *block) variable(name ast.Var) slot {
	s, bound := b.bound[name]
	if !bound {
		b.unsupported("a variable that is bound late")
	}
	return s
}

// plain compiles a term of constants and bound variables, which is never undefined.
// OPA's compiler leaves no other kind in operands, keys, heads and literals.
func (b *block) plain(term *ast.Term) value {
	if ast.IsConstant(term.Value) {
		constant := detach(term)
		return func(*Run) *ast.Term { return constant }
	}
	switch v := term.Value.(type) {
	case ast.Var:
		return b.variable(v).value()
	case *ast.Array:
		items := make([]value, v.Len())
		for i := range items {
			items[i] = b.plain(v.Elem(i))
		}
		return func(r *Run) *ast.Term { return ast.ArrayTerm(r.all(items)...) }
	case ast.Set:
		items := b.allPlain(v.Slice())
		return func(r *Run) *ast.Term {
			terms := r.all(items)
			return &ast.Term{Value: ast.NewSet(terms...), Location: markIfUnordered(terms)}
		}
	case ast.Object:
		return b.object(v)
	}
	b.unsupported("a nested " + ast.ValueName(term.Value))
	return nil
}

// detach copies a term without its location, so that a closure does not keep the syntax around it alive.
func detach(term *ast.Term) *ast.Term {
	detached := term.Copy()
	ast.WalkTerms(detached, func(part *ast.Term) bool {
		part.Location = nil
		return false
	})
	return detached
}

func (b *block) allPlain(terms []*ast.Term) []value {
	values := make([]value, len(terms))
	for i, term := range terms {
		values[i] = b.plain(term)
	}
	return values
}

func (r *Run) all(values []value) []*ast.Term {
	terms := make([]*ast.Term, len(values))
	for i, v := range values {
		terms[i] = v(r)
	}
	return terms
}

func (b *block) object(literal ast.Object) value {
	var keys, values []value
	literal.Foreach(func(key, value *ast.Term) {
		keys, values = append(keys, b.plain(key)), append(values, b.plain(value))
	})
	keysAreFixed := areConstant(literal.Keys()) && areDistinct(literal.Keys())
	return func(r *Run) *ast.Term {
		var mark *ast.Location
		if !keysAreFixed {
			terms := r.all(keys)
			if mark = markIfUnordered(terms); mark != nil && !areDistinct(terms) {
				r.giveUp() // which value OPA keeps depends on how the object is used
			}
		}
		const usual = 8 // so many members need no allocation here
		members := make([][2]*ast.Term, 0, usual)
		for i := range keys {
			members = append(members, ast.Item(keys[i](r), values[i](r)))
		}
		return &ast.Term{Value: ast.NewObject(members...), Location: mark}
	}
}

// unordered is the location of a set or an object that a loop must leave to OPA. That goes through
// `{a, b}` in the order of the variables' names, and twice if they are equal, unless it has cached the value.
var unordered = &ast.Location{}

// markIfUnordered takes the keys of a literal in OPA's order, and returns [unordered] unless they ascend.
func markIfUnordered(keys []*ast.Term) *ast.Location {
	for i := 1; i < len(keys); i++ {
		if ast.TermValueCompare(keys[i-1], keys[i]) >= 0 {
			return unordered
		}
	}
	return nil
}

func areConstant(terms []*ast.Term) bool {
	return !slices.ContainsFunc(terms, func(term *ast.Term) bool { return !ast.IsConstant(term.Value) })
}

func areDistinct(terms []*ast.Term) bool {
	return len(terms) < 2 || ast.NewSet(terms...).Len() == len(terms)
}
