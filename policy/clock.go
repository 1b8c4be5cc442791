package policy

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/open-policy-agent/opa/v1/topdown"
)

var errTimeUp = errors.New("time is up")

// A clock stops an evaluation that has used up its time. It stands still during
// look-ups, so that a slow upstream is not blamed on a policy.
type clock struct {
	ctx    context.Context
	cancel topdown.Cancel

	timer   *time.Timer
	left    time.Duration
	resumed time.Time
	release func()
}

func startClock(ctx context.Context, limit time.Duration) *clock {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	ctx, stop := context.WithCancelCause(ctx)
	c := &clock{ctx: ctx, cancel: topdown.NewCancel(), left: limit, resumed: time.Now()}
	c.timer = time.AfterFunc(limit, func() { stop(errTimeUp) })
	unlink := context.AfterFunc(ctx, c.cancel.Cancel)
	c.release = func() {
		c.timer.Stop()
		unlink()
		stop(nil)
	}
	return c
}

func (c *clock) pause() {
	c.timer.Stop()
	c.left -= time.Since(c.resumed)
}

func (c *clock) resume() {
	c.resumed = time.Now()
	c.timer.Reset(c.left)
}
