// Package rewrite holds a request's JSON document, applies patches to it and
// records who changed what.
package rewrite

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
)

// Kind is one of JSON's six types.
type Kind uint8

// The kinds of value.
const (
	KindNull Kind = iota
	KindBool
	KindNumber
	KindString
	KindList
	KindObject
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "a list", "an object"}[k]
}

// A Value is a JSON value. It keeps the order of keys and the digits of numbers.
//
// Values never change: an edit returns a new one that shares the untouched
// parts, so equal pointers mean equal content. A nil *Value is an absent one,
// and reads like null, so that look-ups chain without checks.
type Value struct {
	kind Kind
	// hasPlainKeys marks an object whose keys are known to need no escapes. Keys are most of a job's text.
	hasPlainKeys bool

	text    string   // a string's content, or the literal of a number or boolean
	members []Member // a list's members have no keys
}

// A Member is one entry of an object.
type Member struct {
	Key   string
	Value *Value
}

// Nomad's clients spell out every unset field, so these make up most of a job.
var (
	null        = &Value{}
	yes         = &Value{kind: KindBool, text: "true"}
	no          = &Value{kind: KindBool, text: "false"}
	zero        = &Value{kind: KindNumber, text: "0"}
	emptyString = &Value{kind: KindString}
)

// Null returns JSON's null.
func Null() *Value { return null }

// Bool returns b as a value.
func Bool(b bool) *Value {
	if b {
		return yes
	}
	return no
}

// Int returns n as a value.
func Int(n int64) *Value { return Number(strconv.FormatInt(n, 10)) }

// Number returns the number with the given JSON literal.
func Number(literal string) *Value {
	if literal == "0" {
		return zero
	}
	return &Value{kind: KindNumber, text: literal}
}

// String returns s as a value.
func String(s string) *Value {
	if s == "" {
		return emptyString
	}
	return &Value{kind: KindString, text: s}
}

// List returns a list of items.
func List(items ...*Value) *Value {
	members := make([]Member, len(items))
	for i, item := range items {
		members[i].Value = item
	}
	return &Value{kind: KindList, members: members}
}

// Object returns an object of members, whose keys must differ. It takes over
// the slice and leaves out absent values.
func Object(members ...Member) *Value {
	for i := range members {
		if members[i].Value == nil {
			members = slices.DeleteFunc(members, func(m Member) bool { return m.Value == nil })
			break
		}
	}
	return &Value{kind: KindObject, members: members}
}

// Kind returns v's JSON type.
func (v *Value) Kind() Kind {
	if v == nil {
		return KindNull
	}
	return v.kind
}

// IsNull reports whether v is null or absent.
func (v *Value) IsNull() bool { return v.Kind() == KindNull }

// IsZero reports whether v is absent, null, false, 0 or empty.
func (v *Value) IsZero() bool {
	return v == nil || v == no || v == zero || (v.text == "" && len(v.members) == 0)
}

// Text returns a string's content or the literal of a number or boolean, and "" for the rest.
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	return v.text
}

// Bool reports whether v is true.
func (v *Value) Bool() bool { return v == yes }

// Int returns v as an integer, or 0 if it is none.
func (v *Value) Int() int64 {
	if v.Kind() != KindNumber {
		return 0
	}
	n, _ := strconv.ParseInt(v.text, 10, 64)
	return n
}

// Len counts a list's items or an object's members.
func (v *Value) Len() int {
	if v == nil {
		return 0
	}
	return len(v.members)
}

// Get returns an object's member, or nil.
func (v *Value) Get(key string) *Value {
	if i := v.find(key); i >= 0 {
		return v.members[i].Value
	}
	return nil
}

func (v *Value) find(key string) int {
	if v.Kind() != KindObject {
		return -1
	}
	for i := range v.members {
		if v.members[i].Key == key {
			return i
		}
	}
	return -1
}

// Item returns a list's item, or nil.
func (v *Value) Item(i int) *Value {
	if v.Kind() != KindList || i < 0 || i >= len(v.members) {
		return nil
	}
	return v.members[i].Value
}

// MemberAt returns the member of an object, or the item of a list, at a position below [Value.Len].
func (v *Value) MemberAt(i int) Member { return v.members[i] }

// At returns the value that path leads to, or nil.
func (v *Value) At(path diag.Path) *Value {
	for _, step := range path {
		i := v.position(step)
		if i < 0 {
			return nil
		}
		v = v.members[i].Value
	}
	return v
}

// position returns where among v's members a path's step leads, or -1.
func (v *Value) position(step string) int {
	if v.Kind() != KindList {
		return v.find(step)
	}
	if i := index(step); i < len(v.members) {
		return i
	}
	return -1
}

// index reads a path's step as a list index. It returns -1 for anything but plain digits.
func index(step string) int {
	if step == "" || step[0] < '0' || step[0] > '9' || (step[0] == '0' && len(step) > 1) {
		return -1
	}
	i, err := strconv.Atoi(step)
	if err != nil {
		return -1
	}
	return i
}

// Items yields a list's items, and nothing for other kinds.
func (v *Value) Items() iter.Seq2[int, *Value] {
	return func(yield func(int, *Value) bool) {
		if v.Kind() != KindList {
			return
		}
		for i, m := range v.members {
			if !yield(i, m.Value) {
				return
			}
		}
	}
}

// Members yields an object's members in order, and nothing for other kinds.
func (v *Value) Members() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		if v.Kind() != KindObject {
			return
		}
		for _, m := range v.members {
			if !yield(m.Key, m.Value) {
				return
			}
		}
	}
}

// With returns the object v with key set to value, or removed if value is nil.
// Any other v counts as an empty object.
func (v *Value) With(key string, value *Value) *Value {
	if v.Kind() != KindObject {
		return Object(Member{key, value})
	}
	i := v.find(key)
	switch {
	case i < 0 && value == nil, i >= 0 && v.members[i].Value == value:
		return v
	case i < 0:
		return v.splice(len(v.members), 0, Member{key, value})
	case value == nil:
		return v.splice(i, 1)
	}
	return v.splice(i, 1, Member{key, value})
}

// WithItem returns the list v with its item i, which must exist, replaced.
func (v *Value) WithItem(i int, item *Value) *Value {
	if v.members[i].Value == item {
		return v
	}
	return v.splice(i, 1, Member{Value: item})
}

// splice returns a copy of v in which added takes the place of n members from i on.
func (v *Value) splice(i, n int, added ...Member) *Value {
	return &Value{
		kind: v.kind, members: slices.Concat(v.members[:i], added, v.members[i+n:]),
		hasPlainKeys: v.hasPlainKeys && !slices.ContainsFunc(added, func(m Member) bool { return !isPlain(m.Key) }),
	}
}

// Equal reports whether v and w are the same JSON, whatever the order of keys.
func (v *Value) Equal(w *Value) bool {
	if v == w {
		return true
	}
	if v.Kind() != w.Kind() || v.Len() != w.Len() || v.Text() != w.Text() {
		return false
	}
	return v.Len() == 0 || slices.EqualFunc(v.byKey(), w.byKey(), func(a, b Member) bool {
		return a.Key == b.Key && a.Value.Equal(b.Value)
	})
}

// byKey returns an object's members sorted, and a list's as they are.
func (v *Value) byKey() []Member {
	compare := func(a, b Member) int { return strings.Compare(a.Key, b.Key) }
	if slices.IsSortedFunc(v.members, compare) {
		return v.members
	}
	return slices.SortedFunc(slices.Values(v.members), compare)
}
