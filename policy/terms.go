package policy

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/internal/fastrego"
	"github.com/admissiond/admissiond/rewrite"
)

// A termMaker turns one subject's values into OPA's.
type termMaker struct {
	fieldNames map[string]*ast.Term
	// records allows [fastrego.Record], which only compiled rules can read.
	records bool
	// made spares converting again what a patch left alone, or what two inputs share.
	made map[demanded]*ast.Term
	// open holds the members of all unfinished objects.
	open [][2]*ast.Term
}

type demanded struct {
	value  *rewrite.Value
	demand *demand
}

// term converts as much of v as d asks for.
func (m *termMaker) term(v *rewrite.Value, d *demand) *ast.Term {
	switch v.Kind() {
	case rewrite.KindNull:
		return ast.InternedNullTerm
	case rewrite.KindBool:
		return ast.InternedTerm(v.Bool())
	case rewrite.KindString:
		return ast.NewTerm(ast.String(v.Text()))
	case rewrite.KindNumber:
		if small := ast.InternedIntNumberTermFromString(v.Text()); small != nil {
			return small
		}
		return ast.NewTerm(ast.Number(v.Text()))
	default:
	}
	if d.whole {
		d = everything
	}
	if m.records && !d.whole && d.each == nil && v.Kind() == rewrite.KindObject {
		return m.record(v, d) // these few members are cheaper to convert than to remember
	}
	term := m.made[demanded{v, d}]
	if term == nil {
		if v.Kind() == rewrite.KindList {
			term = m.list(v, d)
		} else {
			term = m.object(v, d)
		}
		if m.made == nil {
			m.made = map[demanded]*ast.Term{}
		}
		m.made[demanded{v, d}] = term
	}
	return term
}

func (m *termMaker) list(v *rewrite.Value, d *demand) *ast.Term {
	if !d.whole {
		d = d.each
	}
	if d == nil {
		return ast.InternedEmptyArray
	}
	items := make([]*ast.Term, v.Len())
	for i, item := range v.Items() {
		items[i] = m.term(item, d)
	}
	return ast.ArrayTerm(items...)
}

func (m *termMaker) object(v *rewrite.Value, d *demand) *ast.Term {
	start := len(m.open)
	for key, value := range v.Members() {
		if read := d.member(key); read != nil {
			member := ast.Item(m.key(key), m.term(value, read))
			m.open = append(m.open, member)
		}
	}
	term := ast.ObjectTerm(m.open[start:]...)
	m.open = m.open[:start]
	return term
}

func (m *termMaker) record(v *rewrite.Value, d *demand) *ast.Term {
	fields := make([]fastrego.Field, 0, len(d.keys))
	for _, key := range d.keys {
		if value := v.Get(key.name); value != nil {
			fields = append(fields, fastrego.Field{Name: key.name, Value: m.term(value, key.demand)})
		}
	}
	return fastrego.Record(fields)
}

func (m *termMaker) key(name string) *ast.Term {
	if known := m.fieldNames[name]; known != nil {
		return known
	}
	return ast.NewTerm(ast.String(name))
}

// valueOf converts a rule's result. Sets become lists.
func valueOf(term *ast.Term) (*rewrite.Value, error) {
	switch v := term.Value.(type) {
	case ast.Boolean:
		return rewrite.Bool(bool(v)), nil
	case ast.String:
		return rewrite.String(string(v)), nil
	case ast.Number:
		return rewrite.Number(plainDigits(string(v))), nil
	case ast.Object:
		return objectOf(v)
	}
	terms, isCollection := elements(term)
	if !isCollection {
		return rewrite.Null(), nil
	}
	items, err := valuesOf(terms)
	return rewrite.List(items...), err
}

func valuesOf(terms []*ast.Term) (values []*rewrite.Value, err error) {
	values = make([]*rewrite.Value, len(terms))
	for i, term := range terms {
		if values[i], err = valueOf(term); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func objectOf(object ast.Object) (*rewrite.Value, error) {
	members := make([]rewrite.Member, 0, object.Len())
	err := object.Iter(func(key, term *ast.Term) error {
		name, ok := key.Value.(ast.String)
		if !ok {
			return fmt.Errorf("an object's keys must be strings, got %s", ast.ValueName(key.Value))
		}
		value, err := valueOf(term)
		members = append(members, rewrite.Member{Key: string(name), Value: value})
		return err
	})
	return rewrite.Object(members...), err
}

// elements returns a list's items, or a set's in sorted order.
func elements(term *ast.Term) (terms []*ast.Term, ok bool) {
	switch collection := term.Value.(type) {
	case ast.Set:
		return collection.Slice(), true
	case *ast.Array:
		collection.Foreach(func(item *ast.Term) { terms = append(terms, item) })
		return terms, true
	}
	return nil, false
}

// plainDigits respells a whole number such as 5e9, which upstreams refuse for an integer.
func plainDigits(literal string) string {
	const bits = 64
	if strings.ContainsAny(literal, ".eE") {
		n, _, err := big.ParseFloat(literal, 10, 2*bits, big.ToNearestEven)
		if err == nil && n.IsInt() && n.MantExp(nil) <= bits {
			return n.Text('f', 0)
		}
	}
	return literal
}
