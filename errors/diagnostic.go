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

// A Diagnostic is one finding. Fields that do not apply stay zero.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Origin   Origin   `json:"origin"`
	// Code is stable across releases.
	Code string `json:"code"`
	// Detail may quote the caller's values, so it never goes into a log or a metric.
	Detail string `json:"detail"`
	Hint   string `json:"hint,omitempty"`

	// Pointer is nil when the place is unknown, and empty for the document as a whole.
	Pointer Path `json:"pointer,omitzero"`
	// Field is Pointer in the words of the file that the author wrote.
	Field  string  `json:"field,omitempty"`
	Source *Source `json:"source,omitempty"`
	// InjectedBy names the policy that put the faulty part there.
	InjectedBy string `json:"injected_by,omitempty"`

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
