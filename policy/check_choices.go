package policy

import (
	"errors"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/internal/suggest"
)

// comparisons are the builtins behind =, ==, != and `in`.
var comparisons = []string{ast.Equality.Name, ast.Equal.Name, ast.NotEqual.Name, ast.Member.Name}

// checkChoices refuses a comparison of an input with a string that is none of its [Model.Choices].
func (m *Model) checkChoices(rules []*ast.Rule) error {
	var mistakes []error
	for _, r := range rules {
		for branch := r; branch != nil; branch = branch.Else {
			names := namesIn(branch)
			ast.WalkExprs(branch.Body, func(expr *ast.Expr) bool {
				if expr.IsCall() && slices.Contains(comparisons, expr.Operator().String()) {
					a, b := expr.Operand(0), expr.Operand(1)
					mistakes = append(mistakes, m.checkChoice(names.expand(a), b), m.checkChoice(names.expand(b), a))
				}
				return false
			})
		}
	}
	return errors.Join(mistakes...)
}

func (m *Model) checkChoice(place ast.Ref, compared *ast.Term) error {
	choices := m.Choices[place.String()]
	if choices == nil {
		return nil
	}
	literals, isCollection := elements(compared)
	if !isCollection {
		literals = []*ast.Term{compared}
	}
	var strangers []*ast.Term
	for _, literal := range literals {
		if text, ok := literal.Value.(ast.String); ok && !slices.Contains(choices, string(text)) {
			strangers = append(strangers, literal)
		}
	}
	for _, stranger := range strangers {
		// Beside a value that can occur, an extra one is harmless, unless it is a slip for another.
		if text, _ := stranger.Value.(ast.String); len(strangers) == len(literals) || suggest.Closest(string(text), choices) != "" {
			return mistakeAt(stranger.Location, "%v is never %v: it is one of %s", place, text, strings.Join(choices, ", "))
		}
	}
	return nil
}

// expand returns term as a reference, with each variable at its head replaced by what it stands for.
func (n names) expand(term *ast.Term) ast.Ref {
	ref, isRef := term.Value.(ast.Ref)
	if !isRef {
		ref = ast.Ref{term}
	}
	for range len(n) { // variables may refer to each other
		head, _ := ref[0].Value.(ast.Var)
		if len(n[head]) != 1 {
			break
		}
		ref = n[head][0].Concat(ref[1:])
	}
	return ref
}
