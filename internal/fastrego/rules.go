package fastrego

import (
	"cmp"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A rule is all the definitions of one name: a complete rule, a partial one or a function.
type rule struct {
	// definitions has the first step of each definition, followed by that of each of its else branches.
	definitions [][]step
	// byDefault is nil unless the rule has a default.
	byDefault step
	slots     int
	// empty is a partial rule's value if no definition holds. It is nil for the other kinds.
	empty *ast.Term
	// document is the rule's value. It is nil if the rule takes arguments.
	document *document
	// forOneKey is a partial rule as a function of its key. It is nil unless some query asks for one key.
	forOneKey *rule
}

// The frame of a rule starts with these slots.
const (
	resultSlot  slot = iota
	definedSlot      // not nil once the definition that is running has held
	argumentSlots
)

// runRule returns the value of a rule, or nil if that is undefined.
func (r *Run) runRule(rule *rule, arguments []*ast.Term) *ast.Term {
	defer r.leave(r.enter(rule.slots))
	r.vars[resultSlot] = nil
	copy(r.vars[argumentSlots:], arguments)
	for _, branches := range rule.definitions {
		r.vars[definedSlot] = nil
		for i := 0; i < len(branches) && r.vars[definedSlot] == nil; i++ {
			if branches[i](r) {
				return r.vars[resultSlot]
			}
		}
	}
	if r.vars[resultSlot] == nil && rule.byDefault != nil {
		rule.byDefault(r)
	}
	return cmp.Or(r.vars[resultSlot], rule.empty)
}

func (b *block) rule(node *ast.TreeNode) *rule {
	compiled := b.compiler.rules[node]
	if compiled == nil {
		compiled = b.compileRule(node, func(head *ast.Head) ast.Args { return head.Args })
		if len(node.Values[0].Head.Args) == 0 {
			compiled.document = b.compiler.Program.newDocument(func(r *Run) *ast.Term { return r.runRule(compiled, nil) })
		}
		b.compiler.rules[node] = compiled
	}
	return compiled
}

// maxDefinitions is about where trying each definition takes longer than OPA's index takes to choose among them.
const maxDefinitions = 100

// compileRule compiles each definition to match its parameters against the arguments before its body.
func (b *block) compileRule(node *ast.TreeNode, parametersOf func(*ast.Head) ast.Args) *rule {
	if node.Index == nil || len(node.Children) > 0 {
		b.unsupported("a rule that others add nested keys to")
	}
	if len(node.Values) > maxDefinitions {
		b.unsupported(fmt.Sprintf("a rule with more than %d definitions", maxDefinitions))
	}
	// OPA refuses recursion, but it knows that `ports.other := ports[443]` cannot lead to itself. A dispatch does not.
	if b.compiler.unfinished[node] {
		b.unsupported("a reference that might lead back to its own rule")
	}
	b.compiler.unfinished[node] = true
	defer delete(b.compiler.unfinished, node)

	compiled, earlyExit := &rule{empty: emptyValue(node.Values[0].Head)}, hasOneValue(node.Values)
	for _, definition := range node.Values {
		if hasNestedKeys(definition.Head) || emptyValue(definition.Head) != compiled.empty {
			panic(&Unsupported{"a rule with nested computed keys", definition.Location})
		}
		var branches []step
		for branch := definition; branch != nil; branch = branch.Else {
			parameters := parametersOf(branch.Head)
			inner := b.compiler.newBlock(int(argumentSlots) + len(parameters))
			inner.at = branch.Location
			for i, parameter := range parameters {
				inner.match(parameter, argumentSlots+slot(i))
			}
			inner.body(branch.Body)
			branches = append(branches, inner.then(inner.head(branch.Head, earlyExit)))
			compiled.slots = max(compiled.slots, *inner.slots)
		}
		if definition.Default {
			compiled.byDefault = branches[0]
		} else {
			compiled.definitions = append(compiled.definitions, branches)
		}
	}
	return compiled
}

// hasOneValue reports whether all definitions give the same constant, so that the first solution settles the rule.
func hasOneValue(definitions []*ast.Rule) bool {
	var value *ast.Term
	for _, branch := range definitions {
		for ; branch != nil && !branch.Default; branch = branch.Else {
			value = cmp.Or(value, branch.Head.Value)
			if branch.Head.DocKind() != ast.CompleteDoc || !value.IsGround() || !value.Equal(branch.Head.Value) {
				return false
			}
		}
	}
	return true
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
func (b *block) head(head *ast.Head, earlyExit bool) step {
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
		return earlyExit
	}
}
