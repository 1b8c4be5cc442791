package policy_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/rewrite"
)

const (
	endless    = `deny contains "x" if { some i in numbers.range(1, 1e5); some j in numbers.range(1, 1e5); i + j == 0 }`
	badBuiltin = `deny contains "x" if to_number(input.job.Tasks[0].Config.n) > 5`
)

func TestEveryResultNamesItsRule(t *testing.T) {
	outcome := files{
		"p.rego": `deny contains "same"
deny contains "same"
deny contains {"msg": t.Name, "path": ["Tasks", i, "User"], "code": "root"} if { some i, t in input.job.Tasks; t.User == "root" }
warn contains "once" if some _ in input.job.Tasks
warn contains {"msg": "whole", "path": "/Meta/a~1b"}
warn contains {"msg": "slip", "path": path} if some path in ["/Tasks/1/Usr", "/tasks/1"]`,
		"q.rego": "default deny := []\n" + `deny := ["z", "a"] if input.caller == "ann"`,
	}.admit(t, webJob)
	wantFindings(t, outcome.Findings,
		"error policy.p p.rego:2 same", "error policy.p p.rego:3 same", "error policy.p.root p.rego:4 /Tasks/0/User a",
		"warning policy.p p.rego:5 once", "warning policy.p p.rego:6 /Meta/a~1b whole",
		"warning policy.p p.rego:7 /Tasks/1 slip", "warning policy.p p.rego:7 slip",
		"error policy.q q.rego:2 z", "error policy.q q.rego:2 a")
}

func TestUpgradeKeepsTheWarningsOriginAndPlace(t *testing.T) {
	outcome := files{"p.rego": "deny contains w if { some w in input.warnings; w.deprecation }"}.admit(t, webJob)
	wantFindings(t, outcome.Findings, "error up.old p.rego:2 /Name old")
	if d := outcome.Findings[0]; d.Origin != "up" || !d.Deprecation || !outcome.WarningsEnforced {
		t.Errorf("got %+v", d)
	}
}

func TestMutationRunsToAFixedPointBeforeJudging(t *testing.T) {
	outcome := files{
		"sidecar.rego": `mutate contains {"op": "add", "path": "/Tasks/-", "value": {"Name": "logs"}}`,
		"user.rego":    `mutate contains {"op": "default", "path": ["Tasks", i, "User"], "value": "app"} if some i, _ in input.job.Tasks`,
		"time.rego":    `mutate contains {"op": "add", "path": ["Timeout"], "value": 5e9}`,
		"judge.rego":   `warn contains concat(",", [t.User | some t in input.job.Tasks])`,
	}.admit(t, webJob)
	wantFindings(t, outcome.Findings, "warning policy.judge judge.rego:2 root,app,app")
	if got := outcome.Draft.Document().Get("Timeout").Text(); got != "5000000000" || len(outcome.Changes) != 4 {
		t.Errorf("timeout %s after %d changes", got, len(outcome.Changes))
	}
}

func TestAPolicyMayAddToAListThatAnotherInjected(t *testing.T) {
	const want = `{"Tasks":[{"Name":"logs","Config":{"args":["-q","a","b","-v"]}}]}`
	policies := files{
		"sidecar.rego": `mutate contains {"op": "add", "path": "/Tasks/-", "value": {"Name": "logs", "Config": {"args": ["a", "b"]}}}`,
		"first.rego":   `mutate contains {"op": "add", "path": ["Tasks", i, "Config", "args", 0], "value": "-q"} if some i, _ in input.job.Tasks`,
		"last.rego":    `mutate contains {"op": "add", "path": ["Tasks", i, "Config", "args", "-"], "value": "-v"} if some i, _ in input.job.Tasks`,
	}
	for doc, changes := range map[string]int{
		`{}`:                          3,
		`{"Tasks":[{"Name":"logs"}]}`: 3,
		`{"Tasks":[{"Name":"logs","Config":{"args":["a","b"]}}]}`:            2,
		`{"Tasks":[{"Name":"logs","Config":{"args":["a","b","own","-v"]}}]}`: 3,
		want: 0,
	} {
		outcome := policies.admit(t, doc)
		if got := outcome.Draft.Document(); !got.Equal(subject(t, want).Document) || len(outcome.Changes) != changes {
			t.Errorf("%s became %s after %d changes, want %d", doc, got, len(outcome.Changes), changes)
		}
	}
}

func TestFrozenSubjectsAreOnlyJudged(t *testing.T) {
	frozen := subject(t, webJob)
	frozen.Frozen = true
	outcome, err := files{
		"new.rego": `mutate contains {"op": "add", "path": "/Meta/a", "value": "1"}`,
		"old.rego": `patch contains {"op": "add", "path": "/Meta/b", "value": "1"}` + "\n" + `errors contains "no"`,
	}.mustLoad(t).Admit(t.Context(), frozen)
	if err != nil || outcome.Draft.Document() != frozen.Document {
		t.Fatalf("got %v", err)
	}
	wantFindings(t, outcome.Findings, "error policy.old old.rego:3 no")
}

func TestFailuresNameFileAndLine(t *testing.T) {
	for source, want := range map[string]string{
		badBuiltin:                                    "to_number",
		`deny contains 5`:                             "must be a string or an object",
		`deny contains {"message": "x"}`:              `unknown key "message"`,
		`deny contains {"hint": "x"}`:                 "needs a msg",
		`warn contains {"msg": 5}`:                    "msg must be a string",
		`deny := {"a": 1}`:                            "must be a set or a list",
		`mutate contains "x"`:                         "must be an object",
		`mutate contains {"op": "set"}`:               `op is "set"`,
		`mutate contains {"op": "remove"}`:            "path must be a list",
		`patch contains {"op": "remove"}`:             "cannot apply",
		`deny contains {1: 2}`:                        "keys must be strings",
		`deny contains {"msg": "x", "code": "a b"}`:   "code may have",
		`deny contains {"msg": "x", "path": "Tasks"}`: "does not start with a slash",

		`mutate contains {"op": "add", "path": "/Mata/a", "value": "1"}`:                             `did you mean "Meta"?`,
		`mutate contains {"op": "add", "path": "/Name", "value": concat("", [input.job.Name, "x"])}`: "still changing after 8 rounds, lately by p",
	} {
		_, err := files{"p.rego": "\n" + source}.mustLoad(t).Admit(t.Context(), subject(t, webJob))
		wantError(t, err, want)
		wantError(t, err, "policy p failed at p.rego:3")
	}
}

func TestDisagreementNamesBothPolicies(t *testing.T) {
	set := func(value string) string {
		return fmt.Sprintf(`mutate contains {"op": "add", "path": "/Name", "value": %q}`, value)
	}
	_, err := files{"p.rego": set("web"), "q.rego": set("other")}.mustLoad(t).Admit(t.Context(), subject(t, webJob))
	wantError(t, err, "p (p.rego:2) and q (q.rego:2) disagree about /Name")
}

func TestAFailedLibraryFailsEveryPolicyThatUsesIt(t *testing.T) {
	uses := `deny contains "x" if data.lib.big`
	outcome := files{
		"lib.rego": `big if to_number(input.job.Name) > 5`, "p.rego": uses, "q.rego": uses,
		"data.yaml": "admissiond: {policies: {p: {mode: warn}, q: {mode: warn}}}",
	}.admit(t, webJob)
	if len(outcome.Findings) != 2 {
		t.Errorf("got %+v", outcome.Findings)
	}
}

func TestTimeOut(t *testing.T) {
	admit := func(f files, s *policy.Subject) (*policy.Outcome, error) {
		set, err := f.load(policy.Options{Timeout: 300 * time.Millisecond})
		if err != nil {
			t.Fatal(err)
		}
		return set.Admit(t.Context(), s)
	}
	t.Run("names the rule", func(t *testing.T) {
		_, err := admit(files{"p.rego": denyAll + "\n" + endless}, subject(t, webJob))
		wantError(t, err, "policy p timed out at p.rego:3")
	})
	t.Run("of an advisory policy spares the enforced", func(t *testing.T) {
		outcome, err := admit(files{"a.rego": endless, "z.rego": denyAll, "data.yaml": "admissiond: {policies: {a: {mode: audit}}}"}, subject(t, webJob))
		if err != nil || outcome.Waived[0].Code != "proxy.policy_timeout" {
			t.Fatalf("got %+v, %v", outcome, err)
		}
		wantFindings(t, outcome.Findings, "error policy.z z.rego:2 no")
	})
	t.Run("does not count look-ups", func(t *testing.T) {
		slow := subject(t, webJob)
		slow.Warnings = func(context.Context, *rewrite.Value) ([]diag.Diagnostic, error) {
			time.Sleep(400 * time.Millisecond)
			return nil, nil
		}
		if _, err := admit(files{"p.rego": "deny contains w if some w in input.warnings"}, slow); err != nil {
			t.Error(err)
		}
	})
}

func TestLookUps(t *testing.T) {
	down := errors.New("down")
	admit := func(f files, failure error) (*policy.Outcome, []string, error) {
		var asked []string
		s := subject(t, webJob)
		s.Input = func(_ context.Context, name string, doc *rewrite.Value) (*rewrite.Value, error) {
			if asked = append(asked, name); name == "caller" {
				return nil, failure
			}
			return doc, nil
		}
		f["job.rego"] = `warn contains object.get(input, ["job", "Name"], "")` + "\n" + `warn contains input.job.Meta.team`
		outcome, err := f.mustLoad(t).Admit(t.Context(), s)
		return outcome, asked, err
	}
	const needsCaller = `deny contains "who?" if not input.caller`

	_, asked, err := admit(files{"p.rego": needsCaller, "data.yaml": "admissiond: {policies: {p: {mode: disabled}}}"}, down)
	if err != nil || !slices.Equal(asked, []string{"job"}) {
		t.Errorf("unread inputs: asked for %q, %v", asked, err)
	}
	if _, _, err := admit(files{"p.rego": needsCaller}, down); !errors.Is(err, down) {
		t.Errorf("an enforced policy went on without its input: %v", err)
	}
	outcome, _, err := admit(files{"p.rego": needsCaller, "data.yaml": "admissiond: {policies: {p: {mode: warn}}}"}, down)
	if err != nil || outcome.Findings[2].Detail != "policy p could not run: down" {
		t.Errorf("in warn mode: %+v, %v", outcome, err)
	}
	outcome, _, err = admit(files{"p.rego": needsCaller}, policy.ErrOffline)
	if err != nil || len(outcome.Unjudged) != 1 || outcome.Unjudged[0].ID != "p" || len(outcome.Findings) != 2 {
		t.Errorf("offline: %+v, %v", outcome, err)
	}
}

func TestAllowNetAllowsOnlyItsHosts(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	defer server.Close()
	asks := files{"p.rego": fmt.Sprintf(`warn contains http.send({"method": "GET", "url": %q}).raw_body`, server.URL)}
	for host, allowed := range map[string]bool{"127.0.0.1": true, "localhost": false} {
		set, err := asks.load(policy.Options{AllowNet: []string{host}})
		if err != nil {
			t.Fatal(err)
		}
		if outcome, err := set.Admit(t.Context(), subject(t, webJob)); (err == nil) != allowed {
			t.Errorf("allowing %s: %v", host, err)
		} else if allowed {
			wantFindings(t, outcome.Findings, "warning policy.p p.rego:2 hello")
		}
	}
}

func TestNACPsDialect(t *testing.T) {
	outcome := files{
		"a.rego": `patch := [{"op": "add", "path": "/Meta/z", "value": "1"}, {"op": "move", "from": "/Meta/z", "path": "/Meta/a"}]` + "\n" +
			`warnings contains "judged before its own patch" if not input.job.Meta.a`,
		"b.rego":       `patch contains {"op": "add", "path": "/Tasks/-", "value": {"name": input.job.Meta.a}}`,
		"c.rego":       `errors contains "lenient" if to_number(input.job.Name) > 5` + "\n" + `errors contains input.job.Tasks[2].User`,
		"a_first.rego": `mutate contains {"op": "default", "path": ["Tasks", i, "User"], "value": t.Name} if some i, t in input.job.Tasks`,
	}.admit(t, webJob)
	wantFindings(t, outcome.Findings, "warning policy.a a.rego:3 judged before its own patch", "error policy.c c.rego:3 1")
}

func TestANACPPatchMayFillTheEmptyParentThatAnotherMade(t *testing.T) {
	outcome := files{
		"a.rego": `patch contains {"op": "add", "path": "/Meta", "value": {}} if input.job.Meta == null`,
		"b.rego": `patch contains {"op": "add", "path": "/Meta/team", "value": "shop"}`,
	}.admit(t, `{"Meta":null}`)
	if got := outcome.Draft.Document().String(); got != `{"Meta":{"team":"shop"}}` || len(outcome.Changes) != 1 {
		t.Errorf("got %s after %+v", got, outcome.Changes)
	}
}

// Requests share a set's rules and data, and OPA's interned terms with a reload too. The race detector watches those.
func TestSimultaneousSubjectsKeepToThemselves(t *testing.T) {
	folder := files{
		"data.yaml":  "base: {Name: logs, Config: {args: [a], labels: {z: 1, a: 2}}}\nadmissiond: {policies: {trial: {mode: warn}}}",
		"lib.rego":   `users := {t.User | some t in input.job.Tasks}`,
		"old.rego":   `patch := [{"op": "copy", "from": "/Name", "path": "/Meta/was"}]`,
		"logs.rego":  `mutate contains {"op": "add", "path": "/Tasks/-", "value": object.union(data.base, {"User": input.job.Meta.was})}`,
		"trial.rego": `mutate contains {"op": "default", "path": "/Timeout", "value": count(data.lib.users)}`,
		"tell.rego":  `warn contains concat(",", users) if users := data.lib.users - {"root"} with data.base.Name as input.job.Name`,
	}
	set := folder.mustLoad(t)
	var group sync.WaitGroup
	for i := range 16 {
		name := fmt.Sprint("job", i)
		own := subject(t, strings.Replace(webJob, "web", name, 1))
		group.Go(func() {
			outcome, err := set.Admit(t.Context(), own)
			if err != nil {
				t.Error(err)
				return
			}
			wantFindings(t, outcome.Findings,
				"warning policy.tell tell.rego:2 "+name, "warning policy.trial trial.rego:2 /Timeout if enforced: injected by policy trial")
		})
	}
	folder.mustLoad(t)
	group.Wait()
}

func TestAMutatorIsAskedAgainWhenWhatItReadsChanges(t *testing.T) {
	for _, value := range []string{
		`input.job.Meta.added`, `concat("", [v | some k, v in input.job.Meta; k == "added"])`, `json.filter(input.job, ["Meta"]).Meta.added`,
		`input.job.Tasks[1].User`, `concat("", [t.User | some t in input.job.Tasks; t.Name == "b"])`,
	} {
		outcome := files{
			"first.rego": `mutate contains {"op": "add", "path": path, "value": "new"} if some path in ["/Meta/added", "/Tasks/1/User"]`,
			"then.rego":  `mutate contains {"op": "add", "path": "/Name", "value": ` + value + `}`,
		}.admit(t, webJob)
		if got := outcome.Draft.Document().Get("Name").Text(); got != "new" {
			t.Errorf("%s: the name is %q", value, got)
		}
	}
}
