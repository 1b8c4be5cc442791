package fastrego

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A rule is all the definitions of one name: a complete rule, a partial one or a function.
type rule struct {
	index ast.RuleIndex
	// always has the definitions to evaluate, if the index chooses the same ones for every input.
	always *ast.IndexResult
	// definitions has the first step of each, and of each else.
	definitions map[*ast.Rule]step
	slots       int
	// empty is a partial rule's value if no definition holds. It is nil for the other kinds.
	empty *ast.Term
	// document is the rule's value. It is nil if the rule takes arguments.
	document *document
	// forOneKey is a partial rule as a function of its key. It is nil unless some query asks for one key.
	forOneKey *rule
}

// The frame of a rule starts with these slots.
const (
	resultSlot    slot = iota
	definedSlot        // not nil once the definition that is running has held
	earlyExitSlot      // not nil if one solution is enough
	argumentSlots
)

func isPartial(node *ast.TreeNode) bool {
	return slices.ContainsFunc(node.Values, func(definition *ast.Rule) bool {
		return definition.Head.RuleKind() == ast.MultiValue || !definition.Head.Ref().IsGround()
	})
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
	node, keys := b.program.findNode(name)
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

func (b *block) rule(node *ast.TreeNode) *rule {
	compiled := b.program.rules[node]
	if compiled == nil {
		compiled = b.compileRule(node, func(head *ast.Head) ast.Args { return head.Args })
		if len(node.Values[0].Head.Args) == 0 {
			compiled.document = b.program.newDocument(func(r *Run) *ast.Term { return r.runRule(compiled, nil) })
		}
		b.program.rules[node] = compiled
	}
	return compiled
}

// compileRule compiles each definition to match its parameters against the arguments before its body.
func (b *block) compileRule(node *ast.TreeNode, parametersOf func(*ast.Head) ast.Args) *rule {
	if node.Index == nil || len(node.Children) > 0 {
		b.unsupported("a rule that others add nested keys to")
	}
	// OPA refuses recursion, but it knows that `ports.other := ports[443]` cannot lead to itself. A dispatch does not.
	if b.program.unfinished[node] {
		b.unsupported("a reference that might lead back to its own rule")
	}
	b.program.unfinished[node] = true
	defer delete(b.program.unfinished, node)

	compiled := &rule{
		index: node.Index, always: fixedChoice(node.Index), definitions: map[*ast.Rule]step{},
		empty: emptyValue(node.Values[0].Head),
	}
	for _, first := range node.Values {
		if hasNestedKeys(first.Head) || emptyValue(first.Head) != compiled.empty {
			panic(&Unsupported{"a rule with nested computed keys", first.Location})
		}
		for definition := first; definition != nil; definition = definition.Else {
			parameters := parametersOf(definition.Head)
			inner := b.program.newBlock(int(argumentSlots) + len(parameters))
			inner.at = definition.Location
			for i, parameter := range parameters {
				inner.match(parameter, argumentSlots+slot(i))
			}
			inner.body(definition.Body)
			compiled.definitions[definition] = inner.then(inner.head(definition.Head))
			compiled.slots = max(compiled.slots, *inner.slots)
		}
	}
	return compiled
}

// hasNestedKeys is true for `p[x].y := z` and `p[x] contains y`.
func hasNestedKeys(head *ast.Head) bool {
	computed := len(head.Ref()) - len(head.Ref().GroundPrefix())
	return computed > 1 || (computed == 1 && head.RuleKind() == ast.MultiValue)
}

func emptyValue(head *ast.Head) *ast.Term {
	switch {
	case head.RuleKind() == ast.MultiValue:
		return ast.InternedEmptySet
	case !head.Ref().IsGround():
		return ast.InternedEmptyObject
	}
	return nil
}

// keyOf returns the x of `p contains x` or `p[x] := y`.
func keyOf(head *ast.Head) *ast.Term {
	if head.RuleKind() == ast.MultiValue {
		return head.Key
	}
	return head.Ref()[len(head.Ref())-1]
}

// head returns the last step of a definition, which adds a solution to the rule's value.
func (b *block) head(head *ast.Head) step {
	switch emptyValue(head) {
	case ast.InternedEmptySet:
		return addTo(resultSlot, b.plain(keyOf(head)))
	case ast.InternedEmptyObject:
		return insertInto(resultSlot, b.plain(keyOf(head)), b.plain(head.Value))
	}
	value := b.plain(head.Value)
	return func(r *Run) bool {
		term := value(r)
		r.vars[definedSlot] = term
		if earlier := r.vars[resultSlot]; earlier == nil {
			r.vars[resultSlot] = term
		} else if !r.same(earlier, term) {
			r.giveUp()
		}
		return r.vars[earlyExitSlot] != nil
	}
}
