package upstream

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
)

// A loan lends a request body to one attempt. net/http closes a body even when the dial fails,
// so the real Close waits until net/http has finished with it and no other address needs it.
//
// A nil loan stands for a request without a body.
type loan struct {
	body     io.ReadCloser
	read     atomic.Bool
	returned atomic.Bool
	released atomic.Int32 // counts the two parties that are done with the body
}

func (l *loan) Read(p []byte) (int, error) {
	l.read.Store(true)
	return l.body.Read(p)
}

// Close is net/http's half. It may come after RoundTrip has returned.
func (l *loan) Close() error {
	if !l.returned.Swap(true) {
		l.giveUp()
	}
	return nil
}

// giveUp is the lender's half.
func (l *loan) giveUp() {
	if l != nil && l.released.Add(1) == 2 {
		closeBody(l.body)
	}
}

// reclaim returns the whole body for the next attempt.
func (l *loan) reclaim(req *http.Request) (io.ReadCloser, error) {
	if l == nil {
		return req.Body, nil
	}
	if !l.read.Load() {
		return l.body, nil
	}
	// net/http read it for an idle connection that was already closed, and then failed to dial.
	l.giveUp()
	if req.GetBody == nil {
		return nil, errors.New("the connection was lost and the request's body cannot be read again")
	}
	return req.GetBody()
}
