package policy

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A Suite is a folder's policies with their tests. It notes which lines run,
// in the Rego tests and in whatever its sets admit.
type Suite struct {
	set *Set
	// policies and tests are by file. All but the _test.rego files count as policies.
	policies, tests map[string]*ast.Module
	// compiled has both.
	compiled *Set
	coverage *cover.Cover
}

// LoadSuite is [Load], with the tests.
func LoadSuite(files fs.FS, options Options) (*Suite, error) {
	read, err := readSources(files)
	if err != nil {
		return nil, err
	}
	set, err := newSet(read, options)
	if err != nil {
		return nil, err
	}
	s := &Suite{set: set, policies: read.modules, compiled: new(*set), coverage: cover.New()}
	s.tests, err = read.parseModules(func(name string) bool { return strings.HasSuffix(name, testSuffix) })
	if err != nil {
		return nil, err
	}
	if s.compiled.compiler = set.compile(s.modules(), nil); s.compiled.compiler.Failed() {
		return nil, explainAll(s.compiled.compiler.Errors)
	}
	set.tracer = newRuleTracer(s.coverage, set.compiler)
	return s, nil
}

func (s *Suite) modules() map[string]*ast.Module {
	all := maps.Clone(s.policies)
	maps.Copy(all, s.tests)
	return all
}

// Set returns the policies as they are set. Given some IDs, it returns
// only those policies, enforced and without exemptions.
func (s *Suite) Set(only ...string) (*Set, error) {
	if len(only) == 0 {
		return s.set, nil
	}
	chosen := *s.set
	chosen.policies = nil
	for _, id := range slices.Compact(slices.Sorted(slices.Values(only))) {
		p, err := s.set.policyNamed(id)
		if err != nil {
			return nil, err
		}
		chosen.policies = append(chosen.policies, p.enforcedEverywhere())
	}
	chosen.gatherDemands()
	return &chosen, nil
}

// Coverage returns the share of the policies' lines that have run so far, from 0 to 100,
// and by file the lines that have not, in order.
func (s *Suite) Coverage() (percent float64, missed map[string][]int) {
	missed = map[string][]int{}
	var hits, misses int
	for name, file := range s.coverage.Report(s.policies).Files {
		if s.policies[name] == nil {
			continue
		}
		unrun := rowsOf(file.NotCovered)
		if len(unrun) > 0 {
			missed[name] = unrun
		}
		misses += len(unrun)
		hits += len(slices.DeleteFunc(rowsOf(file.Covered), func(row int) bool { return slices.Contains(unrun, row) }))
	}
	return 100 * float64(hits) / float64(max(hits+misses, 1)), missed
}

func rowsOf(ranges []cover.Range) (rows []int) {
	for _, r := range ranges {
		for row := r.Start.Row; row <= r.End.Row; row++ {
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// A ruleTracer credits a rule's head when its body holds. OPA does not,
// because an admission asks for the body and not for the rule.
type ruleTracer struct {
	*cover.Cover
	byFirstExpr map[*ast.Expr]*ast.Rule
}

func newRuleTracer(coverage *cover.Cover, compiler *ast.Compiler) ruleTracer {
	tracer := ruleTracer{coverage, map[*ast.Expr]*ast.Rule{}}
	for _, module := range compiler.Modules {
		for _, r := range module.Rules {
			tracer.byFirstExpr[r.Body[0]] = r
		}
	}
	return tracer
}

func (t ruleTracer) TraceEvent(event topdown.Event) {
	body, isBody := event.Node.(ast.Body)
	if isBody && event.Op == topdown.ExitOp && len(body) > 0 && t.byFirstExpr[body[0]] != nil {
		event.Node = t.byFirstExpr[body[0]]
	}
	t.Cover.TraceEvent(event)
}
