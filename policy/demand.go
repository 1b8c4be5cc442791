package policy

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/rewrite"
)

// A demand is the part of a value that some rules may read. It decides which
// inputs are fetched, and how much of each is handed to OPA.
//
// It may hold too much, never too little: a value that is used in any way but
// looking into it is demanded whole.
type demand struct {
	whole bool
	// keys holds what is read under constant keys, including what is read under all.
	keys []namedDemand
	// each is what is read of every item or member.
	each *demand
}

type namedDemand struct {
	name string
	*demand
}

// named returns what rules that name key read under it, or nil.
func (d *demand) named(key string) *demand {
	for i := range d.keys {
		if d.keys[i].name == key {
			return d.keys[i].demand
		}
	}
	return nil
}

var everything = &demand{whole: true}

// member returns what is read under key, or nil.
func (d *demand) member(key string) *demand {
	if d.whole {
		return everything
	}
	if named := d.named(key); named != nil {
		return named
	}
	return d.each
}

func (d *demand) reaches(path []string) bool {
	for _, key := range path {
		if d != nil {
			d = d.member(key)
		}
	}
	return d != nil
}

// names reports whether d, which may be nil, has each step of path as a constant key.
func (d *demand) names(path []string) bool {
	for _, key := range path {
		if d != nil {
			d = d.named(key)
		}
	}
	return d != nil
}

// differs reports whether a and b may differ in what d, which may be nil, reads of them.
func (d *demand) differs(a, b *rewrite.Value) bool {
	switch {
	case d == nil || a == b:
		return false
	case a == nil || b == nil || a.Kind() != b.Kind() || a.Text() != b.Text():
		return true
	case d.whole || d.each != nil:
		return a.Len() != b.Len() || d.membersDiffer(a, b)
	}
	for _, key := range d.keys {
		if key.differs(a.Get(key.name), b.Get(key.name)) {
			return true
		}
	}
	return false
}

// membersDiffer goes by position. Patches keep the order of keys, and a false alarm only costs time.
func (d *demand) membersDiffer(a, b *rewrite.Value) bool {
	for i := range a.Len() {
		x, y := a.MemberAt(i), b.MemberAt(i)
		if x.Key != y.Key || d.member(x.Key).differs(x.Value, y.Value) {
			return true
		}
	}
	return false
}

func (d *demand) key(name string) *demand {
	read := d.named(name)
	if read == nil {
		read = &demand{}
		read.include(d.each)
		d.keys = append(d.keys, namedDemand{name, read})
	}
	return read
}

// include widens d to cover other, which may be nil.
func (d *demand) include(other *demand) {
	if other == nil {
		return
	}
	d.whole = d.whole || other.whole
	for _, key := range other.keys {
		d.key(key.name).include(key.demand)
	}
	if other.each == nil {
		return
	}
	if d.each == nil {
		d.each = &demand{}
	}
	d.each.include(other.each)
	for _, named := range d.keys {
		named.include(other.each)
	}
}

// along returns the demand that reads end at the place that steps lead to.
func along(steps ast.Ref, end *demand) *demand {
	if len(steps) == 0 {
		return end
	}
	rest := along(steps[1:], end)
	if key, ok := steps[0].Value.(ast.String); ok {
		return &demand{keys: []namedDemand{{string(key), rest}}}
	}
	return &demand{each: rest}
}
