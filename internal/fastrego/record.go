package fastrego

import (
	"cmp"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A Field is one member of a record.
type Field struct {
	Name  string
	Value *ast.Term
}

// Record returns what can stand for an object of the input, at a fraction of the cost, if the queries only
// look into that by name: as `task.Driver` and `object.get(task, "User", "")` do. OPA cannot read it.
func Record(fields []Field) *ast.Term {
	r := &record{fields: fields}
	r.term.Value = r
	return &r.term
}

type record struct {
	ast.Null // for the rest of [ast.Value], which a list asks of its items
	term     ast.Term
	fields   []Field
}

// Get is what [ast.Term.Get] calls.
func (r *record) Get(key *ast.Term) *ast.Term {
	if name, isString := key.Value.(ast.String); isString {
		for _, field := range r.fields {
			if field.Name == string(name) {
				return field.Value
			}
		}
	}
	return nil
}

// withRecords extends the builtin object.get to records.
func withRecords(objectGet topdown.BuiltinFunc) topdown.BuiltinFunc {
	return func(c topdown.BuiltinContext, operands []*ast.Term, output func(*ast.Term) error) error {
		found, key, fallback := operands[0], operands[1], operands[2]
		if _, isRecord := found.Value.(*record); !isRecord {
			return objectGet(c, operands, output)
		}
		path, isPath := key.Value.(*ast.Array)
		if !isPath {
			return output(cmp.Or(found.Get(key), fallback))
		}
		for i := 0; i < path.Len() && found != nil; i++ {
			found = found.Get(path.Elem(i))
		}
		return output(cmp.Or(found, fallback))
	}
}
