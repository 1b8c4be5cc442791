package jobspec

import (
	"bytes"
	"sync"

	"github.com/admissiond/admissiond/rewrite"
)

// Fields counts the fields of all of job's blocks, set or not. What a job costs to judge
// follows from this and not from its text, in which a task can be as short as "{}".
func Fields(job *rewrite.Value) int { return jobLayout.fields(job) }

// HasMoreFields reports whether [Fields] is above limit. text is the JSON that job was read from, or more.
// It spares nearly every job the count, since there are too few braces for that many blocks.
func HasMoreFields(job *rewrite.Value, text []byte, limit int) bool {
	return bytes.Count(text, []byte("{"))*mostSlots() > limit && Fields(job) > limit
}

// mostSlots returns the number of fields that the widest block has.
var mostSlots = sync.OnceValue(func() (most int) {
	for _, l := range layouts {
		most = max(most, len(l.slots))
	}
	return most
})

func (l *layout) fields(block *rewrite.Value) int {
	count := len(l.slots)
	for key, value := range block.Members() {
		if value.Kind() < rewrite.KindList {
			continue
		}
		i, known := l.byName[key]
		if !known || l.slots[i].inner == nil {
			continue
		}
		inner := l.slots[i].inner
		if l.slots[i].Type.Is(rewrite.ShapeStruct) {
			count += inner.fields(value)
			continue
		}
		for _, item := range value.Items() {
			count += inner.fields(item)
		}
		for _, item := range value.Members() {
			count += inner.fields(item)
		}
	}
	return count
}
