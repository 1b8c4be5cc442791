package rewrite

import "slices"

// same reports whether the upstream reads a and b alike. field is nil outside a struct.
func same(a, b *Value, t *Type, field *Field) bool {
	if field != nil && (field.Unset(a) || field.Unset(b)) {
		return field.Unset(a) && field.Unset(b)
	}
	switch {
	case a == nil || b == nil:
		return a == b
	case t.Is(ShapeStruct):
		differs := func(m Member) bool { return !same(a.Get(m.Key), b.Get(m.Key), t.Child(m.Key), t.Field(m.Key)) }
		return !slices.ContainsFunc(a.members, differs) && !slices.ContainsFunc(b.members, differs)
	case t.Is(ShapeList):
		return slices.EqualFunc(a.members, b.members, func(x, y Member) bool { return same(x.Value, y.Value, t.Elem, nil) })
	}
	return a.Equal(b)
}

// covers reports whether have says all that want says. It may say more, as an
// item does once the upstream has stored it and filled in its defaults.
func covers(have, want *Value, t *Type, field *Field) bool {
	switch {
	case have.IsNull() || want.IsNull() || !merges(t):
		return same(have, want, t, field)
	case t.Is(ShapeList):
		return !slices.ContainsFunc(want.members, func(m Member) bool { return covering(have, m.Value, t.Elem) < 0 })
	}
	return !slices.ContainsFunc(want.members, func(m Member) bool {
		return !covers(have.Get(m.Key), m.Value, t.Child(m.Key), t.Field(m.Key))
	})
}

// merges reports whether two authors can each own a part of a value of type t.
// A list of scalars, such as a command's arguments, only makes sense whole.
func merges(t *Type) bool {
	return t.Is(ShapeStruct) || t.Is(ShapeMap) || (t.Is(ShapeList) && t.Elem.Is(ShapeStruct))
}

// covering returns the index of an item of list that covers item, or -1.
func covering(list, item *Value, t *Type) int {
	for i, have := range list.Items() {
		if covers(have, item, t, nil) {
			return i
		}
	}
	return -1
}

// identity returns what names item within its list, or "".
func identity(item *Value, t *Type) string {
	if t == nil || t.Key == "" {
		return ""
	}
	return item.Get(t.Key).Text()
}

// counterpart returns the index of the item of list that stands for item, or -1.
func counterpart(list, item *Value, t *Type) int {
	if i := covering(list, item, t); i >= 0 {
		return i
	}
	if name := identity(item, t); name != "" {
		for i, have := range list.Items() {
			if identity(have, t) == name {
				return i
			}
		}
	}
	return -1
}
