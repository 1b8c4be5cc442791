package policy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/topdown"
)

var errTimeUp = errors.New("time is up")

// A clock times an evaluation, which runs on a goroutine of its own so that the caller can be answered
// at the deadline even if a builtin does not return. Once the clock has stopped, the evaluation
// may still be running, and must no longer touch the subject, the budget or the outcome.
type clock struct {
	budget *Budget
	limit  time.Duration
	// ctx and cancel end when the clock stops. OPA needs both.
	ctx     context.Context
	stopCtx context.CancelCauseFunc
	cancel  topdown.Cancel
	timer   *time.Timer

	mu sync.Mutex
	// left is what the current step had at the time since. The time from then on is rule's.
	step  step
	left  time.Duration
	rule  *rule
	since time.Time
	heap  heapWatch
	// releaseCore gives up the evaluation's place among the cores.
	releaseCore func()
}

func newClock(ctx context.Context, budget *Budget, limit time.Duration, releaseCore func()) *clock {
	c := &clock{
		budget: budget, limit: limit, releaseCore: releaseCore, cancel: topdown.NewCancel(),
		left: math.MaxInt64, since: time.Now(), timer: time.NewTimer(math.MaxInt64),
	}
	c.ctx, c.stopCtx = context.WithCancelCause(ctx)
	return c
}

// supervise runs work and returns its error, or stops the clock and returns why:
// errTimeUp, a [*Failure] for want of memory, or the context's error.
func (c *clock) supervise(work func() error) error {
	defer c.timer.Stop()
	defer c.stopCtx(nil)
	done := make(chan error, 1)
	go func() {
		reserveStack(false)
		err := recovering(work)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.releaseCore()
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return err
		case <-c.timer.C:
		case <-c.ctx.Done():
		}
		if err := c.stopIfDue(done); err != nil {
			return err
		}
	}
}

// reserveStack grows a new goroutine's stack in one step, while there is nothing on it to copy.
// Both evaluators recurse deeply, and growing the stack as it goes took a tenth of an admission's time.
//
//go:noinline
func reserveStack(touch bool) {
	if touch { // never: only the size of the frame matters
		var frame [100 << 10]byte
		runtime.KeepAlive(&frame)
	}
}

// recovering turns a panic into an error, as the HTTP server cannot for a goroutine that is not its own.
func recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the evaluation of the policies crashed: %v", cause)
		}
	}()
	return work()
}

// stopIfDue returns nil if the evaluation has finished or moved on to its next step in the meantime.
func (c *clock) stopIfDue(done <-chan error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(done) > 0 {
		return nil
	}
	c.count()
	switch {
	case c.left <= 0 || c.ctx.Err() != nil:
		c.stopCtx(errTimeUp)
	case c.heap.exceeded() && c.rule != nil:
		c.stopCtx(failureAt(c.rule.at, errOutOfMemory))
	default:
		c.timer.Reset(min(c.left, heapInterval))
		return nil
	}
	c.cancel.Cancel()
	if release := leftovers.tryAcquire(); release != nil {
		c.releaseCore()
		c.releaseCore = release
	}
	return context.Cause(c.ctx)
}

// count moves the time since its last call into the budget.
func (c *clock) count() {
	now := time.Now()
	c.budget.add(c.step, c.rule, now.Sub(c.since))
	c.left -= now.Sub(c.since)
	c.since = now
}

// unlessStopped is how an evaluation touches what it shares with its caller.
func (c *clock) unlessStopped(do func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	do()
	return nil
}

// begin gives a step its time. It returns errTimeUp if there is none.
func (c *clock) begin(s step) error {
	var allowance time.Duration
	err := c.unlessStopped(func() {
		allowance = c.budget.allowance(c.limit, s)
		c.step, c.left, c.rule, c.since = s, allowance, nil, time.Now()
		c.timer.Reset(min(allowance, heapInterval))
	})
	if err == nil && allowance <= 0 {
		return errTimeUp
	}
	return err
}

// finish ends the current step, and calls record unless its time ran out first.
func (c *clock) finish(record func()) error {
	return c.unlessStopped(func() {
		c.count()
		c.left, c.rule = math.MaxInt64, nil
		record()
	})
}

// charge counts the time from now on against r, or against no rule if r is nil.
func (c *clock) charge(r *rule) {
	_ = c.unlessStopped(func() { // the evaluation notices a stop at its next query
		c.count()
		c.rule = r
	})
}

// coreGrace is how long a look-up may keep its core. One that only builds a value is done by then.
const coreGrace = 5 * time.Millisecond

// lookUp calls one of the subject's functions. The clock stands
// still meanwhile, so that a slow upstream is not blamed on a policy.
func (c *clock) lookUp(call func() error) (err error) {
	stopped := c.unlessStopped(func() {
		c.count()
		lend := time.AfterFunc(coreGrace, c.releaseCore)
		err = call()
		if !lend.Stop() {
			c.regainCore()
		}
		c.since = time.Now()
	})
	if stopped != nil {
		return stopped
	}
	return err
}

// withoutCore runs a query that may wait for the network, and lets other requests have its core meanwhile.
func (c *clock) withoutCore(query func() error) error {
	if stopped := c.unlessStopped(func() { c.releaseCore() }); stopped != nil {
		return stopped
	}
	err := query()
	_ = c.unlessStopped(func() { // a stopped evaluation needs no core
		c.count()
		c.regainCore()
		c.since = time.Now()
	})
	return err
}

// regainCore needs no time limit: the requests ahead in the queue have theirs.
func (c *clock) regainCore() {
	c.releaseCore()
	c.releaseCore, _ = cores.acquire(c.ctx) // its only error is the context's, which stops the clock
}
