package rewrite

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	diag "github.com/admissiond/admissiond/errors"
)

// JSONPatch applies RFC 6902 operations, one after the other, to seen: the
// document as the policy saw it, which must mean the same upstream.
// On an error, a [*PatchError] or ctx's, the draft is as it was.
func (d *Draft) JSONPatch(ctx context.Context, seen *Value, operations []*Value, by diag.Rule) error {
	next := *d
	next.doc = seen
	for _, operation := range operations {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := next.operate(operation, by); err != nil {
			return &PatchError{By: by, Reason: fmt.Sprintf(
				"cannot apply %q to %q: %v", operation.Get("op").Text(), operation.Get("path").Text(), err)}
		}
	}
	if len(next.edits) > len(d.edits) {
		*d = next
	}
	return nil
}

var errAbsent = errors.New("nothing is there")

func (d *Draft) operate(operation *Value, by diag.Rule) error {
	path, err := diag.ParsePath(operation.Get("path").Text())
	if err != nil {
		return err
	}
	p := Patch{Op: Op(operation.Get("op").Text()), Path: path, Value: operation.Get("value"), By: by}
	switch p.Op {
	case OpAdd, OpReplace:
		return d.write(p)
	case OpRemove:
		return d.take(p)
	case "test":
		if !d.doc.At(path).Equal(p.Value) {
			return errors.New("the value differs")
		}
		return nil
	case "copy", "move":
		return d.transfer(p, operation.Get("from").Text())
	default:
		return errors.New("op must be add, remove, replace, move, copy or test")
	}
}

func (d *Draft) transfer(p Patch, pointer string) error {
	from, err := diag.ParsePath(pointer)
	if err != nil {
		return err
	}
	if p.Value = d.doc.At(from); p.Value == nil {
		return fmt.Errorf("from: %w", errAbsent)
	}
	if p.Op == "move" {
		if err := d.take(Patch{Path: from, By: p.By}); err != nil {
			return err
		}
	}
	p.Op = OpAdd
	return d.write(p)
}

func (d *Draft) take(p Patch) error {
	at, err := d.find(p.Path)
	switch {
	case err != nil:
		return err
	case at.value == nil:
		return errAbsent
	case at.field == nil || !at.unset():
		d.remove(p)
	}
	return nil
}

func (d *Draft) write(p Patch) error {
	at, err := d.find(d.respell(p.Path))
	if err != nil {
		return err
	}
	parent := at.path[:len(at.path)-1]
	if d.doc.At(parent).IsNull() {
		return fmt.Errorf("%s is null or missing", parent)
	}
	p.Path = at.path
	if p.Value, err = at.conform(p.Value); err != nil {
		return err
	}
	switch {
	case at.list != nil && p.Op == OpAdd:
		if at.value == nil {
			p.Path = parent.Child(strconv.Itoa(at.list.Len()))
		}
		d.insert(p)
	case at.list != nil && at.value == nil:
		return errNoSuchItem
	case at.holds(p.Value):
		// No change to report, but later operations may need the empty parent.
		d.doc = put(d.doc, d.model.Type, p.Path, p.Value)
	default:
		d.set(p)
	}
	return nil
}

// respell gives a path's fields their exact names, as decoding the patched document would.
func (d *Draft) respell(path diag.Path) diag.Path {
	path, t := path.Child(), d.model.Type
	for i, step := range path {
		if field := t.Field(step); field != nil {
			path[i] = field.Name
		}
		t = t.Child(step)
	}
	return path
}
