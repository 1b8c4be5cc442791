package rewrite_test

import (
	"testing"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// A small document type with each feature of a Nomad job's.
type (
	job struct {
		ID      string
		Weight  int8
		Index   *uint64
		Ratio   float64
		Payload []byte
		Meta    map[string]string
		Tags    []string
		Tasks   []*task
		Hidden  string `json:"-"`
	}
	task struct {
		Name      string
		User      string
		Leader    bool
		Config    map[string]any
		Resources *resources
		Rules     []*rule
	}
	resources struct{ CPU, Memory *int }
	rule      struct{ Left, Right string }
)

var jobType = rewrite.TypeOf[job]()

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func parse(t failer, text string, typ *rewrite.Type) *rewrite.Value {
	t.Helper()
	value, err := rewrite.Parse([]byte(text), typ)
	if err != nil {
		t.Fatalf("Parse(%s): %v", text, err)
	}
	return value
}

func pointer(t failer, text string) diag.Path {
	t.Helper()
	path, err := diag.ParsePath(text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return path
}

func wantJSON(t *testing.T, got *rewrite.Value, want string) {
	t.Helper()
	if !got.Equal(parse(t, want, nil)) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
