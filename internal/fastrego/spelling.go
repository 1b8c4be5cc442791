package fastrego

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// same reports whether one term can stand in for another. It gives up at 1 and 1.0,
// which are equal but print differently: which of them OPA keeps depends on its caches.
func (r *Run) same(a, b *ast.Term) bool {
	equal := a.Equal(b)
	if equal && !speltAlike(a, b) {
		r.giveUp()
	}
	return equal
}

// speltAlike takes terms that are equal.
func speltAlike(a, b *ast.Term) bool {
	if a == b {
		return true
	}
	switch v := a.Value.(type) {
	case ast.Number:
		return v == b.Value
	case *ast.Array:
		for i := range v.Len() {
			if !speltAlike(v.Elem(i), b.Value.(*ast.Array).Elem(i)) {
				return false
			}
		}
	case ast.Set:
		return slices.EqualFunc(v.Slice(), b.Value.(ast.Set).Slice(), speltAlike)
	case ast.Object:
		return slices.EqualFunc(v.Keys(), b.Value.(ast.Object).Keys(), func(k, l *ast.Term) bool {
			return speltAlike(k, l) && speltAlike(a.Get(k), b.Get(l))
		})
	}
	return true
}
