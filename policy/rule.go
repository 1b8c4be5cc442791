package policy

import (
	"iter"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/fastrego"
)

// A rule is one query of a policy. Asking each definition on its own is what
// lets a result, an error or a time-out name its line.
type rule struct {
	at     diag.Rule
	policy *policy
	verb   verb
	// definitions and query, which binds resultVar, are nil after [Set.dropSyntax].
	definitions []*ast.Rule
	query       ast.Body
	// whole queries give all results at once, as a list or set. The others give one per solution.
	whole bool

	// compiled is nil if the query is left to OPA's interpreter, and unsupported then says why.
	compiled    *fastrego.Query
	unsupported *fastrego.Unsupported

	demand *demand
	// inputs are the members of input that the rule gets.
	inputs []string
	// readsAnyInput is true if the rule uses input whole, or under a computed key.
	readsAnyInput bool
	// usesClock, usesNetwork and usesNotation say which builtins the rule may call, also through other rules.
	usesClock, usesNetwork, usesNotation bool
}

const resultVar = ast.Var("__result__")

// newRules makes a query of each definition's own body, unless the results only
// make sense together: a JSON patch has an order, and `:=` may have a default.
func (s *Set) newRules(p *policy, v verb, definitions []*ast.Rule) []*rule {
	result, first := ast.NewTerm(resultVar), definitions[0]
	if (p.dialect == nacp && v == mutate) || first.Head.RuleKind() != ast.MultiValue {
		whole := s.newRule(p, v, definitions, ast.NewBody(ast.Equality.Expr(result, ast.NewTerm(first.Ref()))))
		whole.whole = true
		return []*rule{whole}
	}
	rules := make([]*rule, len(definitions))
	for i, definition := range definitions {
		query := slices.Clone(definition.Body)
		query.Append(ast.Equality.Expr(result, definition.Head.Key))
		rules[i] = s.newRule(p, v, definitions[i:i+1], query)
	}
	return rules
}

func (s *Set) newRule(p *policy, v verb, definitions []*ast.Rule, query ast.Body) *rule {
	place, model := definitions[0].Location, s.options.Model
	r := &rule{
		at:     diag.Rule{ID: p.id, File: place.File, Line: place.Row},
		policy: p, verb: v, definitions: definitions, query: query, demand: s.demandOf(definitions),
	}
	r.readsAnyInput = r.demand.whole || r.demand.each != nil
	for _, name := range slices.Sorted(maps.Keys(model.inputs(p.dialect))) {
		switch {
		case v == mutate && model.isAfterMutation(name):
		case r.demand.named(name) != nil, r.readsAnyInput && !model.isOnlyByName(name):
			r.inputs = append(r.inputs, name)
		}
	}
	for _, used := range s.withDependencies(definitions) {
		ast.WalkRefs(used, func(ref ast.Ref) bool {
			name := ref.String()
			r.usesClock = r.usesClock || name == ast.NowNanos.Name
			r.usesNetwork = r.usesNetwork || slices.Contains(networkBuiltins, name)
			r.usesNotation = r.usesNotation || name == notationBuiltin
			return false
		})
	}
	return r
}

func (r *rule) phase() phase {
	if r.verb == mutate {
		return mutating
	}
	return judging
}

// allRules yields p's deny, warn and mutate rules, in that order.
func (p *policy) allRules() iter.Seq[*rule] {
	return func(yield func(*rule) bool) {
		for _, rules := range p.rules {
			for _, r := range rules {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// firstRule stands for the policy where no one rule is at fault.
func (p *policy) firstRule() *rule {
	return p.findRule(func(*rule) bool { return true })
}

// findRule returns the first of p's rules that matches, or nil.
func (p *policy) findRule(matches func(*rule) bool) *rule {
	for r := range p.allRules() {
		if matches(r) {
			return r
		}
	}
	return nil
}

// gatherDemands works out how much of each input must be converted for OPA.
func (s *Set) gatherDemands() {
	s.read, s.named = map[string]bool{}, map[string]bool{}
	for _, p := range s.policies {
		if !p.enabled() {
			continue
		}
		for r := range p.allRules() {
			for _, name := range r.inputs {
				s.read[name], s.named[name] = true, s.named[name] || r.names(name, nil)
				if p.webhook == nil {
					s.demands[p.dialect][r.phase()].key(name).include(r.demand.member(name))
				}
			}
		}
	}
}
