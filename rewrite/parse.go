package rewrite

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"sync"

	diag "github.com/admissiond/admissiond/errors"
)

// The limits of [Parse]. A Nomad job of ninety tasks has 10,000 values, 12 deep.
const (
	MaxDepth  = 100
	MaxValues = 250_000
)

// A Fault is a way in which a document can be unreadable.
type Fault string

// The faults.
const (
	FaultSyntax    Fault = "syntax"
	FaultDuplicate Fault = "duplicate_key"
	FaultType      Fault = "wrong_type"
	FaultDepth     Fault = "too_deep"
	FaultValues    Fault = "too_many_values"
)

// A ParseError says why and where a document was refused. It quotes keys, but no values.
type ParseError struct {
	Fault Fault
	Path  diag.Path
	// Offset counts the bytes read when the fault showed.
	Offset int
	Reason string
}

func (e *ParseError) Error() string {
	if len(e.Path) == 0 {
		return e.Reason
	}
	return e.Path.String() + ": " + e.Reason
}

// Parse reads one JSON value as the upstream would read it into t, and refuses
// what two readers might understand differently. Known fields get their exact
// spelling, and unknown ones are kept. The error is always a [*ParseError].
//
// The result shares no memory with data. Its parts are allocated together, so one that is kept may keep the others.
func Parse(data []byte, t *Type) (*Value, error) { return parse(data, t, MaxValues) }

// ParseReply is [Parse] for the upstream's own documents, which may hold any number of values.
func ParseReply(data []byte, t *Type) (*Value, error) { return parse(data, t, len(data)) }

func parse(data []byte, t *Type, maxValues int) (*Value, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, &ParseError{Fault: FaultSyntax, Reason: "the document is empty"}
	}
	if bytes.HasPrefix(data, []byte("\uFEFF")) {
		return nil, &ParseError{Fault: FaultSyntax, Reason: "the JSON starts with a byte-order mark"}
	}
	p, _ := parsers.Get().(*parser)
	defer p.release()
	p.text, p.valuesLeft = data, maxValues

	value, fault := p.value(t, noSeparator)
	if fault != nil {
		slices.Reverse(fault.Path)
		return nil, fault
	}
	if end, _ := p.afterSpace(p.at); end < len(data) {
		return nil, syntaxFault(data)
	}
	return value, nil
}

// A parser's faults gather their path on the way up, innermost step first.
type parser struct {
	scanner
	batch             batch
	valuesLeft, depth int
	// open holds the members of all unfinished lists and objects, so that each is allocated once.
	open []Member
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// release keeps only the room in open for the next document.
func (p *parser) release() {
	const worthKeeping = 1024
	if cap(p.open) <= worthKeeping {
		clear(p.open[:min(cap(p.open), len(p.text))]) // no more can have been used
		*p = parser{open: p.open[:0]}
		parsers.Put(p)
	}
}

func (p *parser) unread() int { return len(p.text) - p.at }

// value reads a separator and the value after it.
func (p *parser) value(t *Type, separator byte) (*Value, *ParseError) {
	if p.valuesLeft--; p.valuesLeft < 0 {
		return nil, p.fault(FaultValues, fmt.Sprintf("the document has more than %d values", MaxValues))
	}
	first := p.next(separator)
	if first == 'n' && p.word("null") {
		return null, nil
	}
	v := p.token(first)
	if v == nil {
		return nil, syntaxFault(p.text)
	}
	if v.kind == KindNumber && v.text == "-0" && t.Is(ShapeInt) {
		v = zero // or it would pass for set, where the upstream takes it for unset
	}
	if wanted := t.mismatch(v); wanted != "" {
		return nil, p.fault(FaultType, wanted)
	}
	if v.kind >= KindList {
		return v, p.fill(v, t)
	}
	return v, nil
}

// token reads a value that is not null, or the bracket that opens one. It returns nil if there is neither.
func (p *parser) token(first byte) *Value {
	switch {
	case first == '"':
		if content, ok := p.quoted(); ok {
			return p.scalar(content, emptyString)
		}
	case first == '-', '0' <= first && first <= '9':
		if literal, ok := p.number(); ok {
			return p.scalar(literal, zero)
		}
	case first == 't' && p.word("true"):
		return yes
	case first == 'f' && p.word("false"):
		return no
	case first == '[' && p.word("["):
		return p.batch.newValue(KindList, p.unread())
	case first == '{' && p.word("{"):
		return p.batch.newValue(KindObject, p.unread())
	}
	return nil
}

// scalar returns a value of blank's kind: blank itself, if that has the text.
func (p *parser) scalar(text []byte, blank *Value) *Value {
	if string(text) == blank.text {
		return blank
	}
	v := p.batch.newValue(blank.kind, p.unread())
	v.text = p.batch.copyText(text, p.unread())
	return v
}

// fill reads the rest of the list or object v.
func (p *parser) fill(v *Value, t *Type) (fault *ParseError) {
	if p.depth++; p.depth > MaxDepth {
		return p.fault(FaultDepth, fmt.Sprintf("the document nests more than %d levels deep", MaxDepth))
	}
	start := len(p.open)
	if v.kind == KindObject {
		fault = p.members(v, t)
	} else {
		fault = p.items(t)
	}
	if fault != nil {
		return fault
	}
	v.members = p.batch.copyMembers(p.open, start, p.unread())
	p.open = p.open[:start]
	p.depth--
	return nil
}

func (p *parser) items(t *Type) *ParseError {
	for i, separator := 0, byte(noSeparator); !p.closes(']'); i, separator = i+1, ',' {
		item, fault := p.element(t, separator)
		if fault != nil {
			return fault.under(strconv.Itoa(i))
		}
		p.open = append(p.open, Member{Value: item})
	}
	return nil
}

func (p *parser) members(object *Value, t *Type) *ParseError {
	var seen seenKeys
	start := len(p.open)
	object.hasPlainKeys = true
	for expected, separator := 0, byte(noSeparator); !p.closes('}'); separator = ',' {
		key, field, fault := p.key(t, expected, separator)
		if fault != nil {
			return fault
		}
		if !seen.add(t, key, field, p.open[start:]) {
			return p.fault(FaultDuplicate, fmt.Sprintf("key %q is given twice", key)).under(key)
		}
		if field == nil || !field.isPlain {
			object.hasPlainKeys = object.hasPlainKeys && isPlain(key)
		}
		var value *Value
		if field != nil {
			value, fault = p.value(field.Type, ':')
		} else {
			value, fault = p.element(t, ':')
		}
		if fault != nil {
			return fault.under(key)
		}
		p.open = append(p.open, Member{key, value})
		if field != nil {
			expected = p.blankFields(t, field.index+1, &seen)
		}
	}
	return nil
}

// blankFields is a short cut through most of a job. It reads the fields of t from next on, for as long
// as they come in order and unset, and returns the first that it has not read.
func (p *parser) blankFields(t *Type, next int, seen *seenKeys) int {
	for ; next < len(t.blanks) && p.valuesLeft > 0; next++ {
		blank := &t.blanks[next]
		if seen.fields&(1<<next) != 0 || !p.word(t.blankText[blank.from:blank.to]) {
			break
		}
		p.at -= len(",")
		p.valuesLeft--
		seen.fields |= 1 << next
		p.open = append(p.open, blank.Member)
	}
	return next
}

// key reads a member's name, and respells it if it is a field of t.
func (p *parser) key(t *Type, expected int, separator byte) (string, *Field, *ParseError) {
	if p.next(separator) != '"' {
		return "", nil, syntaxFault(p.text)
	}
	// Go clients write fields in the order declared. Nearly all other keys are spelt exactly.
	if t != nil && expected < len(t.Fields) {
		if field := t.Fields[expected]; field.isPlain && p.plainString(field.Name) {
			return field.Name, field, nil
		}
	}
	name, ok := p.quoted()
	if !ok {
		return "", nil, syntaxFault(p.text)
	}
	if t.Is(ShapeStruct) {
		if field := t.byName[string(name)]; field != nil {
			return field.Name, field, nil
		}
	}
	key := p.batch.copyText(name, p.unread())
	if field := t.Field(key); field != nil {
		return field.Name, field, nil
	}
	return key, nil, nil
}

// element reads an item of a list or map, or an unknown field of a struct.
func (p *parser) element(parent *Type, separator byte) (*Value, *ParseError) {
	var t *Type
	if parent != nil {
		t = parent.Elem
	}
	v, fault := p.value(t, separator)
	if v != null {
		return v, fault
	}
	if t.Is(ShapeStruct) {
		// Nomad dereferences these, and drops the connection.
		return nil, p.fault(FaultType, "expected an object, got null")
	}
	return t.Zero(), nil
}

func (p *parser) fault(fault Fault, reason string) *ParseError {
	return &ParseError{Fault: fault, Offset: p.at, Reason: reason}
}

func (e *ParseError) under(step string) *ParseError {
	e.Path = append(e.Path, step)
	return e
}
