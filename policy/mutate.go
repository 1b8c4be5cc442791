package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// maxRounds is far more than injections that build on each other need.
const maxRounds = 8

// mutate applies the native policies' patches until they ask for nothing new.
func (e *evaluation) mutate(ctx context.Context, policies []*policy) error {
	var before []diag.Rule
	for round := 0; ; round++ {
		changedBy, err := e.round(ctx, policies)
		if err != nil || len(changedBy) == 0 {
			return err
		}
		if round == maxRounds {
			names := namesOf(slices.Concat(before, changedBy))
			cause := fmt.Errorf("the document is still changing after %d rounds, lately by %s", maxRounds, names)
			return e.failure(changedBy[0], cause)
		}
		before = changedBy
	}
}

func namesOf(rules []diag.Rule) string {
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.ID
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}

// round asks every mutate rule about the draft as it is now, and returns the rule behind each edit.
func (e *evaluation) round(ctx context.Context, policies []*policy) ([]diag.Rule, error) {
	var answers [][]rewrite.Patch
	var busiest *rule // the time that it takes to apply the patches counts against the rule with the most
	var most int
	for _, p := range policies {
		if p.dialect != native {
			continue
		}
		err := e.eachRule(ctx, "mutate", p, p.rules[mutate], func(ctx context.Context, r *rule) error {
			asked, err := e.patchesOf(ctx, r)
			if len(asked) > most {
				busiest, most = r, len(asked)
			}
			answers = append(answers, asked)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	patches := slices.Concat(answers...)
	if len(patches) == 0 {
		return nil, nil
	}
	e.clock.charge(busiest)
	changedBy, err := e.draft.Round(e.clock.ctx, patches)
	if err != nil {
		return nil, e.failure(patches[0].By, err)
	}
	return changedBy, nil
}

// An answer is what a mutate rule gave for an input.
type answer struct {
	input   *input
	patches []rewrite.Patch
}

// patchesOf evaluates a mutate rule, unless no patch since its last answer has touched what it reads.
func (e *evaluation) patchesOf(ctx context.Context, r *rule) ([]rewrite.Patch, error) {
	in, err := e.inputFor(ctx, r)
	if err != nil {
		return nil, err
	}
	if last, asked := e.answers[r]; asked && !last.input.differs(in, r) {
		return last.patches, nil
	}
	results, err := e.evaluate(r, in)
	if err != nil {
		return nil, err
	}
	patches := make([]rewrite.Patch, len(results))
	for i, result := range results {
		if patches[i], err = patchOf(result, r.at); err != nil {
			return nil, e.failure(r.at, err)
		}
	}
	e.answers[r] = answer{in, patches}
	return patches, nil
}

// patchNACP applies the patch rule of a policy in NACP's dialect, once.
func (e *evaluation) patchNACP(ctx context.Context, p *policy) error {
	return e.eachRule(ctx, "mutate", p, p.rules[mutate], func(ctx context.Context, r *rule) error {
		operations, err := e.resultsOf(ctx, r)
		if err != nil || len(operations) == 0 {
			return err
		}
		if err := e.draft.JSONPatch(e.clock.ctx, operations, r.at); err != nil {
			return e.failure(r.at, err)
		}
		return nil
	})
}
