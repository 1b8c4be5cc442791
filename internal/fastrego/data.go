package fastrego

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// dataRoot is [block.root] for a reference into data, which holds both rules and stored values.
func (b *block) dataRoot(ref ast.Ref) (value, ast.Ref, memberFunc) {
	node, keys := b.compiler.findNode(ref)
	switch {
	case node == nil:
		return (*Run).storedData, ref[1:], (*Run).storedMember
	case len(node.Values) == 0:
		bound := b.countBound(keys)
		end := len(ref) - len(keys) + bound
		return b.dispatch(node, ref[:end], end-bound), keys[bound:], (*Run).storedMember
	case len(keys) == 0 || !isPartial(node):
		return b.ruleValue(node), keys, (*Run).member
	case b.isBound(keys[0]):
		return b.ruleMember(node, b.plain(keys[0])), keys[1:], (*Run).member
	case !ast.TermValueIs[ast.Var](keys[0]):
		b.unsupported("a pattern as the key of a rule")
	}
	return b.ruleValue(node), keys, (*Run).member
}

// findNode follows a reference's names until it gets to a rule, and returns the keys that are left.
// It stops at a package if the names end there. The node is nil if they lead into stored data.
func (c *Compiler) findNode(ref ast.Ref) (node *ast.TreeNode, keys ast.Ref) {
	if node, keys = c.opa.RuleTree.Child(ref[0].Value), ref[1:]; node == nil {
		node = &ast.TreeNode{} // there are no rules at all
	}
	for node != nil && len(node.Values) == 0 && len(keys) > 0 && ast.TermValueIs[ast.String](keys[0]) {
		node, keys = node.Child(keys[0].Value), keys[1:]
	}
	return node, keys
}

// dispatch compiles a reference such as `data[name].limit`, whose key at a position
// chooses among the packages and rules below node. It is compiled once for each of them.
func (b *block) dispatch(node *ast.TreeNode, ref ast.Ref, position int) value {
	if position == len(ref) {
		b.unsupported("a reference to several rules at once")
	}
	choices := map[ast.String]value{}
	for _, key := range node.Sorted {
		if name, isString := key.(ast.String); isString {
			chosen, inner := slices.Clone(ref), b.nested()
			chosen[position] = ast.NewTerm(name)
			found := inner.reference(chosen, nil)
			choices[name] = collect(found, inner.then(func(*Run) bool { return true }), nil)
		}
	}
	key, stored := b.plain(ref[position]), follow((*Run).storedData, b.allPlain(ref[1:]), (*Run).storedMember)
	return func(r *Run) *ast.Term {
		name, isString := key(r).Value.(ast.String)
		if !isString {
			r.giveUp()
		}
		if choice := choices[name]; choice != nil {
			return choice(r)
		}
		return stored(r)
	}
}

func (r *Run) storedData() *ast.Term { return r.program.data }

// storedMember is for stored data, where OPA may take the key 80 for "80" and the other way round.
func (r *Run) storedMember(collection, key *ast.Term) *ast.Term {
	_, isArray := collection.Value.(*ast.Array)
	switch key := key.Value.(type) {
	case ast.String:
		if isArray {
			r.giveUp()
		}
	case ast.Number:
		if _, isInt := key.Int(); !isArray || !isInt {
			r.giveUp()
		}
	default:
		r.giveUp()
	}
	return collection.Get(key)
}
