// Package report writes diagnostics for terminals and CI systems.
package report

import (
	"fmt"
	"io"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
)

// A Format is a way to write a report.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	GitHub Format = "github" // workflow commands, which GitHub Actions shows as annotations
	SARIF  Format = "sarif"
)

// Write writes r to w. Only text has colours. An empty report is no output as
// text or annotations, and a document without findings as JSON or SARIF.
func Write(w io.Writer, format Format, r diag.Report, color bool) error {
	switch format {
	case Text:
		return writeText(w, r, color)
	case JSON:
		return writeJSON(w, r)
	case GitHub:
		return writeGitHub(w, r)
	case SARIF:
		return writeJSON(w, newSARIF(r))
	}
	return fmt.Errorf("unknown format %q: use %s, %s, %s or %s", format, Text, JSON, GitHub, SARIF)
}

// message is what a CI system shows beside the line, which it prints itself.
func message(d diag.Diagnostic) string {
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(d.Detail, "\r\n", "\n")), "\n")
	if d.Field != "" {
		lines = append(lines, "at "+d.Field)
	}
	if d.Hint != "" {
		lines = append(lines, "hint: "+d.Hint)
	}
	if d.InjectedBy != "" {
		lines = append(lines, "injected by policy "+d.InjectedBy)
	}
	for i, line := range lines {
		lines[i] = diag.Style{}.Clean(line)
	}
	return strings.Join(lines, "\n")
}
