package jobspec_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/nomad/api"
	"pgregory.net/rapid"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

func view(job *rewrite.Value) *rewrite.Value { return new(jobspec.Viewer).View(job) }

// roundTrip passes job through the struct that Nomad decodes it into.
func roundTrip(t rapid.TB, job *rewrite.Value, edit func(*api.Job)) *rewrite.Value {
	t.Helper()
	var decoded api.Job
	if err := json.Unmarshal(job.AppendJSON(nil), &decoded); err != nil {
		t.Fatal(err)
	}
	edit(&decoded)
	encoded, err := json.Marshal(decoded)
	if err != nil {
		t.Fatal(err)
	}
	return parse(t, string(encoded))
}

// withoutEmpty drops the fields of structs that are null, "" or an empty list or map.
func withoutEmpty(v *rewrite.Value, typ *rewrite.Type) *rewrite.Value {
	for i, item := range v.Items() {
		v = v.WithItem(i, withoutEmpty(item, typ.Child("0")))
	}
	for key, value := range v.Members() {
		inner := typ.Child(key)
		scalar := value.Kind() == rewrite.KindBool || value.Kind() == rewrite.KindNumber
		if typ.Is(rewrite.ShapeStruct) && (value.IsNull() || (value.IsZero() && !scalar && !inner.Is(rewrite.ShapeStruct))) {
			v = v.With(key, nil)
		} else {
			v = v.With(key, withoutEmpty(value, inner))
		}
	}
	return v
}

func mustEqual(t rapid.TB, want, got *rewrite.Value) {
	t.Helper()
	if want.Equal(got) {
		return
	}
	var plain [2]any
	for i, v := range []*rewrite.Value{want, got} {
		if err := json.Unmarshal(v.AppendJSON(nil), &plain[i]); err != nil {
			t.Fatal(err)
		}
	}
	t.Fatalf("(-want +got):\n%s", cmp.Diff(plain[0], plain[1]))
}

func at(t rapid.TB, v *rewrite.Value, pointer string) *rewrite.Value {
	t.Helper()
	return v.At(path(t, pointer))
}

func path(t rapid.TB, pointer string) diag.Path {
	t.Helper()
	p, err := diag.ParsePath(pointer)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestViewAgreesWithCanonicalize(t *testing.T) {
	t.Parallel()
	var shared jobspec.Viewer // what it remembers of one job must not leak into the next
	forAllJobs(t, func(t rapid.TB, job *rewrite.Value) {
		want := withoutEmpty(roundTrip(t, job, func(j *api.Job) {
			region := j.Region
			j.Canonicalize()
			j.Region = region
			if *j.Priority == 0 {
				j.Priority = nil
			}
		}), jobspec.Job)
		mustEqual(t, want, shared.View(job))
		mustEqual(t, want, shared.View(jobspec.Complete(job)))
	})
}

func TestViewFollowsEditsAroundAnUnchangedGroup(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		job := jobs.Draw(t, "job")
		var viewer jobspec.Viewer
		viewer.View(job)
		other := jobs.Draw(t, "other")
		job = other.With("TaskGroups", job.Get("TaskGroups"))
		for i, group := range job.Get("TaskGroups").Items() {
			if around := other.Get("TaskGroups").Item(i); around != nil {
				group = around.With("Tasks", group.Get("Tasks")).With("Services", group.Get("Services"))
				job = job.With("TaskGroups", job.Get("TaskGroups").WithItem(i, group))
			}
		}
		mustEqual(t, view(job), viewer.View(job))
	})
}

func TestViewSharesWhatAnEditLeavesAlone(t *testing.T) {
	t.Parallel()
	job := parse(t, shop(2))
	var viewer jobspec.Viewer
	before := viewer.View(job)

	group := job.Get("TaskGroups").Item(0)
	tasks := group.Get("Tasks").WithItem(0, group.Get("Tasks").Item(0).With("User", rewrite.String("nobody")))
	after := viewer.View(job.With("Meta", nil).With("TaskGroups", job.Get("TaskGroups").WithItem(0, group.With("Tasks", tasks))))

	if got := at(t, after, "/TaskGroups/0/Tasks/0/User").Text(); got != "nobody" {
		t.Errorf("the edited user is %q", got)
	}
	for _, pointer := range []string{
		"/TaskGroups/1", "/TaskGroups/0/Tasks/1", "/TaskGroups/0/Services", "/TaskGroups/0/RestartPolicy",
		"/TaskGroups/0/Tasks/0/Resources", "/TaskGroups/0/Tasks/0/Templates", "/TaskGroups/0/Tasks/0/Config",
	} {
		if was := at(t, before, pointer); was == nil || was != at(t, after, pointer) {
			t.Errorf("%s is not shared between rounds", pointer)
		}
	}
	for _, pointer := range []string{"/Update", "/TaskGroups/0/Migrate", "/TaskGroups/0/ReschedulePolicy", "/TaskGroups/0/Tasks/0/LogConfig"} {
		if was := at(t, before, pointer); was == nil || was != at(t, view(parse(t, shop(1))), pointer) {
			t.Errorf("the default %s is not shared between requests", pointer)
		}
	}
}

func TestUnknownFieldsStayAndTokensGo(t *testing.T) {
	t.Parallel()
	job := parse(t, `{"vaulttoken": "secret", "ConſulToKen": "secret", "Newer": {"A": null, "B": ""},
		"TaskGroups": [{"Tasks": [{"Newer": 18446744073709551615, "Env": {"VaultToken": ""}}]}]}`)
	for name, got := range map[string]*rewrite.Value{"view": view(job), "complete": jobspec.Complete(jobspec.WithoutTokens(job))} {
		if strings.Contains(got.String(), "secret") {
			t.Errorf("%s has a token: %s", name, got)
		}
		for _, pointer := range []string{"/Newer", "/TaskGroups/0/Tasks/0/Newer", "/TaskGroups/0/Tasks/0/Env"} {
			mustEqual(t, at(t, job, pointer), at(t, got, pointer))
		}
	}
}

func TestUnknownFieldsAreNotInherited(t *testing.T) {
	t.Parallel()
	job := view(parse(t, `{"Update": {"Canary": 2, "Newer": 1}, "TaskGroups": [{}, {"Update": {"Own": 1}}]}`))
	for _, group := range job.Get("TaskGroups").Items() {
		if update := group.Get("Update"); update.Get("Canary").Int() != 2 || update.Get("Newer") != nil {
			t.Errorf("a group has %s", update)
		}
	}
	if at(t, job, "/Update/Newer") == nil || at(t, job, "/TaskGroups/1/Update/Own") == nil {
		t.Errorf("an unknown field is gone from %s", job)
	}
}

func TestAHugeNameIsNotCopiedIntoEveryService(t *testing.T) {
	t.Parallel()
	job := parse(t, `{"ID": "`+strings.Repeat("é", 1<<16)+`", "TaskGroups": [{"Name": "g", "Services": [{}]}]}`)
	if got, want := at(t, view(job), "/TaskGroups/0/Services/0/Name").Text(), strings.Repeat("é", 256)+"-g"; got != want {
		t.Errorf("the service's name has %d bytes, want %d", len(got), len(want))
	}
}

func TestCompleteAgreesWithARoundTrip(t *testing.T) {
	t.Parallel()
	forAllJobs(t, func(t rapid.TB, job *rewrite.Value) {
		want := roundTrip(t, job, func(*api.Job) {})
		mustEqual(t, want, jobspec.Complete(job))
		if jobspec.Complete(want) != want {
			t.Fatalf("a complete job was copied: %s", want)
		}
	})
}

func TestCompleteAllocatesNothingForACompleteJob(t *testing.T) { //nolint:paralleltest // It counts allocations.
	job := jobspec.Complete(parse(t, shop(3)))
	if n := testing.AllocsPerRun(10, func() { jobspec.Complete(job) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// shop returns a job with three tasks in each group.
func shop(groups int) string {
	const task = `{"Name": "t%d", "Driver": "docker", "User": "app", "Config": {"image": "shop:1", "args": ["serve"], "ports": ["http"]},
		"Env": {"MODE": "live", "WORKERS": "4"}, "Resources": {"CPU": 200, "MemoryMB": 256},
		"Templates": [{"DestPath": "local/conf", "EmbeddedTmpl": "port = 80"}]}`
	all := make([]string, groups)
	for g := range all {
		all[g] = fmt.Sprintf(`{"Name": "g%d", "Count": 2, "Networks": [{"DynamicPorts": [{"Label": "http"}]}],
			"Services": [{"Name": "shop", "PortLabel": "http", "Checks": [{"Type": "http", "Path": "/"}]}],
			"Tasks": [`+task+`,`+task+`,`+task+`]}`, g, 0, 1, 2)
	}
	return `{"ID": "shop", "Datacenters": ["dc1"], "Meta": {"team": "shop"}, "TaskGroups": [` + strings.Join(all, ",") + `]}`
}

func BenchmarkJob(b *testing.B) {
	for _, groups := range []int{3, 30} {
		job := parse(b, jobspec.Complete(parse(b, shop(groups))).String()) // as the CLI sends it
		var warm jobspec.Viewer
		seen, edited := warm.View(job), job.With("Meta", nil)
		for _, step := range []struct {
			name string
			run  func() *rewrite.Value
		}{
			{"view", func() *rewrite.Value { return view(job) }},
			{"view again", func() *rewrite.Value { return warm.View(edited) }},
			{"tasks", func() *rewrite.Value { return jobspec.Tasks(seen) }},
			{"complete", func() *rewrite.Value { return jobspec.Complete(job) }},
		} {
			b.Run(fmt.Sprintf("%s/%d tasks", step.name, 3*groups), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					step.run()
				}
			})
		}
	}
}
