// Package errors holds what admissiond tells its callers: diagnostics, the
// paths they point at, the problem document and their text form.
//
// Import it as diag, which leaves the standard library's name free.
package errors

import "slices"

// Severity says what a diagnostic means for the request. The zero value is invalid.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Change  Severity = "change" // a policy edited the document
)

// Origin names who found something. An orchestrator uses its own name.
type Origin string

// The origins that exist whatever the orchestrator.
const (
	FromPolicy Origin = "policy"
	FromProxy  Origin = "proxy"
)

// A FaultKind sorts the many codes into a few classes that a program can act on.
type FaultKind string

// The kinds of fault.
const (
	KindRequired    FaultKind = "required"    // something that is needed is missing
	KindInvalid     FaultKind = "invalid"     // a value is malformed, out of range or of the wrong type
	KindUnknown     FaultKind = "unknown"     // a key, block or function has a name that means nothing
	KindDuplicate   FaultKind = "duplicate"   // something that must be unique is repeated
	KindConflict    FaultKind = "conflict"    // settings that are valid alone rule each other out
	KindNotFound    FaultKind = "not_found"   // a name refers to something that does not exist
	KindUnsupported FaultKind = "unsupported" // not available here, in this edition, or to this caller
	KindDeprecated  FaultKind = "deprecated"  // works today, or once did, and has a successor
	KindCapacity    FaultKind = "capacity"    // there is no room or no time for it at present
)

// A Diagnostic is one finding. Fields that do not apply stay zero.
//
// Its own JSON is version 1, which has neither Kind nor Fixes: see [JSONVersion].
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Origin   Origin   `json:"origin"`
	// Code is stable across releases.
	Code string    `json:"code"`
	Kind FaultKind `json:"-"`
	// Detail may quote the caller's values, so it never goes into a log or a metric.
	Detail string `json:"detail"`
	Hint   string `json:"hint,omitempty"`

	// Pointer is nil when the place is unknown, and empty for the document as a whole.
	Pointer Path `json:"pointer,omitzero"`
	// Focus narrows Source down to a part of what Pointer leads to.
	Focus Focus `json:"-"`
	// Field is Pointer in the words of the file that the author wrote.
	Field  string  `json:"field,omitempty"`
	Source *Source `json:"source,omitempty"`
	// InjectedBy names the policy that put the faulty part there.
	InjectedBy string `json:"injected_by,omitempty"`
	// Fixes are alternatives, the likeliest first.
	Fixes []Fix `json:"-"`

	Deprecation bool  `json:"deprecation,omitempty"`
	Rule        *Rule `json:"rule,omitempty"`

	// Command is an index into a request that holds several commands.
	Command  *int   `json:"command,omitempty"`
	Minion   string `json:"minion,omitempty"`
	Retcode  *int   `json:"retcode,omitempty"`
	SLS      string `json:"sls,omitempty"`
	StateID  string `json:"state_id,omitempty"`
	Variable string `json:"variable,omitempty"`
}

// IsError reports whether d is an error, and not a warning or a change.
func (d Diagnostic) IsError() bool { return d.Severity == Error }

// TextFixes returns those of d's fixes that have edits.
func (d Diagnostic) TextFixes() []Fix {
	var fixes []Fix
	for _, fix := range d.Fixes {
		if len(fix.Edits) > 0 {
			fixes = append(fixes, fix)
		}
	}
	return fixes
}

// SafeTextFix returns the fix that may be made in the text without asking, if d has one.
func (d Diagnostic) SafeTextFix() (Fix, bool) {
	for _, fix := range d.TextFixes() {
		if fix.Safe {
			return fix, true
		}
	}
	return Fix{}, false
}

// A Focus is the part of a member that is at fault. The zero value is the whole member.
type Focus struct {
	// Key means the member's key, and not its value.
	Key bool
	// From and To are byte offsets into a string value, such as a template. They count if To is above From.
	From, To int
	// Line is a line of a string value, counted from 1, for when the bytes are not known.
	Line int
}

// A Source is a range of text. Lines and columns count from 1, columns count
// characters, and EndColumn is the first one past the range. Zero is unknown.
type Source struct {
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	EndColumn int    `json:"end_column,omitempty"`

	Snippet Snippet `json:"-"`
}

// A Snippet is the line that text replies show, with secrets already masked.
type Snippet struct {
	Text string
	// Carets go under Text[From:To]. An empty range draws none.
	From, To int
	// HidesColumn means that the fault lies inside a masked stretch, so that the carets do not tell its column.
	HidesColumn bool
}

// A Rule is the place in a policy that produced a result.
type Rule struct {
	// ID is the policy's package.
	ID   string `json:"id"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// A Report is the two lists that every reply carries.
type Report struct {
	Errors  []Diagnostic `json:"errors,omitempty"`
	Notices []Diagnostic `json:"notices,omitempty"`
}

// Add files each diagnostic under the list for its severity.
func (r *Report) Add(found ...Diagnostic) {
	errors := 0
	for i := range found {
		if found[i].Severity == Error {
			errors++
		}
	}
	r.Errors, r.Notices = slices.Grow(r.Errors, errors), slices.Grow(r.Notices, len(found)-errors)
	for _, d := range found {
		if d.Severity == Error {
			r.Errors = append(r.Errors, d)
		} else {
			r.Notices = append(r.Notices, d)
		}
	}
}

// All returns a new list of the errors followed by the notices.
func (r Report) All() []Diagnostic {
	return slices.Concat(r.Errors, r.Notices)
}

// Empty reports whether there is nothing to tell.
func (r Report) Empty() bool { return len(r.Errors)+len(r.Notices) == 0 }
