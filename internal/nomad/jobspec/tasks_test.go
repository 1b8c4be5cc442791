package jobspec_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

const (
	app     = `{"Name": "app", "Driver": "docker", "Config": {"image": "app:1"}}`
	claimed = `{"Name": "mine", "Kind": "connect-proxy:web", "Driver": "raw_exec", "Config": {"command": "sh"}, "Env": {"A": "1"}}`
	ingress = `"Gateway": {"Ingress": {"Listeners": [{"Port": 80, "Services": [{"Name": "web"}]}]}}`
)

func proxied(name, sidecarTask string) string {
	return fmt.Sprintf(`{"Name": %q, "PortLabel": "80", "Connect": {"SidecarService": {}, "SidecarTask": %s}}`, name, sidecarTask)
}

// connectCases are groups, with the name, driver and path from the group on of each task.
var connectCases = []struct {
	name, mode, tasks, services string
	want                        []string
}{
	{
		name: "a proxy without a block", tasks: app, services: `{"Name": "plain"},` + proxied("web", "null"),
		want: []string{"app docker Tasks/0", "connect-proxy-web docker Services/1/Connect/SidecarTask"},
	},
	{
		name: "an empty block brings the defaults of a task", tasks: app, services: proxied("web", `{"KillTimeout": 0}`),
		want: []string{"app docker Tasks/0", "connect-proxy-web docker Services/0/Connect/SidecarTask"},
	},
	{
		name: "a block for the same driver", tasks: app,
		services: proxied("web", `{"Name": "envoy", "User": "u", "Config": {"privileged": true}, "Env": {"A": "1"}, "Meta": {"m": "1"},
			"Resources": {"MemoryMB": 64, "MemoryMaxMB": 99}, "LogConfig": {"MaxFiles": 3}, "KillSignal": "SIGINT", "ShutdownDelay": 7}`),
		want: []string{"app docker Tasks/0", "envoy docker Services/0/Connect/SidecarTask"},
	},
	{
		name: "a block for another driver", tasks: app, services: proxied("web", `{"Driver": "raw_exec", "Config": {"command": "sh"}}`),
		want: []string{"app docker Tasks/0", "connect-proxy-web raw_exec Services/0/Connect/SidecarTask"},
	},
	{
		name: "variables in the name", tasks: app, services: proxied("${TASKGROUP}-${TASK}-${NOMAD_META_team}", "null"),
		want: []string{"app docker Tasks/0", "connect-proxy-g-group-shop docker Services/0/Connect/SidecarTask"},
	},
	{
		name: "the job's name in the name", tasks: app, services: proxied("${BASE}-${NOMAD_JOB_NAME}", "null"),
		want: []string{"app docker Tasks/0", "connect-proxy-job-g-group-job docker Services/0/Connect/SidecarTask"},
	},
	{
		name: "a block over the author's own proxy", tasks: claimed, services: proxied("web", `{"Config": {"args": ["x"]}, "Env": {"B": "2"}}`),
		want: []string{"mine raw_exec Services/0/Connect/SidecarTask"},
	},
	{
		name: "a native service takes the author's proxy away", tasks: claimed,
		services: `{"Name": "native", "PortLabel": "http", "Connect": {"Native": true}},` + proxied("web", `{"Driver": "docker", "Config": {"image": "envoy:1"}}`),
		want:     []string{"mine raw_exec Tasks/0", "connect-proxy-web docker Services/1/Connect/SidecarTask"},
	},
	{
		name: "an ingress gateway on the host's network", mode: "host", services: `{"Name": "in", "Connect": {` + ingress + `}}`,
		want: []string{"connect-ingress-in docker Services/0/Connect/SidecarTask"},
	},
	{
		name: "other gateways",
		services: `{"Name": "out", "Connect": {"Gateway": {"Terminating": {"Services": [{"Name": "db"}]}}, "SidecarTask": {"Driver": "exec"}}},
			{"Name": "wan", "PortLabel": "http", "Connect": {"Gateway": {"Mesh": {}}}}`,
		want: []string{"connect-terminating-out exec Services/0/Connect/SidecarTask", "connect-mesh-wan docker Services/1/Connect/SidecarTask"},
	},
	{
		name: "no block over the author's own gateway", tasks: strings.Replace(claimed, "proxy:web", "ingress:in", 1),
		services: `{"Name": "in", "Connect": {` + ingress + `, "SidecarTask": {"Driver": "docker"}}}`,
		want:     []string{"mine raw_exec Tasks/0"},
	},
}

func connectJob(t *testing.T, id, mode, tasks, services string) *rewrite.Value {
	t.Helper()
	if mode == "" {
		mode = "bridge"
	}
	return parse(t, fmt.Sprintf(`{"ID": %q, "Name": "job", "Meta": {"team": "shop"}, "TaskGroups": [{"Name": "g", "Tasks": [%s], "Services": [%s],
		"Networks": [{"Mode": %q, "DynamicPorts": [{"Label": "http"}]}]}]}`, id, tasks, services, mode))
}

func outline(job *rewrite.Value) []string {
	var lines []string
	for _, entry := range jobspec.Tasks(view(job)).Items() {
		var steps []string
		for _, step := range entry.Get("path").Items() {
			steps = append(steps, step.Text())
		}
		task := entry.Get("task")
		lines = append(lines, fmt.Sprint(task.Get("Name").Text(), " ", task.Get("Driver").Text(), " ", strings.Join(steps[2:], "/")))
	}
	return lines
}

func TestTasksShareTheViewsValues(t *testing.T) {
	t.Parallel()
	job := view(parse(t, shop(2)))
	tasks := jobspec.Tasks(job)
	last := tasks.Item(tasks.Len() - 1)
	if got, want := last.Get("path").String(), `["TaskGroups",1,"Tasks",2]`; tasks.Len() != 6 || got != want {
		t.Errorf("task %d is at %s, want the sixth at %s", tasks.Len(), got, want)
	}
	if last.Get("task") != at(t, job, "/TaskGroups/1/Tasks/2") || last.Get("group") != at(t, job, "/TaskGroups/1") {
		t.Error("the task or its group is a copy")
	}
}

func TestConnectTasks(t *testing.T) {
	t.Parallel()
	for _, c := range connectCases {
		if d := cmp.Diff(c.want, outline(connectJob(t, "job", c.mode, c.tasks, c.services))); d != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, d)
		}
	}
}

func TestAProxyInAPodmanGroupUsesPodman(t *testing.T) {
	t.Parallel()
	job := connectJob(t, "job", "", strings.Replace(app, "docker", "podman", 1), proxied("web", "null"))
	if got := outline(job); !slices.Contains(got, "connect-proxy-web podman Services/0/Connect/SidecarTask") {
		t.Errorf("got %q", got)
	}
}

func TestAnUncertainNameHidesNoTask(t *testing.T) {
	t.Parallel()
	job := connectJob(t, "job", "", strings.Replace(claimed, ":web", ":${NOMAD_REGION}", 1), proxied("${NOMAD_REGION}", `{"Driver": "exec"}`))
	want := []string{"mine raw_exec Tasks/0", "connect-proxy-${NOMAD_REGION} exec Services/0/Connect/SidecarTask"}
	if d := cmp.Diff(want, outline(job)); d != "" {
		t.Errorf("(-want +got):\n%s", d)
	}
}

func TestTasksAreThoseThatNomadStores(t *testing.T) {
	t.Parallel()
	for _, release := range []lab.NomadRelease{lab.NomadCurrent, lab.NomadOldest} {
		t.Run(release.String(), func(t *testing.T) {
			t.Parallel()
			// Nomad hands a gateway's settings to Consul before it stores the job.
			consul := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != "/v1/config" {
					http.NotFound(w, r)
					return
				}
				_, _ = io.WriteString(w, "true")
			}))
			t.Cleanup(consul.Close)
			nomad := lab.NewNomad(t, lab.NomadConfig{Release: release, Extra: fmt.Sprintf(`consul {
				address          = %q
				auto_advertise   = false
				client_auto_join = false
				server_auto_join = false
			}`, consul.Listener.Addr())})
			for i, c := range connectCases {
				t.Run(c.name, func(t *testing.T) {
					job := connectJob(t, fmt.Sprint("connect-", i), c.mode, c.tasks, c.services)
					stored := view(store(t, nomad, job))
					want := at(t, stored, "/TaskGroups/0/Tasks")
					for _, got := range []*rewrite.Value{jobspec.Tasks(view(job)), jobspec.Tasks(stored)} {
						if got.Len() != want.Len() {
							t.Fatalf("%d tasks, but Nomad runs %d", got.Len(), want.Len())
						}
						for i, task := range want.Items() {
							mustEqual(t, essentials(task), essentials(got.Item(i).Get("task")))
						}
					}
					for i, entry := range jobspec.Tasks(stored).Items() {
						if entry.Get("task") != want.Item(i) {
							t.Errorf("stored task %d is listed at %s", i, entry.Get("path"))
						}
					}
				})
			}
		})
	}
}

// essentials leaves out what only the server adds.
func essentials(task *rewrite.Value) *rewrite.Value {
	resources := rewrite.Object()
	for key, value := range task.Get("Resources").Members() {
		if !value.IsZero() {
			resources = resources.With(key, value)
		}
	}
	kept := rewrite.Object().With("Resources", resources)
	for key := range strings.FieldsSeq("Name Kind Driver User Config Env Meta Lifecycle LogConfig RestartPolicy KillTimeout KillSignal ShutdownDelay") {
		kept = kept.With(key, task.Get(key))
	}
	return kept
}

// store registers job and reads it back.
func store(t *testing.T, nomad *lab.Nomad, job *rewrite.Value) *rewrite.Value {
	t.Helper()
	if _, err := nomad.API.Raw().Write("/v1/jobs", rewrite.Object().With("Job", job), nil, nil); err != nil {
		t.Fatal(err)
	}
	var stored json.RawMessage
	if _, err := nomad.API.Raw().Query("/v1/job/"+job.Get("ID").Text(), &stored, nil); err != nil {
		t.Fatal(err)
	}
	return parse(t, string(stored))
}
