package policy

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/fastrego"
	"github.com/admissiond/admissiond/rewrite"
)

// An input is what one dialect's rules see of one version of the document.
// It grows as rules ask for more of it.
type input struct {
	doc       *rewrite.Value
	members   map[string]inputMember
	converted map[audience]*convertedInput
}

type inputMember struct {
	value *rewrite.Value // nil if absent
	err   error
}

// An audience is the rules that share one conversion of an input.
type audience struct {
	// Mutate rules see every version and read little, so they get a copy of their own.
	phase phase
	// A rule that uses input whole must see its own members and no others. This lists them.
	members string
	by      evaluator
}

type convertedInput struct {
	term *ast.Term
	// members counts the members that the input had when term was made.
	members int
	// The audience's evaluator keeps its results in run or in cache, so that
	// policies share those of the libraries they have in common.
	run   *fastrego.Run
	cache topdown.VirtualCache
}

// inputFor returns an input that has all that r reads, or the error of a look-up.
func (e *evaluation) inputFor(ctx context.Context, r *rule) (*input, error) {
	if slices.ContainsFunc(e.subject.Unknown, func(path []string) bool { return r.reads(path[0], path[1:]) }) {
		return nil, ErrOffline
	}
	for _, name := range r.inputs {
		if err := e.member(ctx, r.policy.dialect, name).err; err != nil {
			return nil, e.lookUpFailure(r, err)
		}
	}
	return e.currentInput(r.policy.dialect), nil
}

// lookUpFailure passes on the error of a look-up that r needed. Only an [InputError] is laid at r's door.
func (e *evaluation) lookUpFailure(r *rule, err error) error {
	if _, ok := errors.AsType[*InputError](err); ok {
		return e.failure(r.at, err)
	}
	return err
}

func (e *evaluation) currentInput(d dialect) *input {
	if doc := e.draft.Document(); e.inputs[d] == nil || e.inputs[d].doc != doc {
		e.inputs[d] = &input{doc: doc, members: map[string]inputMember{}, converted: map[audience]*convertedInput{}}
	}
	return e.inputs[d]
}

// member returns a member of input for the current draft. It asks the subject once.
func (e *evaluation) member(ctx context.Context, d dialect, name string) inputMember {
	in := e.currentInput(d)
	member, known := in.members[name]
	switch {
	case known:
	case d == nacp:
		member = e.fetch(ctx, e.subject.NACPInput, name, in.doc)
	case e.set.options.Model.isAfterMutation(name):
		member = e.afterMutationMember(ctx, name)
	default:
		member = e.fetch(ctx, e.subject.Input, name, in.doc)
	}
	in.members[name] = member
	return member
}

func (e *evaluation) fetch(ctx context.Context, from InputFunc, name string, doc *rewrite.Value) (member inputMember) {
	member.err = e.clock.lookUp(func() (err error) {
		member.value, err = from(ctx, name, doc)
		return err
	})
	return member
}

func (e *evaluation) afterMutationMember(ctx context.Context, name string) inputMember {
	member, known := e.afterMutation[name]
	if !known {
		member = e.fetch(ctx, e.set.options.Model.source(e.subject, e.noteUpgradable), name, e.final)
		e.afterMutation[name] = member
	}
	return member
}

func (e *evaluation) noteUpgradable(d diag.Diagnostic) {
	key := warningKey{d.Code, d.Pointer.String()}
	e.upgradable[key] = append(e.upgradable[key], d)
}

// source returns the function that builds any of a subject's native inputs.
// It hands each entry of input.warnings and input.preflight to note.
func (m *Model) source(subject *Subject, note func(diag.Diagnostic)) InputFunc {
	return func(ctx context.Context, name string, doc *rewrite.Value) (*rewrite.Value, error) {
		var list func(context.Context, *rewrite.Value) ([]diag.Diagnostic, error)
		switch {
		case name == warningsInput && m.Warnings:
			list = subject.Warnings
		case name == preflightInput && m.Preflight:
			list = subject.Preflight
		default:
			return subject.Input(ctx, name, doc)
		}
		if list == nil {
			return rewrite.List(), nil
		}
		found, err := list(ctx, doc)
		if err != nil || len(found) == 0 {
			return rewrite.List(), err
		}
		for _, d := range found {
			note(d)
		}
		encoded, err := json.Marshal(diag.JSONVersion2.Diagnostics(found))
		if err != nil {
			return nil, err
		}
		return rewrite.ParseReply(encoded, nil)
	}
}

// convert returns as much of in as r and the other rules of its phase read.
func (e *evaluation) convert(in *input, r *rule, by evaluator) *convertedInput {
	who, terms := audience{phase: r.phase(), by: by}, &e.terms[by]
	if r.readsAnyInput {
		who.members = strings.Join(r.inputs, " ")
	}
	converted := in.converted[who]
	if converted == nil {
		// The cache outlasts the arrival of a new member: no rule that reads it has run yet.
		converted = &convertedInput{}
		in.converted[who] = converted
	} else if converted.members == len(in.members) {
		return converted
	}

	e.clock.charge(nil)
	items := make([][2]*ast.Term, 0, len(in.members))
	for name, member := range in.members {
		read := e.set.demands[r.policy.dialect][who.phase].member(name)
		hidden := r.readsAnyInput && !slices.Contains(r.inputs, name)
		if read != nil && member.value != nil && member.err == nil && !hidden {
			items = append(items, ast.Item(terms.key(name), terms.term(member.value, read)))
		}
	}
	converted.term, converted.members = ast.ObjectTerm(items...), len(in.members)
	return converted
}

// differs reports whether r could give other results for next than it did for in.
func (in *input) differs(next *input, r *rule) bool {
	for _, name := range r.inputs {
		if r.demand.member(name).differs(in.members[name].value, next.members[name].value) {
			return true
		}
	}
	return false
}
