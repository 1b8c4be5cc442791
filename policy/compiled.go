package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/internal/fastrego"
)

// An evaluator is one of the two ways to run a rule. Both give the same results.
type evaluator uint8

const (
	compiled    evaluator = iota // by fastrego, wherever that can
	interpreted                  // by OPA
	evaluators
)

// compileQueries takes the rules off OPA's interpreter, as far as they keep to what fastrego runs.
func (s *Set) compileQueries() {
	compiler := fastrego.NewCompiler(s.compiler, s.data)
	s.program = compiler.Program
	for _, p := range s.policies {
		if p.enabled() && p.webhook == nil {
			for r := range p.allRules() {
				r.compiled, r.unsupported = compiler.Compile(r.query, resultVar)
			}
		}
	}
}

// Interpreted says which enabled policies have rules that only OPA's interpreter can run, which takes
// several times as long. A line reads like "policy p is interpreted because of the keyword with, at p.rego:7".
func (s *Set) Interpreted() (lines []string) {
	for _, p := range s.policies {
		for r := range p.allRules() {
			if r.unsupported == nil {
				continue
			}
			at := cmp.Or(r.unsupported.At, r.definitions[0].Location)
			line := fmt.Sprintf("policy %s is interpreted because of %s, at %s:%d", p.id, r.unsupported.What, at.File, at.Row)
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// solveCompiled returns what [evaluation.interpret] would, or false. It leaves every
// error to that, and every query of a set whose author wants to see the lines run.
func (e *evaluation) solveCompiled(r *rule, from *input) (solutions []*ast.Term, ok bool) {
	if r.compiled == nil || e.set.tracer != nil || e.set.observer.Explain != "" {
		return nil, false
	}
	in := e.convert(from, r, compiled)
	e.clock.charge(r)
	if in.run == nil {
		in.run = e.set.program.NewRun(e.queryContext, fastrego.Options{
			Cancel: e.clock.cancel, Time: e.admission.now, StrictBuiltinErrors: r.policy.dialect.isStrict(),
		})
		e.runs = append(e.runs, in.run)
	}
	return in.run.Solve(r.compiled, in.term)
}
