package errors

import "fmt"

// A Kind is a class of failed request. It is the last part of a problem's type.
type Kind string

// The kinds of problem.
const (
	Denied        Kind = "denied"
	BadRequest    Kind = "bad_request"
	TooLarge      Kind = "too_large"
	TooSlow       Kind = "too_slow"
	Forbidden     Kind = "forbidden"
	PolicyFailure Kind = "policy_failure"
	Upstream      Kind = "upstream" // the orchestrator itself refused
	Unreachable   Kind = "unreachable"
	Overloaded    Kind = "overloaded"
	Loop          Kind = "loop"
)

var titles = map[Kind]string{
	Denied:        "Denied by policy",
	BadRequest:    "Malformed request",
	TooLarge:      "Request too large",
	TooSlow:       "Request too slow",
	Forbidden:     "Permission denied",
	PolicyFailure: "Policy failure",
	Upstream:      "Refused by the upstream",
	Unreachable:   "Upstream unreachable",
	Overloaded:    "Overloaded",
	Loop:          "Proxy loop",
}

// MarshalText writes the kind as the URN that RFC 9457 asks for.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindPrefix + k), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (k *Kind) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), kindPrefix+"%s", k)
	return err
}

const kindPrefix = "urn:admissiond:"

// A Problem is a failed request, as an RFC 9457 document.
type Problem struct {
	Kind   Kind   `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Detail may quote the caller's values, as a diagnostic's does.
	Detail    string `json:"detail"`
	RequestID string `json:"request_id"`
	Report
}

// NewProblem returns a problem that carries the given diagnostics.
func NewProblem(kind Kind, status int, detail string, found ...Diagnostic) *Problem {
	problem := &Problem{Kind: kind, Title: titles[kind], Status: status, Detail: detail}
	problem.Add(found...)
	return problem
}

// Refusal returns a problem whose one cause the proxy found itself.
func Refusal(kind Kind, status int, code, detail, hint string) *Problem {
	return NewProblem(kind, status, detail,
		Diagnostic{Severity: Error, Origin: FromProxy, Code: code, Detail: detail, Hint: hint})
}

func (p *Problem) Error() string { return p.Detail }
