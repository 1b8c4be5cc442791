package rewrite

import (
	"errors"
	"fmt"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/suggest"
)

// endOfList is the step that stands for the place after a list's last item.
const endOfList = "-"

// A target is a place in a document, which may be empty.
type target struct {
	path  diag.Path
	value *Value
	typ   *Type
	field *Field // nil outside a struct
	// list is the parent, for a place in a list. It is never nil then.
	list *Value
}

// isList reports whether step indexes v. Where the type is open and v absent, the step decides.
func isList(v *Value, t *Type, step string) bool {
	if t == nil && v.IsNull() {
		return step == endOfList || step == "0"
	}
	return t.Is(ShapeList) || v.Kind() == KindList
}

// child returns the place one step down. The step is not checked.
func (t target) child(step string) target { return t.descend(t.path.Child(step)) }

func (t target) descend(path diag.Path) target {
	last := path[len(path)-1:]
	child := target{path: path, value: t.value.At(last)}
	child.typ, child.field = t.typ.descend(last[0])
	if isList(t.value, t.typ, last[0]) {
		child.list = t.value
		if child.list == nil {
			child.list = null
		}
	}
	return child
}

// unset reports whether the author left the place empty.
func (t target) unset() bool {
	if t.field != nil {
		return t.field.Unset(t.value)
	}
	return t.value.IsNull()
}

// holds reports whether putting v there would make no difference upstream.
func (t target) holds(v *Value) bool { return same(t.value, v, t.typ, t.field) }

var errNoSuchItem = errors.New("the list has no such item")

// find returns the place that a patch is about to write.
func (d *Draft) find(path diag.Path) (target, error) {
	if err := d.checkWritable(path); err != nil {
		return target{}, err
	}
	return d.locate(path)
}

func (d *Draft) checkWritable(path diag.Path) error {
	if len(path) == 0 {
		return errors.New("a patch cannot replace the whole document")
	}
	if slices.Contains(d.model.Fixed, path[0]) {
		return fmt.Errorf("a policy may not change %s", path[0])
	}
	return nil
}

// locate checks that path is one that the type allows or the document has.
func (d *Draft) locate(path diag.Path) (target, error) {
	here := target{value: d.doc, typ: d.model.Type}
	for depth := 0; depth < len(path); depth++ {
		if d.model.entersBlock(here, path[depth]) {
			path = slices.Concat(path[:depth], diag.Path{"0"}, path[depth:])
		}
		if err := here.check(path[depth], depth == len(path)-1); err != nil {
			return target{}, err
		}
		here = here.descend(path[:depth+1])
	}
	return here, nil
}

func (t target) check(step string, last bool) error {
	switch {
	case isList(t.value, t.typ, step):
		return t.checkIndex(step, last)
	case t.typ.Is(ShapeStruct):
		if field := t.typ.Field(step); (field == nil || field.Name != step) && t.value.Get(step) == nil {
			return t.typ.noSuchField(step)
		}
	case !t.typ.Is(ShapeMap) && (t.typ != nil || (!t.value.IsNull() && t.value.Kind() != KindObject)):
		return fmt.Errorf("%s is neither an object nor a list", t.path)
	}
	return nil
}

func (t target) checkIndex(step string, last bool) error {
	i, length := index(step), t.value.Len()
	switch {
	case step == endOfList && last:
		return nil
	case i < 0:
		return fmt.Errorf("%s is a list, and %q is no index", t.path, step)
	// The first item of an empty list counts as a missing parent, and is created.
	case i > length, i == length && !last && length > 0:
		return errNoSuchItem
	}
	return nil
}

func (t *Type) noSuchField(name string) error {
	return fmt.Errorf("%s has no field %q%s", t.Name, name, suggest.Question(name, t.FieldNames()))
}

// conform returns v as the upstream would read it at the target.
func (t target) conform(v *Value) (*Value, error) {
	switch {
	case v == nil:
		return nil, errors.New("the patch has no value")
	case v.IsNull() && t.field == nil && t.typ.Is(ShapeStruct):
		return nil, errors.New("the value must be an object, not null")
	case v.IsNull() && t.field == nil:
		return t.typ.Zero(), nil
	case v.Kind() == KindString && t.typ.Is(ShapeString), isExactScalar(v, t.typ), isExactBlock(v, t.typ):
		return v, nil
	}
	conformed, err := Parse(v.AppendJSON(nil), t.typ)
	if err != nil {
		return nil, fmt.Errorf("the value does not fit: %w", err)
	}
	return conformed, nil
}

// isExactScalar reports whether v is a string, boolean or number that [Parse] would certainly return as it is.
func isExactScalar(v *Value, t *Type) bool {
	isExact := v == yes || v == no || v == zero ||
		(v.kind == KindString && v.text != "" && isPlain(v.text)) || (v.kind == KindNumber && index(v.text) > 0)
	return isExact && t.mismatch(v) == ""
}

// isExactBlock is [isExactScalar] for a struct of such values, as most defaults are.
func isExactBlock(v *Value, t *Type) bool {
	if v.kind != KindObject || !t.Is(ShapeStruct) {
		return false
	}
	return !slices.ContainsFunc(v.members, func(m Member) bool {
		field := t.byName[m.Key]
		return field == nil || field.Name != m.Key || !isExactScalar(m.Value, field.Type)
	})
}

// checkFields finds a misspelt field in a value, which the upstream would ignore in silence.
func checkFields(v *Value, t *Type) error {
	if t == nil {
		return nil
	}
	for _, m := range v.members {
		if t.Is(ShapeStruct) && t.Field(m.Key) == nil {
			return t.noSuchField(m.Key)
		}
		if err := checkFields(m.Value, t.Child(m.Key)); err != nil {
			return err
		}
	}
	return nil
}
