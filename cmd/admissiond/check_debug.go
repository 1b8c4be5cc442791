package main

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/admissiond/admissiond/internal/check"
	"github.com/admissiond/admissiond/internal/report"
	"github.com/admissiond/admissiond/policy"
)

// A debugger gathers what --explain and --profile show. It is safe for concurrent use.
type debugger struct {
	policies *policy.Set
	explain  string

	mu sync.Mutex
	// explained has, for each target, the rules of each admission.
	explained [][][]policy.Explanation
	// costs is nil without --profile.
	costs map[string]report.Cost
}

func newDebugger(policies *policy.Set, explain string, profile bool, targets int) (*debugger, error) {
	if _, err := policies.Observed(policy.Observer{Explain: explain}); err != nil {
		return nil, fmt.Errorf("--explain: %w", err)
	}
	d := &debugger{policies: policies, explain: explain, explained: make([][][]policy.Explanation, targets)}
	if profile {
		d.costs = map[string]report.Cost{}
	}
	return d, nil
}

// policiesFor returns the set to judge the target with that index by.
func (d *debugger) policiesFor(target int) *policy.Set {
	observer := policy.Observer{Explain: d.explain}
	if d.explain != "" {
		observer.Explained = func(rules []policy.Explanation) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.explained[target] = append(d.explained[target], rules)
		}
	}
	if d.costs != nil {
		observer.Cost = func(name string, took time.Duration) {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.costs[name] = report.Cost{Total: d.costs[name].Total + took, Longest: max(d.costs[name].Longest, took)}
		}
	}
	observed, _ := d.policies.Observed(observer) // newDebugger has tried the name
	return observed
}

// text returns what was gathered, as paragraphs that each end in a blank line.
func (d *debugger) text(targets []check.Target, policyDir string) string {
	var text strings.Builder
	for i, admissions := range d.explained {
		if d.explain != "" && admissions == nil {
			admissions = append(admissions, nil)
		}
		for _, rules := range admissions {
			text.WriteString(report.Explanation(targets[i].Name(), rules, policyDir) + "\n")
		}
	}
	if d.costs != nil {
		text.WriteString(report.Profile(d.costs, len(targets), d.policies.Interpreted()) + "\n")
	}
	return text.String()
}
