package fastrego

import (
	"cmp"

	"github.com/open-policy-agent/opa/v1/ast"
)

// runRule runs the definitions of a rule that OPA's index chooses, and returns its value.
func (r *Run) runRule(rule *rule, arguments []*ast.Term) *ast.Term {
	defer r.leave(r.enter(rule.slots))
	clear(r.vars[:argumentSlots])
	copy(r.vars[argumentSlots:], arguments)

	chosen := rule.always
	if chosen == nil {
		var err error
		if chosen, err = rule.index.Lookup((*resolver)(r)); err != nil {
			r.giveUp()
		}
		defer ast.IndexResultPool.Put(chosen)
	}
	if chosen.EarlyExit {
		r.vars[earlyExitSlot] = ast.InternedTerm(true)
	}
	for _, definition := range chosen.Rules {
		r.vars[definedSlot] = nil
		stop := rule.definitions[definition](r)
		for _, otherwise := range chosen.Else[definition] {
			if r.vars[definedSlot] == nil {
				stop = rule.definitions[otherwise](r)
			}
		}
		if stop {
			break
		}
	}
	if r.vars[resultSlot] == nil && chosen.Default != nil {
		rule.definitions[chosen.Default](r)
	}
	return cmp.Or(r.vars[resultSlot], rule.empty)
}

// A resolver tells OPA's index the values that it chooses definitions by.
type resolver Run

func (resolver *resolver) Resolve(ref ast.Ref) (ast.Value, error) {
	r, keys, member := (*Run)(resolver), ref[1:], (*Run).member
	var current *ast.Term
	switch {
	case ref[0].Equal(ast.InputRootDocument):
		current = r.readInput()
	case ref[0].Equal(ast.FunctionArgRootDocument):
		position, _ := ref[1].Value.(ast.Number).Int()
		return r.vars[argumentSlots+slot(position)].Value, nil
	default:
		current, member = r.storedData(), (*Run).storedMember
	}
	for i := 0; i < len(keys) && current != nil; i++ {
		current = member(r, current, keys[i])
	}
	if current == nil {
		return nil, nil
	}
	return current.Value, nil
}

// fixedChoice returns the definitions that an index chooses without asking for any value, or nil if it asks.
func fixedChoice(index ast.RuleIndex) *ast.IndexResult {
	var asked probe
	chosen, err := index.Lookup(&asked)
	if asked || err != nil {
		return nil
	}
	return chosen
}

// A probe is a resolver that only notes whether it was asked.
type probe bool

func (p *probe) Resolve(ast.Ref) (ast.Value, error) {
	*p = true
	return nil, nil
}
