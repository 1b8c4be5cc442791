package jobspec_test

import (
	"errors"
	"flag"
	"testing"

	"pgregory.net/rapid"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and may choose otherwise.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300")); err != nil {
		panic(err)
	}
	lab.Main(m)
}

var jobTypes = []string{"service", "batch", "system", "sysbatch", "other", ""}

// Some of these decide the defaults of other fields.
var words = []string{"", "a", "b", "file", "signal", "sigterm", "https://example.com/x/y.tgz", ".."}

// jobs draws from the type, so that a field which nomad/api gains is covered at once.
var jobs = rapid.Custom(func(t *rapid.T) *rewrite.Value {
	job := draw(t, jobspec.Job)
	if job.Get("Type").IsNull() {
		return job
	}
	return job.With("Type", rewrite.String(rapid.SampledFrom(jobTypes).Draw(t, "type")))
})

func draw(t *rapid.T, typ *rewrite.Type) *rewrite.Value {
	pick := func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "") }
	if typ == nil {
		return []*rewrite.Value{rewrite.Null(), rewrite.String(""), rewrite.List(), rewrite.Object(), rewrite.Int(7)}[pick(5)]
	}
	switch typ.Shape {
	case rewrite.ShapeBool:
		return rewrite.Bool(pick(2) == 1)
	case rewrite.ShapeInt:
		return rewrite.Int(int64(pick(4) - 1))
	case rewrite.ShapeUint, rewrite.ShapeFloat:
		return rewrite.Int(int64(pick(3)))
	case rewrite.ShapeBytes:
		return rewrite.String([]string{"", "aGk="}[pick(2)])
	case rewrite.ShapeList:
		items := make([]*rewrite.Value, pick(3))
		for i := range items {
			items[i] = draw(t, typ.Elem)
		}
		return rewrite.List(items...)
	case rewrite.ShapeMap:
		entries := rewrite.Object()
		for _, key := range words[:pick(3)] {
			entries = entries.With(key, draw(t, typ.Elem))
		}
		return entries
	case rewrite.ShapeStruct:
		var fields []rewrite.Member
		for _, field := range typ.Fields {
			switch pick(5) {
			case 0, 1, 2:
				fields = append(fields, rewrite.Member{Key: field.Name, Value: draw(t, field.Type)})
			case 3:
				fields = append(fields, rewrite.Member{Key: field.Name, Value: rewrite.Null()})
			}
		}
		return rewrite.Object(rapid.Permutation(fields).Draw(t, "")...)
	default:
		return rewrite.String(words[pick(len(words))])
	}
}

// loneBlocks returns, for each place in typ that can hold a struct, a value with only
// an empty one there. Chance alone would seldom reach the deepest.
func loneBlocks(typ *rewrite.Type) []*rewrite.Value {
	var all []*rewrite.Value
	switch {
	case typ.Is(rewrite.ShapeStruct):
		all = append(all, rewrite.Object())
		for _, field := range typ.Fields {
			for _, inner := range loneBlocks(field.Type) {
				all = append(all, rewrite.Object().With(field.Name, inner))
			}
		}
	case typ.Is(rewrite.ShapeList):
		for _, inner := range loneBlocks(typ.Elem) {
			all = append(all, rewrite.List(inner))
		}
	case typ.Is(rewrite.ShapeMap):
		for _, inner := range loneBlocks(typ.Elem) {
			all = append(all, rewrite.Object().With("key", inner))
		}
	}
	return all
}

// forAllJobs runs check on random jobs, and on each lone block in each type of job.
func forAllJobs(t *testing.T, check func(t rapid.TB, job *rewrite.Value)) {
	t.Helper()
	for _, job := range loneBlocks(jobspec.Job) {
		check(t, job)
		check(t, job.With("Type", rewrite.String("batch")))
		check(t, job.With("Type", rewrite.String("system")))
	}
	rapid.Check(t, func(t *rapid.T) { check(t, jobs.Draw(t, "job")) })
}

func parse(t rapid.TB, text string) *rewrite.Value {
	t.Helper()
	job, err := rewrite.Parse([]byte(text), jobspec.Job)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return job
}
