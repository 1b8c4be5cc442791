package main

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

// prepare returns a query for the deny rule of each of sources, and one query for all of them.
func prepare(ctx context.Context, sources map[string]string) (each []rego.PreparedEvalQuery, all rego.PreparedEvalQuery, err error) {
	compiler, err := ast.CompileModules(sources)
	if err != nil {
		return nil, all, err
	}
	var rules []string
	for _, module := range compiler.Modules {
		rule := module.Package.Path.String() + ".deny"
		query, err := rego.New(rego.Compiler(compiler), rego.Query(rule)).PrepareForEval(ctx)
		if err != nil {
			return nil, all, err
		}
		each, rules = append(each, query), append(rules, rule)
	}
	all, err = rego.New(rego.Compiler(compiler), rego.Query("["+strings.Join(rules, ",")+"]")).PrepareForEval(ctx)
	return each, all, err
}

// evaluationCost returns the CPU time that OPA alone needs for queries, on input that is already parsed.
func evaluationCost(ctx context.Context, j *job, duration time.Duration, queries ...rego.PreparedEvalQuery) (time.Duration, error) {
	input, err := inputOf(j)
	if err != nil {
		return 0, err
	}

	self := contender{pid: os.Getpid()}
	before, _, err := self.usage()
	if err != nil {
		return 0, err
	}
	var evaluations time.Duration
	for end := time.Now().Add(duration); time.Now().Before(end); evaluations++ {
		for _, query := range queries {
			if _, err := query.Eval(ctx, rego.EvalParsedInput(input)); err != nil {
				return 0, err
			}
		}
	}
	after, _, err := self.usage()
	return (after - before) / max(evaluations, 1), err
}

func inputOf(j *job) (ast.Value, error) {
	body, err := rewrite.Parse(j.next(), nil)
	if err != nil {
		return nil, err
	}
	view := new(jobspec.Viewer).View(body.Get("Job"))
	return ast.ValueFromReader(strings.NewReader(rewrite.Object().With("job", view).With("tasks", jobspec.Tasks(view)).String()))
}
