package policy

import (
	"context"
	"encoding/json"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/admissiond/admissiond/rewrite"
)

// An input is what one dialect's rules see of one version of the document.
// It grows as rules ask for more of it.
type input struct {
	doc     *rewrite.Value
	members map[string]inputMember
	// Mutators see every version and read little, so they get a copy of their own.
	converted [phases]convertedInput
}

type inputMember struct {
	value *rewrite.Value // nil if absent
	err   error
}

type convertedInput struct {
	term *ast.Term
	// cache lets policies share the results of the libraries they have in common.
	cache topdown.VirtualCache
}

// inputFor returns an input that has all that r reads, or the error of a look-up.
func (e *evaluation) inputFor(ctx context.Context, r *rule) (*input, error) {
	in := e.inputs[r.dialect]
	if doc := e.Draft.Document(); in == nil || in.doc != doc {
		in = &input{doc: doc, members: map[string]inputMember{}}
		e.inputs[r.dialect] = in
	}
	for _, name := range r.inputs {
		member, fetched := in.members[name]
		if !fetched {
			member = e.fetch(ctx, r.dialect, name)
			in.members[name], in.converted = member, [phases]convertedInput{}
		}
		if member.err != nil {
			return nil, member.err
		}
	}
	return in, nil
}

func (e *evaluation) fetch(ctx context.Context, d dialect, name string) inputMember {
	e.clock.pause()
	defer e.clock.resume()

	fetch := e.subject.Input
	if d == nacp {
		fetch = e.subject.NACPInput
	} else if name == warningsInput && e.set.options.Model.Warnings {
		fetch = e.fetchWarnings
	}
	value, err := fetch(ctx, name, e.Draft.Document())
	return inputMember{value, err}
}

func (e *evaluation) fetchWarnings(ctx context.Context, _ string, _ *rewrite.Value) (_ *rewrite.Value, err error) {
	if e.warnings, err = e.subject.Warnings(ctx, e.final); len(e.warnings) == 0 {
		return rewrite.List(), err
	}
	encoded, err := json.Marshal(e.warnings)
	if err != nil {
		return nil, err
	}
	return rewrite.ParseReply(encoded, nil)
}

// convert returns as much of in as the rules of r's phase read.
func (e *evaluation) convert(in *input, r *rule) *convertedInput {
	converted := &in.converted[r.phase]
	if converted.term != nil {
		return converted
	}
	items := make([][2]*ast.Term, 0, len(in.members))
	for name, member := range in.members {
		if read := e.set.demands[r.dialect][r.phase].member(name); read != nil && member.value != nil && member.err == nil {
			items = append(items, ast.Item(e.terms.key(name), e.terms.term(member.value, read)))
		}
	}
	*converted = convertedInput{ast.ObjectTerm(items...), topdown.NewVirtualCache()}
	return converted
}

// tellsApart reports whether r could give other results for next than it did for in.
func (in *input) tellsApart(next *input, r *rule) bool {
	for _, name := range r.inputs {
		if r.demand.member(name).tellsApart(in.members[name].value, next.members[name].value) {
			return true
		}
	}
	return false
}
