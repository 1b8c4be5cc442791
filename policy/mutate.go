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
			return e.failure(changedBy[0], fmt.Errorf(
				"the document is still changing after %d rounds, lately by %s", maxRounds, namesOf(slices.Concat(before, changedBy))))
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

func (e *evaluation) round(ctx context.Context, policies []*policy) ([]diag.Rule, error) {
	var patches []rewrite.Patch
	for _, p := range policies {
		if p.dialect != native || e.subject.Frozen {
			continue
		}
		err := e.each(ctx, p, mutate, func(r *rule, result *rewrite.Value) error {
			patch, err := patchOf(result, r.at)
			patches = append(patches, patch)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(patches) == 0 {
		return nil, nil
	}
	changedBy, err := e.Draft.Round(e.clock.ctx, patches)
	if err != nil {
		return nil, e.failure(patches[0].By, err)
	}
	return changedBy, nil
}

func (e *evaluation) patchNACP(ctx context.Context, p *policy) error {
	var operations []*rewrite.Value
	err := e.each(ctx, p, mutate, func(_ *rule, operation *rewrite.Value) error {
		operations = append(operations, operation)
		return nil
	})
	if err != nil || len(operations) == 0 {
		return err
	}
	at := p.rules[mutate][0].at
	if err := e.Draft.JSONPatch(e.clock.ctx, operations, at); err != nil {
		return e.failure(at, err)
	}
	return nil
}
