package jobspec_test

import (
	"testing"

	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

func TestRestoreUpdate(t *testing.T) {
	const groups = `"TaskGroups":[{"Update":{"MaxParallel":5,"HealthCheck":"checks","AutoRevert":true,"Canary":1}},
		{"Update":{"MaxParallel":5,"HealthCheck":"checks","AutoRevert":true,"Canary":2}}]`
	for update, want := range map[string]string{
		`{"MaxParallel":2,"HealthCheck":"","AutoRevert":false,"Canary":0}`: `{"MaxParallel":2,"HealthCheck":"checks","AutoRevert":true,"Canary":0}`,
		`{"AutoRevert":false}`: `{"AutoRevert":false}`,
		`null`:                 `null`,
	} {
		job, err := rewrite.Parse([]byte(`{"Update":`+update+`,`+groups+`}`), jobspec.Job)
		if err != nil {
			t.Fatal(err)
		}
		if got := jobspec.RestoreUpdate(job).Get("Update").String(); got != want {
			t.Errorf("%s became %s, want %s", update, got, want)
		}
	}
}
