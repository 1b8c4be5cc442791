package policies_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/replytest"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestAsShippedOnlyWarns(t *testing.T) {
	nomad := lab.SharedNomad(t, lab.NomadConfig{})
	proxy := lab.NewProxy(t, "--upstream", nomad.URL)

	good := jobFile(t, nomad, "good")
	good.Job.ID = new("as-shipped")
	if found := findings(submit(t, proxy, good, http.StatusOK)); len(found) > 0 {
		t.Errorf("findings in an ordinary job: %q", found)
	}

	bad := jobFile(t, nomad, "bad")
	want := slices.DeleteFunc(marked(bad), regexp.MustCompile(`priority|required_meta|registries|deprecations`).MatchString)
	if diff := cmp.Diff(want, findings(submit(t, proxy, bad, http.StatusOK))); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEnforced(t *testing.T) {
	nomad := lab.SharedNomad(t, lab.NomadConfig{})
	files := nomadLibrary(t)
	files["data.yaml"] = strings.NewReplacer(
		"mode: warn", "mode: enforce",
		"mode: disabled", "mode: enforce",
		"force: {}", "force: {cluster: eu}",
		"task: {}", `task: {Name: logs, Driver: exec, Config: {command: ship}, Templates: [{DestPath: local/logs.conf, EmbeddedTmpl: all}]}`,
	).Replace(files["data.yaml"])
	proxy := lab.NewProxy(t, "--upstream", nomad.URL, "--policies", lab.Files(files).Dir(t))

	// admit returns the job as Nomad stored it, after showing that it passes again unchanged.
	admit := func(t *testing.T, request *api.JobRegisterRequest) *api.Job {
		t.Helper()
		submit(t, proxy, request, http.StatusOK)
		stored, _, err := nomad.API.Jobs().Info(*request.Job.ID, nil)
		if err != nil {
			t.Fatal(err)
		}
		if again := findings(submit(t, proxy, &api.JobRegisterRequest{Job: stored}, http.StatusOK)); len(again) > 0 {
			t.Errorf("findings in the stored job: %q", again)
		}
		return stored
	}

	t.Run("each finding has its line", func(t *testing.T) {
		bad := jobFile(t, nomad, "bad")
		report := submit(t, proxy, bad, http.StatusBadRequest)
		if diff := cmp.Diff(marked(bad), findings(diag.Report{Errors: report.Errors})); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
		for _, d := range report.Errors {
			if d.Hint == "" || strings.Contains(d.Detail+d.Hint, "hunter2") {
				t.Errorf("%s has no hint, or quotes a secret: %q, %q", d.Code, d.Detail, d.Hint)
			}
		}
	})

	t.Run("defaults fit what the author wrote", func(t *testing.T) {
		stored := admit(t, jobFile(t, nomad, "good"))
		group, edge := stored.LookupTaskGroup("api"), stored.LookupTaskGroup("edge")
		got := map[string]any{
			"auto_revert":      *group.Update.AutoRevert,
			"healthy_deadline": *group.Update.HealthyDeadline,
			"attempts":         *group.RestartPolicy.Attempts,
			"edge interval":    *edge.RestartPolicy.Interval,
			"cpu beside cores": *group.Tasks[0].Resources.CPU,
			"sidecar memory":   *group.Tasks[1].Resources.MemoryMB,
			"envoy memory":     *group.Tasks[2].Resources.MemoryMB,
		}
		want := map[string]any{
			"auto_revert":      true,
			"healthy_deadline": 15 * time.Minute,
			"attempts":         3,
			"edge interval":    30 * time.Minute,
			"cpu beside cores": 0,
			"sidecar memory":   512,
			"envoy memory":     128,
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	})

	t.Run("a decoy becomes the sidecar", func(t *testing.T) {
		group := admit(t, jobFile(t, nomad, "decoy")).TaskGroups[0]
		logs := group.Tasks[0]
		got := fmt.Sprintln(len(group.Tasks), group.Meta, logs.User == "", *logs.Lifecycle, logs.Config, logs.Env, len(logs.Templates), *logs.Templates[0].EmbeddedTmpl)
		if want := "2 map[cluster:eu] true {prestart true} map[command:ship] map[] 1 all\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})

	for _, kind := range []string{api.JobTypeBatch, api.JobTypeSystem, api.JobTypeSysbatch} {
		t.Run("a "+kind+" job stays valid", func(t *testing.T) {
			request := jobFile(t, nomad, "decoy")
			request.Job.ID, request.Job.Type = &kind, &kind
			if got := admit(t, request).Meta["cluster"]; got != "eu" {
				t.Errorf("meta cluster is %q, want eu", got)
			}
		})
	}
}

// jobFile returns what the nomad CLI sends for a file in testdata.
func jobFile(t *testing.T, nomad *lab.Nomad, name string) *api.JobRegisterRequest {
	t.Helper()
	path := filepath.Join("testdata", name+".nomad.hcl")
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	output, err := nomad.Command(t.Context(), nomad.URL, "job", "run", "-output", path).Output()
	if err != nil {
		t.Fatal(err)
	}
	request := &api.JobRegisterRequest{Submission: &api.JobSubmission{Source: string(source), Format: "hcl2"}}
	if err := json.Unmarshal(output, request); err != nil {
		t.Fatal(err)
	}
	return request
}

func submit(t *testing.T, proxy *lab.Proxy, job *api.JobRegisterRequest, wantStatus int) diag.Report {
	t.Helper()
	body, err := json.Marshal(job)
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, proxy.URL+"/v1/jobs", bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Accept", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var reply json.RawMessage
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil || response.StatusCode != wantStatus {
		t.Fatalf("status %d, want %d (%v): %s", response.StatusCode, wantStatus, err, reply)
	}
	replytest.Validate(t, reply)
	var report diag.Report
	if err := json.Unmarshal(reply, &report); err != nil {
		t.Fatal(err)
	}
	return report
}

// findings lists what policies said or did, as "LINE POLICY" in order.
func findings(report diag.Report) []string {
	var found []string
	for _, d := range report.All() {
		switch {
		case d.Rule == nil:
		case d.Source == nil || d.Severity == diag.Change:
			found = append(found, fmt.Sprintf("%s %s at %s", d.Rule.ID, d.Severity, d.Pointer))
		default:
			found = append(found, fmt.Sprintf("%3d %s", d.Source.Line, d.Rule.ID))
		}
	}
	slices.Sort(found)
	return found
}

// marked lists the findings that a job file's trailing comments ask for.
func marked(job *api.JobRegisterRequest) []string {
	var want []string
	for i, line := range strings.Split(job.Submission.Source, "\n") {
		if _, policy, ok := strings.Cut(line, " # "); ok {
			want = append(want, fmt.Sprintf("%3d %s", i+1, policy))
		}
	}
	return want
}
