package jobspec

import "github.com/admissiond/admissiond/rewrite"

// A Viewer shows jobs as policies see them. It remembers what it made of each
// part, so that the parts which two jobs share have the same view, pointer for
// pointer. The zero value is ready to use. It lives for one request, in one goroutine.
type Viewer struct {
	blocks map[blockKey]*rewrite.Value
	merged map[[2]*rewrite.Value]*rewrite.Value
	scoped map[scopedKey]*rewrite.Value
}

// A blockKey is a struct, or a list or map of structs, whose view depends on nothing around it.
type blockKey struct {
	layout *layout
	raw    *rewrite.Value
}

// View returns job with the defaults that [api.Job.Canonicalize] gives it, and without tokens.
//
// Fields that are null, "" or an empty list or map are left out, and booleans
// and numbers that cannot be null are always there, so every spelling of a job has
// one view. Map entries and unknown fields stay as written, and lists keep their indexes.
//
// What the server's own settings decide is left out: an unset region, node pool
// or list of datacenters, and a priority of 0.
func (v *Viewer) View(job *rewrite.Value) *rewrite.Value {
	view := v.job(WithoutTokens(job))
	if view.Get("Priority").IsZero() {
		return view.With("Priority", nil)
	}
	return view
}

// remember returns what compute gave the first time that it was asked about key.
func remember[K comparable](results *map[K]*rewrite.Value, key K, compute func() *rewrite.Value) *rewrite.Value {
	result, found := (*results)[key]
	if !found {
		result = compute()
		if *results == nil {
			*results = make(map[K]*rewrite.Value, 24)
		}
		(*results)[key] = result
	}
	return result
}

// block returns the view of a struct that needs no context, or nil if raw is null.
func (v *Viewer) block(l *layout, raw *rewrite.Value) *rewrite.Value {
	if raw.IsNull() {
		return nil
	}
	return remember(&v.blocks, blockKey{l, raw}, func() *rewrite.Value { return v.build(l, raw) })
}

// build returns the view of the struct raw: raw itself, if that is one already.
// The given fields are views that the caller has worked out from the context.
func (v *Viewer) build(l *layout, raw *rewrite.Value, given ...rewrite.Member) *rewrite.Value {
	if l.adjust != nil {
		raw = l.adjust(raw)
	}
	var room [usualSlots]*rewrite.Value
	values, unknown := l.spread(raw, room[:0])
	changed := raw.IsNull()
	for i, value := range values {
		s := &l.slots[i]
		switch own, found := lookUp(given, s.Name); {
		case found:
			values[i] = own
		case s.Unset(value):
			values[i] = s.fallback
		default:
			values[i] = v.field(s, value)
		}
		changed = changed || values[i] != value
	}
	if !changed {
		return raw
	}
	return l.gather(values, unknown)
}

func lookUp(members []rewrite.Member, key string) (*rewrite.Value, bool) {
	for _, member := range members {
		if member.Key == key {
			return member.Value, true
		}
	}
	return nil, false
}

// field returns the view of a field's value, or nil to leave it out.
func (v *Viewer) field(s *slot, raw *rewrite.Value) *rewrite.Value {
	switch kind := raw.Kind(); {
	case kind == rewrite.KindBool, kind == rewrite.KindNumber:
		return raw
	case s.Type.Is(rewrite.ShapeStruct):
		return v.block(s.inner, raw)
	case raw.IsZero():
		return nil
	case s.inner == nil:
		return raw
	}
	return remember(&v.blocks, blockKey{s.inner, raw}, func() *rewrite.Value {
		return mapEach(raw, func(item *rewrite.Value) *rewrite.Value { return v.block(s.inner, item) })
	})
}
