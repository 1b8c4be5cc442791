package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/sync/semaphore"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

const (
	// smallBody covers nearly every real job. Such bodies are read at once, so
	// that callers who announce large ones and stall cannot hold them up.
	smallBody = 256 << 10
	// maxWait is how long a request waits for its share of memory.
	maxWait = 5 * time.Second
)

// limits bound the memory of all guarded requests together. Bytes and values
// are counted apart, since a parsed value can take a hundred times its text.
type limits struct {
	maxBody     int64
	bodyTimeout time.Duration

	admissions, largeBytes, values *semaphore.Weighted
}

func newLimits(config Config) *limits {
	const largestAtOnce = 2
	return &limits{
		maxBody: config.MaxBody, bodyTimeout: config.BodyTimeout,
		admissions: semaphore.NewWeighted(int64(config.MaxAdmissions)),
		largeBytes: semaphore.NewWeighted(largestAtOnce * config.MaxBody),
		values:     semaphore.NewWeighted(largestAtOnce * rewrite.MaxValues),
	}
}

// A claim is one request's share of the limits.
type claim struct {
	*limits
	shares []share
}

type share struct {
	of *semaphore.Weighted
	n  int64
}

func (l *limits) newClaim() *claim { return &claim{limits: l, shares: make([]share, 0, 3)} }

func (c *claim) release() {
	for _, s := range c.shares {
		s.of.Release(s.n)
	}
}

func (c *claim) await(ctx context.Context, of *semaphore.Weighted, n int64) error {
	if !of.TryAcquire(n) {
		ctx, cancel := context.WithTimeout(ctx, maxWait)
		defer cancel()
		if of.Acquire(ctx, n) != nil {
			return overloaded("too many large requests are being admitted")
		}
	}
	c.shares = append(c.shares, share{of, n})
	return nil
}

// readBody returns the whole body, once there is room to admit it.
func (c *claim) readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > c.maxBody {
		return nil, c.tooLarge()
	}
	// Only a test's recorder lacks deadlines. After a failure the deadline stays,
	// or the server would wait for the rest of the body before it answers.
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(c.bodyTimeout))
	body, err := c.read(r)
	if err != nil {
		return nil, err
	}
	_ = connection.SetReadDeadline(time.Time{})

	if !c.admissions.TryAcquire(1) {
		return nil, overloaded("too many requests are being admitted (--max-admissions)")
	}
	c.shares = append(c.shares, share{c.admissions, 1})
	return body, c.await(r.Context(), c.values, mostValuesIn(body))
}

func (c *claim) read(r *http.Request) ([]byte, error) {
	var body bytes.Buffer
	expected := r.ContentLength
	if expected < 0 {
		expected = c.maxBody
	}
	body.Grow(int(min(max(r.ContentLength, 0), smallBody)) + bytes.MinRead)
	_, err := body.ReadFrom(io.LimitReader(r.Body, min(smallBody, c.maxBody)+1))
	if err == nil && body.Len() > smallBody {
		if err := c.await(r.Context(), c.largeBytes, expected); err != nil {
			return nil, err
		}
		body.Grow(int(expected) - body.Len() + bytes.MinRead + 1)
		_, err = body.ReadFrom(io.LimitReader(r.Body, c.maxBody+1-int64(body.Len())))
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, diag.Refusal(diag.TooSlow, http.StatusRequestTimeout, "proxy.body_timeout",
			fmt.Sprintf("the request body did not arrive within %v (--body-timeout)", c.bodyTimeout), "")
	case err != nil:
		return nil, diag.Refusal(diag.BadRequest, http.StatusBadRequest, "proxy.body_truncated",
			fmt.Sprintf("the request body is truncated: %v", err), "")
	case int64(body.Len()) > c.maxBody:
		return nil, c.tooLarge()
	}
	return body.Bytes(), nil
}

// mostValuesIn bounds the number of JSON values from above, without parsing:
// each but the first follows a comma or a bracket.
func mostValuesIn(body []byte) int64 {
	n := 1 + bytes.Count(body, []byte{','}) + bytes.Count(body, []byte{'['}) + bytes.Count(body, []byte{'{'})
	return int64(min(n, rewrite.MaxValues))
}

func (l *limits) tooLarge() *diag.Problem {
	return diag.Refusal(diag.TooLarge, http.StatusRequestEntityTooLarge, "proxy.body_too_large",
		fmt.Sprintf("the request body is too large: the limit is %d bytes (--max-body)", l.maxBody), "")
}

func overloaded(cause string) *diag.Problem {
	return diag.Refusal(diag.Overloaded, http.StatusServiceUnavailable, "proxy.overloaded",
		"the proxy is overloaded: "+cause, "try again in a moment")
}
