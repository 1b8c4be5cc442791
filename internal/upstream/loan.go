package upstream

import (
	"io"
	"sync/atomic"
)

// A loan lends a body that cannot be rewound to one attempt. net/http closes a body even when
// the dial fails, so the real Close waits until no other address needs it either.
type loan struct {
	io.ReadCloser
	returned atomic.Bool
	released atomic.Int32 // counts the two parties that are done with the body
}

// Close is net/http's half. It may come after RoundTrip has returned.
func (l *loan) Close() error {
	if !l.returned.Swap(true) {
		l.release()
	}
	return nil
}

// release is the lender's half.
func (l *loan) release() {
	if l.released.Add(1) == 2 {
		closeBody(l.ReadCloser)
	}
}
