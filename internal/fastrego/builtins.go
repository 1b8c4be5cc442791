package fastrego

import (
	"errors"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// callBuiltin compiles a call. Its terms are the operands and, unless the call is a condition, the output.
func (b *block) callBuiltin(name string, terms []*ast.Term) {
	builtin, call := ast.BuiltinMap[name], topdown.GetBuiltin(name)
	readsClock := name == ast.NowNanos.Name || strings.HasPrefix(name, "crypto.x509.") // certificates expire
	// What prints, sends or draws lots must not happen twice, as it would if OPA had to be asked after all.
	if builtin == nil || call == nil || builtin.Decl.Result() == nil || (builtin.Nondeterministic && !readsClock) {
		b.unsupported("the builtin " + strings.TrimPrefix(name, "internal."))
	}
	if builtin.Relation {
		b.callRelation(call, terms)
		return
	}
	if builtin == ast.ObjectGet {
		call = withRecords(call)
	}
	arity := builtin.Decl.Arity()
	operands := b.operands(terms[:arity])
	output := b.store(func(r *Run) *ast.Term {
		r.checkCancel()
		r.varies, r.output = r.varies || readsClock, nil
		if err := call(r.builtins, operands(r), r.setOutput); err != nil {
			r.tolerate(err)
		}
		return r.output
	})
	if len(terms) == arity {
		b.requireTruthy(output)
	} else {
		b.match(terms[arity], output)
	}
}

// operands returns the function that computes terms into slots of the frame, which spares each call an allocation.
func (b *block) operands(terms []*ast.Term) func(*Run) []*ast.Term {
	values, first := b.allPlain(terms), b.newSlots(len(terms))
	end := first + slot(len(terms))
	return func(r *Run) []*ast.Term {
		operands := r.vars[first:end:end]
		for i, v := range values {
			operands[i] = v(r)
		}
		return operands
	}
}

// tolerate gives up, unless a builtin's error only makes its call undefined.
func (r *Run) tolerate(err error) {
	if _, isHalt := errors.AsType[topdown.Halt](err); isHalt || r.strict {
		r.giveUp()
	}
	r.varies = true // a strict run would fail here
}

var errStop = topdown.Halt{Err: errors.New("no more outputs are needed")}

// callRelation compiles a call of walk, the one builtin with many outputs.
// It is handed the output as written, since it skips the paths that cannot match.
func (b *block) callRelation(call topdown.BuiltinFunc, terms []*ast.Term) {
	if len(terms) != 2 {
		b.unsupported("walk without an output")
	}
	for name := range terms[1].Vars() {
		if _, bound := b.bound[name]; bound {
			b.unsupported("walk with a bound variable in its output")
		}
	}
	operand, pattern, output := b.plain(terms[0]), detach(terms[1]), b.newSlots(1)
	b.link(func(next step) step {
		return func(r *Run) (stop bool) {
			err := call(r.builtins, []*ast.Term{operand(r), pattern}, func(term *ast.Term) error {
				r.checkCancel()
				r.vars[output] = term
				if stop = next(r); stop {
					return errStop
				}
				return nil
			})
			if err != nil && !stop {
				r.tolerate(err)
			}
			return stop
		}
	})
	b.match(terms[1], output)
}
