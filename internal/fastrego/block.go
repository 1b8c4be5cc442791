package fastrego

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A step evaluates one part of an expression, and calls the next step for each way in which that holds.
// It returns true to stop the search for more.
type step func(*Run) (stop bool)

// A value computes a term. It returns nil for undefined.
type value func(*Run) *ast.Term

// A slot is the position of a variable, or of an intermediate result, in [Run.vars].
type slot int

func (s slot) value() value { return func(r *Run) *ast.Term { return r.vars[s] } }

// A block is a body while it is being compiled. OPA's compiler has put the expressions in an
// order in which they can run, so it is known at each of them which variables have a value.
type block struct {
	compiler *Compiler
	// slots counts those that the frame needs so far. Nested blocks share it.
	slots *int
	bound map[ast.Var]slot
	// links make the steps so far, each once the step after it is known.
	links []func(next step) step
	at    *ast.Location
}

// newBlock starts a frame whose first slots are reserved.
func (c *Compiler) newBlock(reserved int) *block {
	return &block{compiler: c, slots: &reserved, bound: map[ast.Var]slot{}}
}

// nested starts a block that sees b's variables and keeps its own to itself.
func (b *block) nested() *block {
	return &block{compiler: b.compiler, slots: b.slots, bound: maps.Clone(b.bound), at: b.at}
}

// newSlots returns the first of n slots in a row.
func (b *block) newSlots(n int) slot {
	*b.slots += n
	return slot(*b.slots - n)
}

func (b *block) link(link func(next step) step) { b.links = append(b.links, link) }

// require adds a step that goes on only if holds does.
func (b *block) require(holds func(*Run) bool) {
	b.link(func(next step) step {
		return func(r *Run) bool { return holds(r) && next(r) }
	})
}

// store adds a step that goes on only if v is defined, and keeps it in a slot.
func (b *block) store(v value) slot {
	s := b.newSlots(1)
	b.link(func(next step) step {
		return func(r *Run) bool {
			term := v(r)
			r.vars[s] = term
			return term != nil && next(r)
		}
	})
	return s
}

// then ends the block with last, which runs for each solution, and returns the first step.
func (b *block) then(last step) step {
	for _, link := range slices.Backward(b.links) {
		last = link(last)
	}
	return last
}

func (b *block) unsupported(what string) { panic(&Unsupported{what, b.at}) }
