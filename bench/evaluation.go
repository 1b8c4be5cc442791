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

// evaluationCost returns the CPU time that OPA alone needs for the deny rules
// of sources, in one prepared query on input that is already parsed.
func evaluationCost(ctx context.Context, sources map[string]string, j *job, duration time.Duration) (time.Duration, error) {
	var options []func(*rego.Rego)
	var rules []string
	for name, source := range sources {
		module, err := ast.ParseModule(name, source)
		if err != nil {
			return 0, err
		}
		options, rules = append(options, rego.ParsedModule(module)), append(rules, module.Package.Path.String()+".deny")
	}
	query, err := rego.New(append(options, rego.Query("["+strings.Join(rules, ",")+"]"))...).PrepareForEval(ctx)
	if err != nil {
		return 0, err
	}
	input, err := inputOf(j)
	if err != nil {
		return 0, err
	}

	self := contender{pid: os.Getpid()}
	before, _, err := self.usage()
	var evaluations time.Duration
	for end := time.Now().Add(duration); err == nil && time.Now().Before(end); evaluations++ {
		_, err = query.Eval(ctx, rego.EvalParsedInput(input))
	}
	if err != nil {
		return 0, err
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
