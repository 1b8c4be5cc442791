package policy

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// dropSyntax lets go of the syntax trees, which compiled rules do not need. They are most of the objects that a
// proxy keeps alive, and marking them in each garbage collection took a fifth of an admission's time.
// They are built again from the text when a rule first needs OPA's interpreter, as when it fails.
func (s *Set) dropSyntax(read *sources) {
	s.compiler = nil
	for _, p := range s.policies {
		for r := range p.allRules() {
			r.definitions, r.query = nil, nil
		}
	}
	texts, webhooks := read.texts, read.settings.webhooks
	s.withSyntax = sync.OnceValues(func() (_ *Set, err error) {
		loadsRunning.Add(1)
		defer loadsRunning.Add(-1)
		modules := map[string]*ast.Module{}
		for name, text := range texts {
			if modules[name], err = parseModule(name, text.source, text.allowV0); err != nil {
				return nil, err
			}
		}
		twin := &Set{options: s.options, store: s.store, data: s.data}
		twin.compiler = twin.compile(modules, nil)
		return twin, twin.findPolicies(webhooks)
	})
}

// syntaxOf returns the compiler, and r with its definitions and query. The time to build them is not r's fault.
func (e *evaluation) syntaxOf(r *rule) (*ast.Compiler, *rule, error) {
	if e.set.withSyntax == nil {
		return e.set.compiler, r, nil
	}
	var twin *Set
	err := e.clock.lookUp(func() (err error) {
		twin, err = e.set.withSyntax()
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	p, err := twin.policyNamed(r.policy.id)
	if err != nil {
		return nil, nil, err
	}
	return twin.compiler, p.rules[r.verb][slices.Index(r.policy.rules[r.verb], r)], nil
}
