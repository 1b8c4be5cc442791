package jobspec

import "github.com/admissiond/admissiond/rewrite"

// A Viewer shows jobs as policies see them. It remembers what it made of each
// part, so that the parts which two jobs share have the same view, pointer for
// pointer. The zero value is ready to use. It lives for one request, in one goroutine.
type Viewer struct {
	made   map[*rewrite.Value]madeView
	merged map[[2]*rewrite.Value]*rewrite.Value
}

// A madeView is the latest view of a part, with all else that it depends on.
type madeView struct {
	view *rewrite.Value
	// layout is for a struct, or a list or map of structs, whose view depends on nothing around it.
	layout *layout
	// scope is for a group, task or service, or a list of them.
	scope *scope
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
	if v.made == nil {
		v.made = make(map[*rewrite.Value]madeView, usualParts(job))
	}
	view := v.job(WithoutTokens(job))
	if view.Get("Priority").IsZero() {
		return view.With("Priority", nil)
	}
	return view
}

// usualParts estimates how many parts of job will get a view, so that their map need not grow.
func usualParts(job *rewrite.Value) (parts int) {
	const perGroup, perTask = 8, 4
	for _, group := range job.Get("TaskGroups").Items() {
		parts += perGroup + perTask*group.Get("Tasks").Len()
	}
	return parts
}

// remember returns the view of raw in a layout or a scope. It calls compute unless that was the last one made of raw.
func (v *Viewer) remember(raw *rewrite.Value, l *layout, s *scope, compute func() *rewrite.Value) *rewrite.Value {
	if made, found := v.made[raw]; found && made.layout == l && (s == nil || *made.scope == *s) {
		return made.view
	}
	view := compute()
	if v.made == nil {
		v.made = map[*rewrite.Value]madeView{}
	}
	v.made[raw] = madeView{view, l, s}
	return view
}

// block returns the view of a struct that needs no context, or nil if raw is null.
func (v *Viewer) block(l *layout, raw *rewrite.Value) *rewrite.Value {
	if raw.IsNull() {
		return nil
	}
	return v.remember(raw, l, nil, func() *rewrite.Value { return v.build(l, raw) })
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
	return v.remember(raw, s.inner, nil, func() *rewrite.Value {
		return mapEach(raw, func(item *rewrite.Value) *rewrite.Value { return v.block(s.inner, item) })
	})
}
