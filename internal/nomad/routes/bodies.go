package routes

import (
	"slices"
	"sync"

	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

// Nomad decodes most bodies into its server's types, which spell the token unlike nomad/api.
// The types here have the fields of those that matter to a verdict.
type (
	serverWrite struct{ Region, Namespace, AuthToken string }

	revertBody struct {
		serverWrite
		JobID               string
		JobVersion          uint64
		EnforcePriorVersion *uint64
	}
	stableBody struct {
		serverWrite
		JobID      string
		JobVersion uint64
		Stable     bool
	}
	dispatchBody struct {
		serverWrite
		JobID    string
		Meta     map[string]string
		Priority int
	}
	nodeMetaBody struct {
		NodeID string
		// Meta has no type for its values, which keeps the null that removes a key apart from an empty text.
		Meta map[string]any
	}
)

// A bodyType describes a body when its route is first used. All of them would take half a megabyte.
type bodyType func() *rewrite.Type

func exactly[Body any]() bodyType { return sync.OnceValue(rewrite.TypeOf[Body]) }

func withJob[Body any]() bodyType {
	return sync.OnceValue(func() *rewrite.Type {
		body := rewrite.TypeOf[Body]()
		body.Field("Job").Type = jobspec.Job
		return body
	})
}

// durationFields take a string such as "1h" as well as nanoseconds.
var durationFields = []string{
	"ExpirationTTL", "TTL", "LockDelay", "NodeIdentityTTL", "MaxTokenTTL",
	"ExpirationLeeway", "NotBeforeLeeway", "ClockSkewLeeway",
}

// IsDuration reports whether a field of a body is one of the durations that may be a string.
func IsDuration(field string) bool { return slices.Contains(durationFields, field) }

// body returns the type of a write's body: that of nomad/api, as leniently as the server reads it.
func body[T any]() bodyType {
	return sync.OnceValue(func() *rewrite.Type { return lenient(rewrite.TypeOf[T]()) })
}

func lenient(t *rewrite.Type) *rewrite.Type {
	for _, field := range rewrite.TypeOf[serverWrite]().Fields {
		t.AddField(field.Name, field.Type)
	}
	allowDurationStrings(t, map[*rewrite.Type]bool{})
	return t
}

func allowDurationStrings(t *rewrite.Type, seen map[*rewrite.Type]bool) {
	if t == nil || seen[t] {
		return
	}
	seen[t] = true
	allowDurationStrings(t.Elem, seen)
	for _, field := range t.Fields {
		if IsDuration(field.Name) {
			field.Type = nil
		}
		allowDurationStrings(field.Type, seen)
	}
}
