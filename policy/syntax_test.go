package policy_test

import (
	"testing"
	"testing/fstest"

	"github.com/admissiond/admissiond/policy"
)

// The error comes from OPA's interpreter, for which the policies are parsed again.
func TestAFailureIsOfTheRulesThatWereLoaded(t *testing.T) {
	folder := fstest.MapFS{
		".manifest": {Data: []byte(`{"rego_version": 0}`)},
		"p.rego":    {Data: []byte("package p\ndeny[\"never\"] { false }\ndeny[\"web\"] { to_number(input.job.Name) }")},
	}
	set, err := policy.Load(folder, policy.Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	clear(folder["p.rego"].Data)
	for range 2 {
		_, err = set.Admit(t.Context(), subject(t, webJob))
		wantError(t, err, "policy p failed at p.rego:3: p.rego:3: eval_builtin_error: to_number")
	}
}
