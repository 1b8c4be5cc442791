package fastrego

import (
	"context"
	"strconv"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// Options configure a [Run], as their namesakes do a query of OPA's.
type Options struct {
	Cancel topdown.Cancel
	Time   time.Time
	// StrictBuiltinErrors makes a builtin's error the query's. Without it, the call is only undefined.
	StrictBuiltinErrors bool
}

// A Run solves queries on one input, and lets them share the results of rules and functions.
// It belongs to one goroutine.
type Run struct {
	program  *Program
	input    *ast.Term
	strict   bool
	builtins topdown.BuiltinContext

	// vars is the frame of the rule that is running. Its callees take theirs from frames, at firstFree.
	vars, frames []*ast.Term
	firstFree    int
	// items holds the items of all unfinished arrays.
	items []*ast.Term
	// output is what the last builtin gave, through setOutput.
	output    *ast.Term
	setOutput func(*ast.Term) error

	// documents has those that are not constants, by [document.number].
	documents []result
	calls     callCache
	// varies is set once the rule that is running has used something that another run may see differently:
	// the input, the clock or a tolerated error. A result without that is a constant: see [document].
	varies bool
}

// NewRun returns a run that has worked out nothing yet.
func (p *Program) NewRun(ctx context.Context, options Options) *Run {
	r, isUsed := p.closedRuns.Get().(*Run)
	if !isUsed {
		r = &Run{program: p, documents: make([]result, p.documents), frames: make([]*ast.Term, usualSlots)}
		r.setOutput = func(output *ast.Term) error {
			r.output = output
			return nil
		}
	}
	r.strict = options.StrictBuiltinErrors
	r.builtins = topdown.BuiltinContext{
		Context: ctx, Cancel: options.Cancel, Metrics: metrics.NoOp(),
		Time: ast.NewTerm(ast.Number(strconv.FormatInt(options.Time.UnixNano(), 10))),
	}
	return r
}

// Close forgets all that a run has seen, and leaves its memory to a later one.
func (r *Run) Close() {
	const maxKept = 1000 // a run that grew beyond this would slow down each small one after it
	if len(r.calls.calls) > maxKept || cap(r.items) > maxKept || len(r.frames) > maxKept {
		return
	}
	clear(r.documents)
	clear(r.frames)
	clear(r.items[:cap(r.items)])
	r.calls.clear()
	r.input, r.output, r.builtins = nil, nil, topdown.BuiltinContext{}
	r.program.closedRuns.Put(r)
}

// Solve returns a query's solutions in OPA's order. It returns false if OPA has to be asked: after an error,
// a cancellation or a value that OPA treats in a special way. The run is still good for other queries.
//
// From one call to the next, input may gain members that no query has read yet. Nil is an undefined input.
func (r *Run) Solve(q *Query, input *ast.Term) (solutions []*ast.Term, ok bool) {
	defer func() { ok = caught[*gaveUp](recover()) == nil }()
	r.input, r.items = input, r.items[:0]
	r.checkCancel()
	found := r.document(q.solutions).Value.(*ast.Array)
	solutions = make([]*ast.Term, found.Len())
	for i := range solutions {
		solutions[i] = found.Elem(i)
	}
	return solutions, true
}

type gaveUp struct{}

func (*Run) giveUp() { panic(&gaveUp{}) }

func (r *Run) checkCancel() {
	if r.builtins.Cancel.Cancelled() {
		r.giveUp()
	}
}

// usualSlots is enough for the frames of most queries and of all that they call.
const usualSlots = 256

// A caller is the frame to return to.
type caller struct {
	vars      []*ast.Term
	firstFree int
}

// enter starts a frame. Its slots hold stale values, which the steps overwrite before they read them.
func (r *Run) enter(slots int) caller {
	from, end := caller{r.vars, r.firstFree}, r.firstFree+slots
	if len(r.frames) < end {
		r.frames = make([]*ast.Term, 2*end) // the callers keep their frames where they are
	}
	r.vars, r.firstFree = r.frames[r.firstFree:end], end
	return from
}

func (r *Run) leave(to caller) { r.vars, r.firstFree = to.vars, to.firstFree }
