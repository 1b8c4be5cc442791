package policy

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/rewrite"
)

// A demand is the part of a value that some rules may read. It decides which
// inputs are fetched, and how much of each is handed to OPA.
//
// It may hold too much, never too little: a value that is used in any way but
// looking into it is demanded whole.
type demand struct {
	whole bool
	// keys holds what is read under constant keys. Each includes each.
	keys map[string]*demand
	// each is what is read of every item or member.
	each *demand
}

var everything = &demand{whole: true}

// member returns what is read under key, or nil.
func (d *demand) member(key string) *demand {
	if d.whole {
		return everything
	}
	if named := d.keys[key]; named != nil {
		return named
	}
	return d.each
}

func (d *demand) reaches(path []string) bool {
	for _, key := range path {
		if d != nil {
			d = d.member(key)
		}
	}
	return d != nil
}

// tellsApart reports whether a and b may differ in what d, which may be nil, reads of them.
func (d *demand) tellsApart(a, b *rewrite.Value) bool {
	switch {
	case d == nil || a == b:
		return false
	case a == nil || b == nil || a.Kind() != b.Kind() || a.Text() != b.Text():
		return true
	case d.whole || d.each != nil:
		return a.Len() != b.Len() || d.tellsMembersApart(a, b)
	}
	for key, read := range d.keys {
		if read.tellsApart(a.Get(key), b.Get(key)) {
			return true
		}
	}
	return false
}

// tellsMembersApart goes by position. Patches keep the order of keys, and a false alarm only costs time.
func (d *demand) tellsMembersApart(a, b *rewrite.Value) bool {
	for i := range a.Len() {
		x, y := a.MemberAt(i), b.MemberAt(i)
		if x.Key != y.Key || d.member(x.Key).tellsApart(x.Value, y.Value) {
			return true
		}
	}
	return false
}

func (d *demand) key(name string) *demand {
	if d.keys[name] == nil {
		if d.keys == nil {
			d.keys = map[string]*demand{}
		}
		d.keys[name] = &demand{}
		d.keys[name].include(d.each)
	}
	return d.keys[name]
}

// include widens d to cover other, which may be nil.
func (d *demand) include(other *demand) {
	if other == nil {
		return
	}
	d.whole = d.whole || other.whole
	for name, named := range other.keys {
		d.key(name).include(named)
	}
	if other.each == nil {
		return
	}
	if d.each == nil {
		d.each = &demand{}
	}
	d.each.include(other.each)
	for _, named := range d.keys {
		named.include(other.each)
	}
}

// along returns the demand that reads end at the place that steps lead to.
func along(steps ast.Ref, end *demand) *demand {
	if len(steps) == 0 {
		return end
	}
	rest := along(steps[1:], end)
	if key, ok := steps[0].Value.(ast.String); ok {
		return &demand{keys: map[string]*demand{string(key): rest}}
	}
	return &demand{each: rest}
}

// demandOf returns what rules, and all that they use, read of input.
func (s *Set) demandOf(rules []*ast.Rule) *demand {
	total := &demand{}
	for _, r := range s.withDependencies(rules) {
		for branch := r; branch != nil; branch = branch.Else {
			reader := demandReader{total: total, names: map[ast.Var][]ast.Ref{}}
			reader.read(branch)
		}
	}
	return total
}

// A demandReader follows input through the variables of one compiled rule. The
// compiler has by then turned `some`, `:=` and nested terms into `var = ref`.
type demandReader struct {
	total *demand
	// names has the references that each variable is unified with.
	names map[ast.Var][]ast.Ref
}

func (r demandReader) read(rule *ast.Rule) {
	parts := []any{rule.Head, rule.Body}
	for _, part := range parts {
		ast.WalkExprs(part, func(expr *ast.Expr) bool {
			if name, ref := naming(expr); ref != nil {
				r.names[name] = append(r.names[name], ref)
			}
			return false
		})
	}
	for _, part := range parts {
		r.walk(part)
	}
}

// naming takes apart `var = ref`, and returns a nil ref for anything else.
func naming(expr *ast.Expr) (ast.Var, ast.Ref) {
	if !expr.IsEquality() || expr.Negated || len(expr.With) > 0 {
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
