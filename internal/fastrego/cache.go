package fastrego

import (
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A result is what a [document] came to.
type result struct {
	term  *ast.Term // nil if undefined
	known bool
}

// A document is a value without arguments, which a run works out at most once.
//
// Much of a policy's work depends on the data alone, such as merging its parameters.
// So if a run gets to the value without a look at the input or the clock, all later runs take it from there.
type document struct {
	number   int
	compute  value
	constant atomic.Pointer[result]
}

func (p *Program) newDocument(compute value) *document {
	p.documents++
	return &document{number: p.documents - 1, compute: compute}
}

// newDocument returns the document that compute gives in a frame of b's.
func (b *block) newDocument(compute value) *document {
	slots := *b.slots
	return b.compiler.Program.newDocument(func(r *Run) *ast.Term {
		defer r.leave(r.enter(slots))
		return compute(r)
	})
}

// document returns the value of d, or nil if that is undefined.
func (r *Run) document(d *document) *ast.Term {
	if constant := d.constant.Load(); constant != nil {
		return constant.term
	}
	if earlier := r.documents[d.number]; earlier.known {
		r.varies = true
		return earlier.term
	}
	outer := r.varies
	r.varies = false
	term := d.compute(r)
	if r.varies {
		r.documents[d.number] = result{term: term, known: true}
	} else {
		if term != nil {
			r.program.share(term)
		}
		d.constant.Store(&result{term: term, known: true})
	}
	r.varies = r.varies || outer
	return term
}

// A callCache has the results of a run's calls: of functions, and of partial rules for one key.
type callCache struct {
	// latest has the last call with each hash, as its position in calls plus one.
	latest map[callHash]int32
	calls  []call
	// arguments has those of all calls, one after the other.
	arguments []*ast.Term
}

type callHash struct {
	callee    *rule
	arguments int
}

type call struct {
	output        *ast.Term
	varies        bool // see [Run.varies]
	firstArgument int32
	// previous is the call before this one with the same hash, counted as in [callCache.latest].
	previous int32
}

// call returns what callee gives for arguments, from the cache if it can.
func (r *Run) call(callee *rule, arguments []*ast.Term) *ast.Term {
	r.checkCancel()
	cache, hash := &r.calls, callHash{callee: callee}
	for _, argument := range arguments {
		hash.arguments = 31*hash.arguments + argument.Hash()
	}
	for i := cache.latest[hash]; i > 0; i = cache.calls[i-1].previous {
		known := &cache.calls[i-1]
		if slices.EqualFunc(cache.arguments[known.firstArgument:][:len(arguments)], arguments, r.same) {
			r.varies = r.varies || known.varies
			return known.output
		}
	}

	outer := r.varies
	r.varies = false
	term := r.runRule(callee, arguments)
	if term != callee.empty { // as in OPA: a test of all pairs fails for most, and would fill the memory
		cache.add(hash, arguments, term, r.varies)
	}
	r.varies = r.varies || outer
	return term
}

func (c *callCache) add(hash callHash, arguments []*ast.Term, output *ast.Term, varies bool) {
	if c.latest == nil {
		c.latest = map[callHash]int32{}
	}
	c.calls = append(c.calls, call{output, varies, int32(len(c.arguments)), c.latest[hash]})
	c.arguments = append(c.arguments, arguments...)
	c.latest[hash] = int32(len(c.calls))
}

func (c *callCache) clear() {
	clear(c.latest)
	clear(c.calls)
	clear(c.arguments)
	c.calls, c.arguments = c.calls[:0], c.arguments[:0]
}
