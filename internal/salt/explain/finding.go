// Package explain turns what salt-api returns into diagnostics. It asks Salt
// nothing: what the text leaves open goes into a clue, for package locate.
package explain

import (
	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
)

// Origin marks what Salt itself found.
const Origin diag.Origin = "salt"

// The codes. docs/salt.md says what each means.
const (
	Auth             = "salt.auth"
	BadArguments     = "salt.bad_arguments"
	BadRequest       = "salt.bad_request"
	DuplicateID      = "salt.duplicate_id"
	Exception        = "salt.exception"
	FunctionFailed   = "salt.function_failed"
	IncludeMissing   = "salt.include_missing"
	JinjaError       = "salt.jinja_error"
	JinjaSyntax      = "salt.jinja_syntax"
	JinjaUndefined   = "salt.jinja_undefined"
	JobUnknown       = "salt.job_unknown"
	MinionNoReturn   = "salt.minion_no_return"
	NoMinionsMatched = "salt.no_minions_matched"
	PillarRender     = "salt.pillar_render"
	RequisiteCycle   = "salt.requisite_cycle"
	RequisiteFailed  = "salt.requisite_failed"
	RequisiteMissing = "salt.requisite_missing"
	SLSMissing       = "salt.sls_missing"
	StateFailed      = "salt.state_failed"
	StateMalformed   = "salt.state_malformed"
	StateWarning     = "salt.state_warning"
	TopNoMatch       = "salt.top_no_match"
	Unavailable      = "salt.unavailable"
	UnknownFunction  = "salt.unknown_function"
	UnknownState     = "salt.unknown_state"
	YAMLSyntax       = "salt.yaml_syntax"
)

// A Finding is a diagnostic, with what is needed to find its place.
type Finding struct {
	diag.Diagnostic
	Clue Clue
	// Call is what was run. Its document is nil if that is unknown.
	Call lowstate.Call
	// If Call only reports on what a minion ran, Step is the orchestration's state that ran it, and Job its ID, where known.
	Step *Finding
	Job  string
}

// A Clue is what Salt's text says about a place, beyond the SLS and the state ID.
type Clue struct {
	Part Part
	// Env is the saltenv, if Salt names it.
	Env string
	// Function is the state's, such as file.managed, and Name its name argument.
	Function, Name string
	// Word is the argument, requisite or SLS that the part is about.
	Word string
	// Module and Target are what a requisite names, as in `file: /etc/motd`.
	Module, Target string
	// Line and Column are in the rendered text.
	Line, Column int
	// Excerpt is set if Jinja failed.
	Excerpt *Excerpt
	// BlockLine is where Jinja failed in a {% block %}. Only errors with a traceback tell.
	BlockLine int
}

// A Part says what to look for.
type Part int

// The parts.
const (
	Nowhere          Part = iota
	ID                    // the state's ID
	Function              // the line that names Function
	NotAList              // the first argument that is no list item
	Argument              // the argument or declaration Word
	ArgumentOrID          // the same if the state has it, or else its ID
	ExtraFunction         // an argument that reads as a function
	ExtraDeclaration      // the second use of a module under one ID
	Requisite             // Target, under the requisite Word
	RequisiteModule       // the list item with the key Word
	NestedRequisite       // a requisite that holds more than a module and an ID
	Extension             // an extend, or a requisite ending in _in, that names Target
	Section               // the top-level key Word, such as include, or without a word a top level that is no mapping
	Include               // the include of Word
	TopEntry              // the top file's line for Word
	TopTarget             // the top file's target Word
	TopLevel              // the top file's first key that is no saltenv
	BrokenTop             // whatever keeps the top file from rendering, if anything does
	SecondKey             // the second use of the key Word
	YAML                  // the syntax error that Detail describes
	LoadedData            // a syntax error in the YAML or JSON that the excerpt's line loads
	WholeFile             // the SLS, which cannot be read as text
	Jinja                 // the excerpt, in the SLS
	Template              // the excerpt, in the state's source
)

// An Excerpt is the lines that Salt shows around a Jinja error.
type Excerpt struct {
	// Path is the file within its saltenv. Salt gives it for imported files only.
	Path string
	// Lines[Marked] is line Number of the file.
	Lines          []string
	Marked, Number int
}

// URL returns the address of a file in a saltenv.
func URL(env, path string) string {
	if env == "" || env == "base" {
		return "salt://" + path
	}
	return "salt://" + path + "?saltenv=" + env
}

func failure(code, detail, hint string) Finding {
	return Finding{Diagnostic: diag.Diagnostic{Severity: diag.Error, Origin: Origin, Code: code, Detail: detail, Hint: hint}}
}
