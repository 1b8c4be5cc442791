package fastrego

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

func isPartial(node *ast.TreeNode) bool {
	return slices.ContainsFunc(node.Values, func(definition *ast.Rule) bool { return emptyValue(definition.Head) != nil })
}

// ruleValue returns the whole value of a rule.
func (b *block) ruleValue(node *ast.TreeNode) value {
	rule := b.rule(node)
	if rule.document == nil {
		b.unsupported("a function that is not called")
	}
	return func(r *Run) *ast.Term {
		term := r.document(rule.document)
		if rule.forOneKey != nil { // even for a constant, ruleMember must know whether this run got here
			r.documents[rule.document.number], r.varies = result{term: term, known: true}, true
		}
		return term
	}
}

// ruleMember returns what a partial rule has under one key. As in OPA, the definitions run with that key given,
// unless this run has used the whole value. The two can differ: a stored "80" matches a given 80.
func (b *block) ruleMember(node *ast.TreeNode, key value) value {
	rule := b.rule(node)
	if rule.forOneKey == nil {
		rule.forOneKey = b.compileRule(node, func(head *ast.Head) ast.Args { return ast.Args{keyOf(head)} })
	}
	argument := b.newSlots(1)
	return func(r *Run) *ast.Term {
		r.vars[argument] = key(r)
		if whole := r.documents[rule.document.number]; whole.known {
			r.varies = true
			return whole.term.Get(r.vars[argument])
		}
		return r.call(rule.forOneKey, r.vars[argument:argument+1]).Get(r.vars[argument])
	}
}

// callFunction compiles a call. Its terms are the arguments and, unless the call is a condition, the output.
func (b *block) callFunction(name ast.Ref, terms []*ast.Term) {
	node, keys := b.compiler.findNode(name)
	if node == nil || len(node.Values) == 0 || len(keys) > 0 || isPartial(node) {
		b.unsupported("a call of something other than a function")
	}
	function, arity := b.rule(node), len(node.Values[0].Head.Args)
	arguments := b.operands(terms[:arity])
	output := b.store(func(r *Run) *ast.Term { return r.call(function, arguments(r)) })
	if len(terms) == arity {
		b.requireTruthy(output)
		return
	}
	// Given the output, OPA skips the definitions with another value, and may so get to an else or a default.
	if !ast.TermValueIs[ast.Var](terms[arity]) || b.isBound(terms[arity]) {
		b.unsupported("a call whose output is given")
	}
	b.match(terms[arity], output)
}
