package policy

import (
	"cmp"

	"github.com/open-policy-agent/opa/v1/ast"
)

// demandOf returns what rules, and all that they use, read of input.
func (s *Set) demandOf(rules []*ast.Rule) *demand {
	total := &demand{}
	for _, r := range s.withDependencies(rules) {
		total.include(ownDemand(r))
	}
	return total
}

// ownDemand returns what r itself reads of input.
func ownDemand(r *ast.Rule) *demand {
	total := &demand{}
	for branch := r; branch != nil; branch = branch.Else {
		reader := demandReader{total, namesIn(branch)}
		for _, part := range partsOf(branch) {
			reader.walk(part)
		}
	}
	return total
}

// A demandReader follows input through the variables of one compiled rule. The
// compiler has by then turned `some`, `:=` and nested terms into `var = ref`.
type demandReader struct {
	total *demand
	names names
}

// partsOf returns all of a rule but its else. Walking a head would skip its reference.
func partsOf(rule *ast.Rule) []any { return []any{rule.Head, ast.Args(rule.Head.Ref()[1:]), rule.Body} }

// names has the references that each variable of a rule is unified with.
type names map[ast.Var][]ast.Ref

func namesIn(rule *ast.Rule) names {
	found := names{}
	for _, part := range partsOf(rule) {
		ast.WalkExprs(part, func(expr *ast.Expr) bool {
			if name, ref := naming(expr); ref != nil {
				found[name] = append(found[name], ref)
			}
			return false
		})
	}
	return found
}

// naming takes apart `var = ref` and `every var in domain`, and returns a nil ref for anything else.
func naming(expr *ast.Expr) (ast.Var, ast.Ref) {
	if expr.Negated || len(expr.With) > 0 {
		return "", nil
	}
	if every, ok := expr.Terms.(*ast.Every); ok {
		name, isVar := every.Value.Value.(ast.Var)
		if _, domainIsVar := every.Domain.Value.(ast.Var); isVar && domainIsVar {
			return name, ast.Ref{every.Domain, cmp.Or(every.Key, ast.VarTerm(ast.WildcardPrefix))}
		}
	}
	if !expr.IsEquality() {
		return "", nil
	}
	for i := range 2 {
		name, isVar := expr.Operand(i).Value.(ast.Var)
		if ref, isRef := expr.Operand(1 - i).Value.(ast.Ref); isVar && isRef {
			return name, ref
		}
	}
	return "", nil
}

func (r demandReader) walk(node any) {
	ast.NewGenericVisitor(func(node any) (skipChildren bool) {
		switch node := node.(type) {
		case *ast.Expr:
			return r.visitExpr(node)
		case *ast.With:
			// Whatever stands in for object.get may read more than constantGet says, in any rule.
			r.total.whole = r.total.whole || ast.ObjectGet.Ref().Equal(node.Target.Value)
		case ast.Ref:
			r.use(node, everything)
			return true
		case ast.Var:
			r.use(ast.Ref{ast.NewTerm(node)}, everything)
		}
		return false
	}).Walk(node)
}

func (r demandReader) visitExpr(expr *ast.Expr) (handled bool) {
	// A variable that is unified twice compares the two values, which reads them whole.
	if name, ref := naming(expr); ref != nil && len(r.names[name]) == 1 {
		r.use(ref, &demand{})
		if every, ok := expr.Terms.(*ast.Every); ok {
			r.walk(every.Body)
		}
		return true
	}
	if path := constantGet(expr); path != nil {
		r.use(path, everything)
		for _, operand := range expr.Operands()[2:] {
			r.walk(operand)
		}
		return true
	}
	return false
}

// constantGet returns the reference that `object.get(var, constant, ...)` reads, or nil.
func constantGet(expr *ast.Expr) ast.Ref {
	if !expr.IsCall() || len(expr.With) > 0 || !expr.Operator().Equal(ast.ObjectGet.Ref()) {
		return nil
	}
	object, key := expr.Operand(0), expr.Operand(1)
	if _, isVar := object.Value.(ast.Var); !isVar || !ast.IsConstant(key.Value) {
		return nil
	}
	path := ast.Ref{object}
	if steps, ok := key.Value.(*ast.Array); ok {
		steps.Foreach(func(step *ast.Term) { path = append(path, step) })
		return path
	}
	return append(path, key)
}

// use records that what ref leads to is read as far as end says.
func (r demandReader) use(ref ast.Ref, end *demand) {
	for _, step := range ref[1:] {
		r.walk(step)
	}
	if head, ok := ref[0].Value.(ast.Var); ok {
		r.trace(head, along(ref[1:], end))
	} else {
		r.walk(ref[0])
	}
}

// trace follows a variable back to input, if that is where it came from.
func (r demandReader) trace(name ast.Var, read *demand) {
	if name.Equal(ast.InputRootDocument.Value) {
		r.total.include(read)
		return
	}
	sources := r.names[name]
	delete(r.names, name) // variables may refer to each other
	for _, source := range sources {
		if head, ok := source[0].Value.(ast.Var); ok {
			r.trace(head, along(source[1:], read))
		}
	}
	r.names[name] = sources
}
