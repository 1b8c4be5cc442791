package rewrite

import (
	"encoding"
	"reflect"
	"strings"
	"time"
	"unicode"
)

// Shape is the class of Go type that a part of a document is decoded into upstream.
type Shape uint8

// The shapes.
const (
	ShapeBool Shape = iota + 1
	ShapeInt
	ShapeUint
	ShapeFloat
	ShapeString
	ShapeBytes // a base64 string
	ShapeList
	ShapeMap
	ShapeStruct
)

// A Type says how the upstream reads a part of a document. A nil *Type is arbitrary JSON.
type Type struct {
	Shape Shape
	// Name is a struct's Go name.
	Name string
	// Elem is the type of a list's items or of a map's values.
	Elem *Type
	// Fields are a struct's, in the order declared.
	Fields []*Field
	// Key is the field that identifies a struct among the items of a list, if any.
	Key string

	bits       int
	isDuration bool
	byName     map[string]*Field // holds the exact and the folded spelling
	// blanks and blankText are a struct whose fields are all unset, in two pieces that are quick to go through.
	// They end before any field that is not plain, or that [seenKeys] has no bit for.
	blanks    []blankField
	blankText string
}

// A Field is a member of a struct.
type Field struct {
	Name string
	Type *Type
	// Optional fields are pointers upstream: their zero differs from unset.
	Optional bool
	// Tag is the Go field's tag.
	Tag reflect.StructTag

	index int
	// isPlain means that Name needs no escapes in JSON.
	isPlain bool
}

// A blankField is what a Go client sends for a field that is unset.
type blankField struct {
	Member
	// from and to are its place in [Type.blankText], with the commas on both sides.
	from, to int
}

// TypeOf describes what encoding/json makes of the Go type T.
// A struct's Key is "Name" if it has such a field.
func TypeOf[T any]() *Type {
	return describe(reflect.TypeFor[T](), map[reflect.Type]*Type{})
}

func describe(t reflect.Type, structs map[reflect.Type]*Type) *Type {
	if t.Implements(reflect.TypeFor[encoding.TextMarshaler]()) {
		return &Type{Shape: ShapeString}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem(), structs)
	case reflect.Bool:
		return &Type{Shape: ShapeBool}
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return &Type{Shape: ShapeInt, bits: t.Bits(), isDuration: t == reflect.TypeFor[time.Duration]()}
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return &Type{Shape: ShapeUint, bits: t.Bits()}
	case reflect.Float32, reflect.Float64:
		return &Type{Shape: ShapeFloat}
	case reflect.String:
		return &Type{Shape: ShapeString}
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return &Type{Shape: ShapeBytes}
		}
		return &Type{Shape: ShapeList, Elem: describe(t.Elem(), structs)}
	case reflect.Map:
		return &Type{Shape: ShapeMap, Elem: describe(t.Elem(), structs)}
	case reflect.Struct:
		return describeStruct(t, structs)
	default:
		return nil
	}
}

func describeStruct(t reflect.Type, structs map[reflect.Type]*Type) *Type {
	if known := structs[t]; known != nil {
		return known
	}
	described := &Type{Shape: ShapeStruct, Name: t.Name(), byName: map[string]*Field{}}
	structs[t] = described
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if f.Anonymous || !f.IsExported() || name == "-" {
			continue
		}
		if name == "" {
			name = f.Name
		}
		described.add(&Field{Name: name, Type: describe(f.Type, structs), Optional: f.Type.Kind() == reflect.Pointer, Tag: f.Tag})
		if name == "Name" {
			described.Key = name
		}
	}
	return described
}

// Is reports whether t has the given shape.
func (t *Type) Is(shape Shape) bool { return t != nil && t.Shape == shape }

// Field returns the struct's field that encoding/json would decode key into, or nil.
// Its Name may differ from key in case.
func (t *Type) Field(key string) *Field {
	if !t.Is(ShapeStruct) {
		return nil
	}
	if field := t.byName[key]; field != nil {
		return field
	}
	return t.byName[fold(key)]
}

// AddField gives a struct a field that the upstream reads and the Go type lacks.
// It does nothing if there is one of that name.
func (t *Type) AddField(name string, fieldType *Type) {
	if t.Field(name) == nil {
		t.add(&Field{Name: name, Type: fieldType})
	}
}

func (t *Type) add(field *Field) {
	field.index, field.isPlain = len(t.Fields), isPlain(field.Name)
	t.Fields, t.byName[field.Name], t.byName[fold(field.Name)] = append(t.Fields, field), field, field
	if !field.isPlain || field.index != len(t.blanks) || field.index >= fieldsInMask {
		return
	}
	blank, before := Member{field.Name, null}, strings.TrimSuffix(t.blankText, ",")
	if !field.Optional {
		blank.Value = field.Type.Zero()
	}
	t.blankText = before + `,"` + field.Name + `":` + blank.Value.String() + ","
	t.blanks = append(t.blanks, blankField{blank, len(before), len(t.blankText)})
}

// FieldNames returns the names of a struct's fields.
func (t *Type) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, field := range t.Fields {
		names[i] = field.Name
	}
	return names
}

// Child returns the type of the member or item that step names.
func (t *Type) Child(step string) *Type {
	child, _ := t.descend(step)
	return child
}

// descend returns what [Type.Child] and [Type.Field] do, for one look-up.
func (t *Type) descend(step string) (*Type, *Field) {
	if field := t.Field(step); field != nil {
		return field.Type, field
	}
	if t == nil {
		return nil, nil
	}
	return t.Elem, nil
}

// Zero returns what the upstream writes for a field of this type that nobody set.
func (t *Type) Zero() *Value {
	switch {
	case t.Is(ShapeBool):
		return no
	case t.Is(ShapeInt), t.Is(ShapeUint), t.Is(ShapeFloat):
		return zero
	case t.Is(ShapeString):
		return emptyString
	}
	return null
}

// Unset reports whether the upstream cannot tell v from leaving the field out.
func (f *Field) Unset(v *Value) bool {
	return v.IsNull() || (!f.Optional && f.Type != nil && v.IsZero())
}

// fold gives the same string for all names that are equal under Unicode case
// folding, so that "Taſks" meets "tasks" here as it does in encoding/json.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for next := unicode.SimpleFold(r); next != r; next = unicode.SimpleFold(next) {
			least = min(least, next)
		}
		return least
	}, name)
}
