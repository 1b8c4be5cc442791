// Package fastrego runs Rego several times faster than OPA's interpreter does. It takes the rules as
// OPA's compiler left them, and turns each expression into a Go closure with its variables in numbered
// slots. Values and builtins stay OPA's own.
//
// It gives OPA's answer or none. [Compiler.Compile] refuses what it has no closure for, such as `with`, and
// [Run.Solve] gives up at any error. The caller then asks OPA, so every error message is OPA's too.
// To meet every error that OPA would, a run evaluates all that OPA evaluates, in the same order.
//
// Two accidents of OPA's are not followed. Of equal numbers, such as 1 and 1.0, it may give the one that it
// met first in some other rule or literal. And its object comprehensions can lose a key that is not a string.
//
// Methods of [block] run at compile time and return closures. Methods of [Run] are what those call.
package fastrego

import (
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A Compiler compiles queries against one set of modules and data.
type Compiler struct {
	// Program runs the queries, once the last has been compiled.
	Program *Program

	opa   *ast.Compiler
	rules map[*ast.TreeNode]*rule
	// unfinished has the rules that are being compiled.
	unfinished map[*ast.TreeNode]bool
}

// NewCompiler takes modules that OPA has compiled. data must never change.
func NewCompiler(opa *ast.Compiler, data ast.Object) *Compiler {
	p := &Program{data: ast.NewTerm(data)}
	p.share(p.data)
	return &Compiler{Program: p, opa: opa, rules: map[*ast.TreeNode]*rule{}, unfinished: map[*ast.TreeNode]bool{}}
}

// A Program is what the runs of its queries share. It is safe for concurrent use.
// Neither it nor a query refers to the modules' syntax trees, so the caller may drop those.
type Program struct {
	data *ast.Term
	// documents counts the results that a run keeps by number: see [document].
	documents  int
	closedRuns sync.Pool
	// shared has the large values that [Program.share] need not visit again.
	shared sync.Map
}

// A Query is a compiled body.
type Query struct {
	solutions *document
}

// Unsupported says why a query is left to OPA.
type Unsupported struct {
	// What names the construct, such as "the keyword with".
	What string
	// At is its expression, which may be in a rule that the query uses. It can be nil.
	At *ast.Location
}

// Compile compiles a body that OPA's compiler has rewritten. Its solutions are the values of result.
func (c *Compiler) Compile(body ast.Body, result ast.Var) (_ *Query, unsupported *Unsupported) {
	defer func() { unsupported = caught[*Unsupported](recover()) }()
	b := c.newBlock(0)
	b.body(body)
	return &Query{b.newDocument(arrayOf(b, ast.NewTerm(result)))}, nil
}

// caught returns the value of a panic that this package raised to leave deeply nested closures, and passes on any other.
func caught[T any](cause any) T {
	ours, isOurs := cause.(T)
	if cause != nil && !isOurs {
		panic(cause)
	}
	return ours
}
