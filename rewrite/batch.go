package rewrite

import (
	"slices"
	"strings"
)

// A batch allocates the parts of one document many at a time. Nothing in it is ever used twice.
//
// Each method is told how many bytes of JSON are still to be read, so that a small document gets small allocations.
type batch struct {
	values  []Value
	members []Member
	text    strings.Builder
}

const (
	// What a usual job has of JSON for each part.
	bytesPerValue, bytesPerMember, bytesPerTextByte = 64, 16, 8
	// The largest allocations. A part that would take over a quarter of one gets its own.
	mostValues, mostMembers, mostText = 64, 256, 1024
)

func (b *batch) newValue(kind Kind, unread int) *Value {
	if len(b.values) == 0 {
		b.values = make([]Value, min(1+unread/bytesPerValue, mostValues))
	}
	v := &b.values[0]
	b.values, v.kind = b.values[1:], kind
	return v
}

// copyMembers returns a copy of open[from:]. The members before from will be asked for later.
func (b *batch) copyMembers(open []Member, from, unread int) []Member {
	n := len(open) - from
	if n > mostMembers/4 {
		return slices.Clone(open[from:])
	}
	if n > len(b.members) {
		b.members = make([]Member, min(len(open)+unread/bytesPerMember, mostMembers))
	}
	copied := b.members[:n:n]
	b.members = b.members[n:]
	copy(copied, open[from:])
	return copied
}

func (b *batch) copyText(text []byte, unread int) string {
	if len(text) > mostText/4 {
		return string(text)
	}
	if len(text) > b.text.Cap()-b.text.Len() {
		b.text.Reset()
		b.text.Grow(min(len(text)+unread/bytesPerTextByte, mostText))
	}
	start := b.text.Len()
	b.text.Write(text)
	return b.text.String()[start:]
}
