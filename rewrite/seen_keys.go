package rewrite

import "slices"

const fieldsInMask = 64

// seenKeys finds the keys of one object that the upstream would merge.
type seenKeys struct {
	// fields has a bit for each of a struct's first fieldsInMask.
	fields uint64
	others map[string]bool
}

// add notes a key that follows the members earlier.
func (s *seenKeys) add(t *Type, key string, field *Field, earlier []Member) (isNew bool) {
	if field != nil && field.index < fieldsInMask {
		isNew = s.fields&(1<<field.index) == 0
		s.fields |= 1 << field.index
		return isNew
	}
	const few = 16 // so many are searched faster than a map is made
	switch {
	case t.Is(ShapeStruct):
		key = fold(key) // a newer upstream may know this field
	case slices.ContainsFunc(earlier[:min(len(earlier), few)], func(m Member) bool { return m.Key == key }):
		return false
	case len(earlier) < few:
		return true
	}
	if s.others == nil {
		s.others = map[string]bool{}
	}
	isNew = !s.others[key]
	s.others[key] = true
	return isNew
}
