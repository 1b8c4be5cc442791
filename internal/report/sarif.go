package report

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
)

// These types are the part of SARIF 2.1.0 that GitHub code scanning reads.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name  string      `json:"name"`
		Rules []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitempty"`
		EndLine     int `json:"endLine,omitempty"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
)

var sarifLevels = map[diag.Severity]string{diag.Error: "error", diag.Warning: "warning", diag.Change: "note"}

func newSARIF(r diag.Report) sarifLog {
	// An empty list of results closes the alerts of earlier runs; null would mean that the run failed.
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	rules, ruleIndex := []sarifRule{}, map[string]int{}
	for _, d := range r.All() {
		if _, known := ruleIndex[d.Code]; !known {
			ruleIndex[d.Code] = len(rules)
			rules = append(rules, newSARIFRule(d))
		}
		run.Results = append(run.Results, sarifResult{
			RuleID: d.Code, RuleIndex: ruleIndex[d.Code], Level: sarifLevels[d.Severity],
			Message: withoutLinks(cmp.Or(message(d), d.Code)), Locations: sarifLocations(d.Source),
		})
	}
	run.Tool.Driver = sarifDriver{Name: "admissiond", Rules: rules}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

// newSARIFRule describes d's code. It leaves out the detail and the hint, which may be about one job alone.
func newSARIFRule(d diag.Diagnostic) sarifRule {
	about := "Reported by " + string(d.Origin) + "."
	if d.Origin == diag.FromPolicy && d.Rule != nil {
		about = "Reported by policy " + d.Rule.ID + "."
	}
	return sarifRule{ID: d.Code, ShortDescription: sarifText{d.Code}, FullDescription: sarifText{about}, Help: sarifText{about}}
}

var escapeBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

// withoutLinks escapes a text in which SARIF would see "[words](address)" as a link.
func withoutLinks(text string) sarifText {
	if strings.Contains(text, "](") {
		text = escapeBrackets.Replace(text)
	}
	return sarifText{text}
}

func sarifLocations(at *diag.Source) []sarifLocation {
	if at == nil || at.File == "" {
		return nil
	}
	address := url.URL{Path: filepath.ToSlash(filepath.Clean(at.File))}
	if filepath.IsAbs(at.File) {
		address = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(address.Path, "/")}
	}
	var location sarifLocation
	location.Physical.Artifact.URI = address.String()
	// GitHub wants a line even for a finding about the whole file.
	location.Physical.Region = sarifRegion{max(at.Line, 1), at.Column, at.EndLine, at.EndColumn}
	return []sarifLocation{location}
}
