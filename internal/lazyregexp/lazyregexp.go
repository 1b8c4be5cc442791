// Package lazyregexp compiles a regular expression when it is first used. One that is compiled
// at the start delays every command, and takes memory in every proxy, whether or not they need it.
package lazyregexp

import (
	"regexp"
	"sync"
	"testing"
)

// A Regexp returns the compiled expression.
type Regexp func() *regexp.Regexp

// New is [regexp.MustCompile], put off. A test binary compiles at once, so that no mistake waits for a user to find it.
func New(expression string) Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
