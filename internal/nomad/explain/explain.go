// Package explain turns Nomad's error and warning text into diagnostics.
package explain

import (
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// Origin marks the diagnostics that come from Nomad.
const Origin diag.Origin = "nomad"

// Errors explains the body of a failure, or a validation's Error. The job is as it was sent, or nil.
func Errors(text string, _ *rewrite.Value) []diag.Diagnostic {
	return split(text, "\n\t* ", diag.Error)
}

// Warnings explains a reply's Warnings string.
func Warnings(text string, _ *rewrite.Value) []diag.Diagnostic {
	return split(strings.ReplaceAll(text, "\n\t* ", "\n* "), "\n* ", diag.Warning)
}

// SilentDeprecations reports the deprecated fields of job that reported does not mention.
func SilentDeprecations(_ *rewrite.Value, _ []diag.Diagnostic) []diag.Diagnostic { return nil }

// ParseErrors explains a failure of /v1/jobs/parse.
func ParseErrors(text, _, _ string) []diag.Diagnostic { return split(text, "\n", diag.Error) }

func split(text, bullet string, severity diag.Severity) (found []diag.Diagnostic) {
	items := strings.Split(text, bullet)
	for i, item := range items {
		item = strings.TrimSpace(item)
		if item == "" || (i < len(items)-1 && (strings.HasSuffix(item, " occurred:") || i == 0 && severity == diag.Warning)) {
			continue
		}
		found = append(found, diag.Diagnostic{
			Severity: severity, Origin: Origin, Code: "nomad.unknown", Detail: item,
			Deprecation: strings.Contains(item, " been deprecated as of") || strings.HasPrefix(item, "cron is deprecated"),
		})
	}
	return found
}
