package rewrite

import diag "github.com/admissiond/admissiond/errors"

// A Model is what an orchestrator knows about the documents that policies patch.
type Model struct {
	Type *Type
	// Supplied reports whether the author has settled a field by other means than
	// setting it, so that a default must leave it alone. Nil means never.
	Supplied func(doc *Value, path diag.Path) bool
	// Filled reports whether the value at path in doc is a default that the author's tool wrote out, which a
	// default patch may replace. submitted is path with the author's list indexes. Nil means never.
	Filled func(doc *Value, path, submitted diag.Path) bool
	// Fixed lists the top-level fields that no patch may touch.
	Fixed []string
	// Blocks says how an object must be written at a path into free JSON. Nil means as it is.
	Blocks func(path diag.Path) BlockForm
}

// Op is what a patch does.
type Op string

// The operations.
const (
	OpAdd     Op = "add"
	OpReplace Op = "replace"
	OpRemove  Op = "remove"
	OpDefault Op = "default"
)

// A Patch is one edit that a policy asks for.
type Patch struct {
	Op    Op
	Path  diag.Path
	Value *Value
	By    diag.Rule
	// Note is the rule's own word on why.
	Note string
}

// A Change is an edit that made a difference.
type Change struct {
	Op Op
	// Path leads into the final document. For a removal it is where the value was.
	Path diag.Path
	// Submitted is Path with the caller's list indexes.
	Submitted diag.Path
	// Value is what was put there, or taken away.
	Value *Value
	// Old is what Value replaced, if anything.
	Old  *Value
	By   diag.Rule
	Note string
}

// A PatchError is a patch that cannot be applied. Its text may quote the document's keys.
type PatchError struct {
	By     diag.Rule
	reason string
	// Rival is the other rule, when two disagree.
	Rival *diag.Rule
}

func (e *PatchError) Error() string { return e.reason }

// A Draft is a document under revision, with its history.
// Copying a Draft forks it, as long as only one of the two is edited further.
type Draft struct {
	model  Model
	doc    *Value
	edits  []edit
	shifts []shift
	// shiftsByList has the positions in shifts, by the path that each list had at the time. It may have too many.
	shiftsByList *pathIndex
	// unshared holds the copies made by the patches now being applied. Nobody else
	// has seen them, so the next patch can edit them without copying again.
	unshared map[*Value]bool
}

type edit struct {
	Change
	shiftsBefore int // how many shifts Path already reflects
}

// A shift is an item that entered (by +1) or left (by -1) a list.
type shift struct {
	list  diag.Path
	index int
	by    int
}

// NewDraft starts from the document as submitted.
func NewDraft(doc *Value, model Model) Draft { return Draft{model: model, doc: doc} }

// Document returns the document with all patches so far.
func (d *Draft) Document() *Value { return d.doc }

// revise runs edits on a copy of the draft, and keeps the result if they succeed.
func (d *Draft) revise(edits func(next *Draft) error) error {
	next := *d
	next.unshared = map[*Value]bool{}
	err := edits(&next)
	if next.unshared = nil; err == nil {
		*d = next
	}
	return err
}

// set puts p.Value at p.Path, creating missing parents.
func (d *Draft) set(p Patch) {
	old := d.doc.At(p.Path)
	d.doc = d.put(d.doc, d.model.Type, p.Path, p.Value)
	d.record(p, nil)
	d.edits[len(d.edits)-1].Old = old
}

// insert makes room for p.Value at the list index that p.Path ends with.
func (d *Draft) insert(p Patch) {
	parent, i := p.Path[:len(p.Path)-1], index(p.Path[len(p.Path)-1])
	list := d.doc.At(parent)
	if list.Kind() != KindList {
		list = List()
	}
	d.doc = d.put(d.doc, d.model.Type, parent, list.splice(i, 0, Member{Value: p.Value}))
	d.record(p, &shift{parent, i, +1})
}

// remove takes away what p.Path leads to, which must exist.
func (d *Draft) remove(p Patch) {
	parent, last := p.Path[:len(p.Path)-1], p.Path[len(p.Path)-1]
	p.Op, p.Value = OpRemove, d.doc.At(p.Path)
	if list := d.doc.At(parent); list.Kind() == KindList {
		d.doc = d.put(d.doc, d.model.Type, parent, list.splice(index(last), 1))
		d.record(p, &shift{parent, index(last), -1})
		return
	}
	d.doc = d.put(d.doc, d.model.Type, p.Path, nil)
	d.record(p, nil)
}

func (d *Draft) record(p Patch, s *shift) {
	change := Change{Op: p.Op, Path: p.Path, Submitted: d.Submitted(p.Path), Value: p.Value, By: p.By, Note: p.Note}
	if s != nil {
		if d.shiftsByList == nil {
			d.shiftsByList = &pathIndex{}
		}
		d.shiftsByList.add(s.list, len(d.shifts))
		d.shifts = append(d.shifts, *s)
	}
	d.edits = append(d.edits, edit{change, len(d.shifts)})
}

// put returns v with value at path. A nil value removes an object's member.
func (d *Draft) put(v *Value, t *Type, path diag.Path, value *Value) *Value {
	if len(path) == 0 {
		return value
	}
	step, i := path[0], v.position(path[0])
	var old *Value
	if i >= 0 {
		old = v.members[i].Value
	}
	child := d.put(old, t.Child(step), path[1:], value)
	if i >= 0 && child != nil && d.unshared[v] {
		v.members[i].Value = child
		return v
	}
	copied := withChild(v, t, step, child)
	if copied != v {
		d.unshared[copied] = true
	}
	return copied
}

func withChild(v *Value, t *Type, step string, child *Value) *Value {
	switch {
	case !isList(v, t, step):
		return v.With(step, child)
	case v.Item(index(step)) != nil:
		return v.WithItem(index(step), child)
	case v.Kind() == KindList:
		return v.splice(v.Len(), 0, Member{Value: child})
	}
	return List(child)
}
