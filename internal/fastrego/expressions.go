package fastrego

import "github.com/open-policy-agent/opa/v1/ast"

func (b *block) body(body ast.Body) {
	for _, expr := range body {
		if expr.Location != nil {
			b.at = expr.Location
		}
		switch {
		case len(expr.With) > 0:
			b.unsupported("the keyword with")
		case expr.Negated:
			b.not(ast.Body{expr.ComplementNoWith()})
		default:
			b.expression(expr)
		}
	}
}

func (b *block) expression(expr *ast.Expr) {
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		b.requireTruthy(b.evaluate(terms, nil))
	case []*ast.Term:
		switch operator := expr.Operator(); {
		case expr.IsEquality():
			b.unify(terms[1], terms[2])
		case operator.HasPrefix(ast.DefaultRootRef):
			b.callFunction(operator, terms[1:])
		default:
			b.callBuiltin(operator.String(), terms[1:])
		}
	case *ast.Not:
		b.not(terms.Body)
	case *ast.LogicalAnd:
		b.require(b.holds(terms.Lhs))
		b.require(b.holds(terms.Rhs))
	case *ast.LogicalOr:
		left, right := b.holds(terms.Lhs), b.holds(terms.Rhs)
		b.require(func(r *Run) bool { return left(r) || right(r) })
	case *ast.Every:
		b.every(terms)
	default:
		b.unsupported("this kind of expression")
	}
}

func (b *block) requireTruthy(s slot) {
	b.require(func(r *Run) bool {
		boolean, isBoolean := r.vars[s].Value.(ast.Boolean)
		return !isBoolean || bool(boolean)
	})
}

// holds returns a step that stops, and so returns true, at the first solution of body.
func (b *block) holds(body ast.Body) step {
	inner := b.nested()
	inner.body(body)
	return inner.then(func(*Run) bool { return true })
}

// not goes on after the first solution, as OPA does: a later one may meet an error.
func (b *block) not(body ast.Body) {
	found, inner := b.newSlots(1), b.nested()
	inner.body(body)
	search := inner.then(func(r *Run) bool {
		r.vars[found] = ast.InternedTerm(true)
		return false
	})
	b.require(func(r *Run) bool {
		r.vars[found] = nil
		search(r)
		return r.vars[found] == nil
	})
}

func (b *block) every(every *ast.Every) {
	domain := b.evaluate(every.Domain, nil)
	b.require(func(r *Run) bool { return !ast.IsScalar(r.vars[domain].Value) })

	members := b.nested()
	members.match(every.Value, members.iterate(domain.value(), every.Key, nil))
	holds := members.holds(every.Body)
	failsForOne := members.then(func(r *Run) bool { return !holds(r) })
	b.require(func(r *Run) bool { return !failsForOne(r) })
}
