package errors

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

// A JSONVersion says which keys a diagnostic has in JSON. The schema of version 1 forbids other
// keys than its own, so newer ones appear only on request. The zero value means version 1.
type JSONVersion int

// The versions.
const (
	JSONVersion1 JSONVersion = 1 // what [encoding/json] writes for a [Diagnostic]
	JSONVersion2 JSONVersion = 2 // adds kind and fixes
)

// MarshalText implements [encoding.TextMarshaler].
func (v JSONVersion) MarshalText() ([]byte, error) {
	return fmt.Append(nil, int(max(v, JSONVersion1))), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *JSONVersion) UnmarshalText(text []byte) error {
	switch string(text) {
	case "1":
		*v = JSONVersion1
	case "2":
		*v = JSONVersion2
	default:
		return fmt.Errorf("the JSON version is %q, but must be 1 or 2", text)
	}
	return nil
}

// A DiagnosticJSON is a diagnostic with the keys of one version, for [encoding/json].
type DiagnosticJSON struct {
	Diagnostic
	Kind  FaultKind `json:"kind,omitempty"`
	Fixes []Fix     `json:"fixes,omitempty"`
}

// Decoded returns the diagnostic that was read from JSON of any version.
func (j DiagnosticJSON) Decoded() Diagnostic {
	d := j.Diagnostic
	d.Kind, d.Fixes = j.Kind, j.Fixes
	return d
}

// A ReportJSON is a report with the keys of one version.
type ReportJSON struct {
	Errors  []DiagnosticJSON `json:"errors,omitempty"`
	Notices []DiagnosticJSON `json:"notices,omitempty"`
}

// A ProblemJSON is a problem with the keys of one version.
type ProblemJSON struct {
	Problem
	ReportJSON // its lists hide those of Problem, which lie deeper
}

// Diagnostics returns found as version v writes it. A fix without edits is left out.
func (v JSONVersion) Diagnostics(found []Diagnostic) []DiagnosticJSON {
	if len(found) == 0 {
		return nil
	}
	written := make([]DiagnosticJSON, len(found))
	for i, d := range found {
		written[i].Diagnostic = d
		if v >= JSONVersion2 {
			written[i].Kind, written[i].Fixes = d.Kind, d.TextFixes()
		}
	}
	return written
}

// Report returns r as version v writes it.
func (v JSONVersion) Report(r Report) ReportJSON {
	return ReportJSON{Errors: v.Diagnostics(r.Errors), Notices: v.Diagnostics(r.Notices)}
}

// Problem returns p as version v writes it.
func (v JSONVersion) Problem(p *Problem) ProblemJSON {
	return ProblemJSON{Problem: *p, ReportJSON: v.Report(p.Report)}
}

// WithReport adds the report's lists to a JSON object, whose own text stays as it is.
func (v JSONVersion) WithReport(object []byte, report Report) []byte {
	if report.Empty() {
		return object
	}
	lists, _ := json.Marshal(v.Report(report)) // plain data, which cannot fail
	unclosed := bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimSpace(object), []byte("}")))
	separator := []byte(",")
	if len(unclosed) == len("{") {
		separator = nil
	}
	return slices.Concat(unclosed, separator, lists[len("{"):])
}
