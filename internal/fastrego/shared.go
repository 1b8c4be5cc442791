package fastrego

import "github.com/open-policy-agent/opa/v1/ast"

// share makes a value safe for concurrent runs, and returns how many terms it visited.
//
// OPA sorts a set or an object in place at the first loop over it. Some builtins, such as
// the union of sets, do not wait for that, and could miss an item. So all is sorted beforehand.
func (p *Program) share(term *ast.Term) (visited int) {
	if ast.IsScalar(term.Value) {
		return 1
	}
	if _, isShared := p.shared.Load(term.Value); isShared {
		return 1
	}
	visit := func(member *ast.Term) { visited += p.share(member) }
	switch collection := term.Value.(type) {
	case *ast.Array:
		collection.Foreach(visit)
	case ast.Set:
		collection.Foreach(visit)
	case ast.Object:
		collection.Foreach(func(key, item *ast.Term) { visit(key); visit(item) })
	}
	const large = 1000
	if visited > large {
		p.shared.Store(term.Value, true)
	}
	return visited + 1
}
