package jobspec

import (
	"slices"
	"strings"

	"github.com/admissiond/admissiond/rewrite"
)

// A layout is a struct type with everything looked up that the hot path needs.
type layout struct {
	slots  []slot
	byName map[string]int
	adjust func(block *rewrite.Value) *rewrite.Value // may be nil
}

// A slot is one field of a layout.
type slot struct {
	*rewrite.Field
	// inner is the layout of the struct that the field holds, or holds a list or map of.
	inner *layout
	// fallback is the view of the field when it is unset. Nil leaves it out.
	fallback *rewrite.Value
	// blank is what encoding/json writes when it is unset. Nil leaves it out.
	blank *rewrite.Value
}

// usualSlots is enough room for the fields of the widest struct to stay on the stack.
const usualSlots = 48

// layouts holds every struct of a job, by its name.
var layouts = func() map[string]*layout {
	all := map[string]*layout{}
	layOut(Job, all)
	return all
}()

func layOut(t *rewrite.Type, all map[string]*layout) *layout {
	if t == nil {
		return nil
	}
	if !t.Is(rewrite.ShapeStruct) {
		return layOut(t.Elem, all)
	}
	if known := all[t.Name]; known != nil {
		return known
	}
	l := &layout{byName: map[string]int{}, adjust: adjustments[t.Name]}
	all[t.Name] = l
	for i, field := range t.Fields {
		s := slot{Field: field, inner: layOut(field.Type, all), blank: field.Type.Zero()}
		if field.Optional {
			s.blank = rewrite.Null()
		}
		s.fallback = new(Viewer).field(&s, firstSet(defaults.Get(t.Name).Get(field.Name), s.blank))
		if slices.Contains(strings.Split(field.Tag.Get("json"), ",")[1:], "omitempty") {
			s.blank = nil
		}
		l.slots = append(l.slots, s)
		l.byName[field.Name] = i
	}
	return l
}

// spread returns the value of each of block's fields in the order of the slots, and apart from
// them the members that this build does not know. It uses room, which is all nil, if that is enough.
func (l *layout) spread(block *rewrite.Value, room []*rewrite.Value) (known []*rewrite.Value, unknown []rewrite.Member) {
	known = slices.Grow(room, len(l.slots))[:len(l.slots)]
	next := 0
	for at := range block.Len() {
		member := block.MemberAt(at)
		// Nomad's clients write the fields in order, which saves the look-up.
		if next == len(l.slots) || l.slots[next].Name != member.Key {
			i, found := l.byName[member.Key]
			if !found {
				unknown = append(unknown, member)
				continue
			}
			next = i
		}
		known[next] = member.Value
		next++
	}
	return known, unknown
}

// gather undoes spread, and leaves out the values that are nil.
func (l *layout) gather(known []*rewrite.Value, unknown []rewrite.Member) *rewrite.Value {
	count := len(unknown)
	for _, value := range known {
		if value != nil {
			count++
		}
	}
	members := make([]rewrite.Member, 0, count)
	for i, value := range known {
		if value != nil {
			members = append(members, rewrite.Member{Key: l.slots[i].Name, Value: value})
		}
	}
	return rewrite.Object(append(members, unknown...)...)
}

// mapEach returns a list or map with f applied to its values: the same one, if f changes none.
func mapEach(collection *rewrite.Value, f func(*rewrite.Value) *rewrite.Value) *rewrite.Value {
	var itemRoom [16]*rewrite.Value
	items, changed := itemRoom[:0], false
	add := func(item *rewrite.Value) {
		mapped := f(item)
		items, changed = append(items, mapped), changed || mapped != item
	}
	for _, item := range collection.Items() {
		add(item)
	}
	for _, item := range collection.Members() {
		add(item)
	}
	if !changed {
		return collection
	}
	if collection.Kind() == rewrite.KindList {
		return rewrite.List(items...)
	}
	members := make([]rewrite.Member, 0, len(items))
	for key := range collection.Members() {
		members = append(members, rewrite.Member{Key: key, Value: items[len(members)]})
	}
	return rewrite.Object(members...)
}

// firstSet returns the first of values that is not null, or nil.
func firstSet(values ...*rewrite.Value) *rewrite.Value {
	for _, value := range values {
		if !value.IsNull() {
			return value
		}
	}
	return nil
}
