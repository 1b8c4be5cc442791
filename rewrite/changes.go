package rewrite

import (
	"slices"
	"strconv"

	diag "github.com/admissiond/admissiond/errors"
)

// Changes returns the edits that show in the document, oldest first.
func (d *Draft) Changes() []Change { return d.withoutRoundTrips(d.lastingEdits()) }

// lastingEdits returns the edits that no later one has overwritten, with their paths as they are now.
func (d *Draft) lastingEdits() []Change {
	changes := slices.Grow([]Change(nil), len(d.edits))
	seen := make(map[string]bool, len(d.edits))
	for _, e := range slices.Backward(d.edits) {
		change, survives := e.Change, true
		nextShift := func(from int) int { return d.shiftsByList.next(change.Path, from, len(d.shifts)) }
		for i := nextShift(e.shiftsBefore); i < len(d.shifts); i = nextShift(i + 1) {
			s := d.shifts[i]
			if s.by < 0 && s.indexIn(change.Path) == s.index && change.Op != OpRemove {
				survives = false
			}
			change.Path = s.move(change.Path, s.index-min(s.by, 0), s.by)
		}
		if change.Op != OpRemove {
			pointer := change.Path.String()
			survives = survives && !seen[pointer] && d.doc.At(change.Path) != nil
			seen[pointer] = seen[pointer] || survives
		}
		if survives {
			changes = append(changes, change)
		}
	}
	slices.Reverse(changes)
	return changes
}

// withoutRoundTrips drops the removal of a key, or the cutting back of a list, that
// later patches have undone, and those patches.
func (d *Draft) withoutRoundTrips(changes []Change) []Change {
	var restored pathIndex
	for i, c := range changes {
		var was *Value
		if c.Op == OpRemove && index(c.Path[len(c.Path)-1]) < 0 {
			was = c.Value
		} else if c.Old.Kind() == KindList {
			was = c.Old
		}
		if was != nil && d.doc.At(c.Path) != nil && d.doc.At(c.Path).Equal(was) {
			restored.add(c.Path, i)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return restored.previous(c.Path, len(changes)) >= 0 })
}

// Submitted turns a path into the draft into one with the caller's list indexes.
// An injected item has no such index, and keeps the one it was given.
func (d *Draft) Submitted(path diag.Path) diag.Path {
	for i := d.shiftsByList.previous(path, len(d.shifts)); i >= 0; i = d.shiftsByList.previous(path, i) {
		s := d.shifts[i]
		path = s.move(path, s.index+max(s.by, 0), -s.by)
	}
	return path
}

// Author returns the policy among changes that wrote what path leads to, or "" if the caller did.
func Author(changes []Change, path diag.Path) string {
	for _, change := range slices.Backward(changes) {
		if change.Op != OpRemove && path.HasPrefix(change.Path) {
			return change.By.ID
		}
	}
	return ""
}

// Authors returns [Author] for one list of changes. It is the cheaper way to ask about many paths.
func Authors(changes []Change) func(diag.Path) string {
	var written pathIndex
	for i, change := range changes {
		if change.Op != OpRemove {
			written.add(change.Path, i)
		}
	}
	return func(path diag.Path) string {
		if i := written.previous(path, len(changes)); i >= 0 {
			return changes[i].By.ID
		}
		return ""
	}
}

// indexIn returns the index by which path goes through the shifted list, or -1.
func (s shift) indexIn(path diag.Path) int {
	if len(path) <= len(s.list) || !path.HasPrefix(s.list) {
		return -1
	}
	return index(path[len(s.list)])
}

// move adds by to the index of a path that goes through the list at from or later.
func (s shift) move(path diag.Path, from, by int) diag.Path {
	i := s.indexIn(path)
	if i < from {
		return path
	}
	path = slices.Clone(path)
	path[len(s.list)] = strconv.Itoa(i + by)
	return path
}
