package policy_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/admissiond/admissiond/policy"
)

const strict = denyAll + "\n" + `mutate contains {"op": "add", "path": "/Meta/a", "value": "1"}`

func inMode(mode, source string) files {
	return files{"p.rego": source, "data.yaml": "admissiond: {policies: {p: {mode: " + mode + "}}}"}
}

func TestOnlyEnforceRefusesOrChanges(t *testing.T) {
	for mode, want := range map[string]struct {
		findings, waived []string
		changes          int
	}{
		"enforce":  {findings: []string{"error policy.p p.rego:2 no"}, changes: 1},
		"warn":     {findings: []string{"warning policy.p p.rego:2 no", "warning policy.p p.rego:3 /Meta/a if enforced: injected by policy p"}},
		"audit":    {waived: []string{"error policy.p p.rego:2 no", "change policy.p p.rego:3 /Meta/a if enforced: injected by policy p"}},
		"disabled": {},
	} {
		t.Run(mode, func(t *testing.T) {
			outcome := inMode(mode, strict).admit(t, webJob)
			wantFindings(t, outcome.Findings, want.findings...)
			wantFindings(t, outcome.Waived, want.waived...)
			if len(outcome.Changes) != want.changes || (outcome.Draft.Document().Get("Meta").Get("a") != nil) != (want.changes > 0) {
				t.Errorf("got %s", outcome.Draft.Document())
			}
		})
	}
}

func TestAFailureInWarnModeIsAWarning(t *testing.T) {
	found := inMode("warn", badBuiltin).admit(t, webJob).Findings
	if len(found) != 1 || found[0].Severity != "warning" || found[0].Code != "proxy.policy_failure" {
		t.Errorf("got %+v", found)
	}
}

func exempt(scope, until string) files {
	return files{"p.rego": strict, "data.yaml": fmt.Sprintf("admissiond: {exemptions: [{policy: p, %s, until: %s, reason: moving}]}", scope, until)}
}

func TestExemptionScope(t *testing.T) {
	for scope, applies := range map[string]bool{
		`namespace: legacy`:                   true,
		`namespace: "*", job: "billing*"`:     true,
		`namespace: legacy, job: billing`:     false,
		`namespace: legacy, job: "billing.*"`: false,
		`namespace: leg`:                      false,
	} {
		f := exempt(scope, "2999-01-01")
		outcome := f.admit(t, webJob)
		if got := len(outcome.Findings)+len(outcome.Changes) == 0; got != applies || f.mustLoad(t).Enforces("legacy", "billing/eu") == applies {
			t.Errorf("%s: exempt is %v", scope, got)
		}
	}
}

func TestExemptionRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock starts at midnight on 2000-01-01, UTC
		const day = 24 * time.Hour
		f := exempt("namespace: legacy", "2000-01-31")
		used := policy.Exemption{Policy: "p", Reason: "moving", Until: "2000-01-31"}
		check := func(want ...string) {
			t.Helper()
			outcome := f.admit(t, webJob)
			wantFindings(t, outcome.Findings, want...)
			if diff := cmp.Diff([]policy.Exemption{used}, outcome.Exemptions); diff != "" {
				t.Error(diff)
			}
		}
		check()
		time.Sleep(31*day - time.Second)
		check("warning proxy.exemption_expiring p.rego:2 the exemption from policy p ends after 2000-01-31 (moving)")
		time.Sleep(time.Second)
		used.Expired = true
		check("error policy.p p.rego:2 no")
	})
}

func TestWarnModeForetellsEnforcement(t *testing.T) {
	t.Run("of a policy that mends what it forbids", func(t *testing.T) {
		outcome := inMode("warn", `deny contains "no owner" if not input.job.Meta.owner
mutate contains {"op": "default", "path": "/Meta/owner", "value": "us"}
mutate contains {"op": "add", "path": "/Tasks/0", "value": {"Name": "first"}}
deny contains {"msg": "root", "path": ["Tasks", i]} if input.job.Tasks[i].User == "root"`).admit(t, webJob)
		wantFindings(t, outcome.Findings, "warning policy.p p.rego:5 /Tasks/0 root",
			"warning policy.p p.rego:3 /Meta/owner if enforced: injected by policy p",
			"warning policy.p p.rego:4 /Tasks if enforced: injected by policy p")
	})
	t.Run("of one that disagrees with another", func(t *testing.T) {
		f := inMode("warn", `mutate contains {"op": "add", "path": "/Name", "value": "p"}`)
		f["q.rego"] = `mutate contains {"op": "add", "path": "/Name", "value": "q"}`
		outcome := f.admit(t, webJob)
		if found := outcome.Findings; len(found) != 1 || found[0].Code != "proxy.policy_conflict" || len(outcome.Changes) != 1 {
			t.Errorf("got %+v", outcome)
		}
	})
}
