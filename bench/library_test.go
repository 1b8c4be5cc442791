package main

import (
	"encoding/json"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"
	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad"
	"github.com/admissiond/admissiond/internal/nomad/inventory"
	"github.com/admissiond/admissiond/internal/nomad/preflight"
	"github.com/admissiond/admissiond/internal/nomad/turns"
	"github.com/admissiond/admissiond/internal/upstream"
	"github.com/admissiond/admissiond/policies"
)

var changes = regexp.MustCompile(`\d changes?\\n`)

// BenchmarkTenTimesTheJob enforces each of the library's policies alone, and reports how many times
// the CPU a job of 100 groups takes as one of 10: for a sound job, and for one with faults in each group.
// A real Nomad answers the look-ups. As a process of its own, it is not counted.
func BenchmarkTenTimesTheJob(b *testing.B) {
	server := lab.NewNomad(b, lab.NomadConfig{})
	holdStaticPorts(b, server)
	lookUps, err := upstream.New(upstream.Config{Addresses: []string{server.URL}})
	lab.Must(b, err)
	noImages := httptest.NewServer(http.NotFoundHandler())
	defer noImages.Close()
	registry := noImages.Listener.Addr().String()

	for _, kind := range []string{"sound", "faulty"} {
		shop := shopJob{Groups: 10, Registry: registry, Tag: pinnedTag, Faulty: kind == "faulty"}
		small, err := shop.submitted(b.Context())
		lab.Must(b, err)
		shop.Groups = 100
		large, err := shop.submitted(b.Context())
		lab.Must(b, err)

		for _, name := range jobPolicies(b) {
			b.Run(kind+"/"+name, func(b *testing.B) {
				cluster := inventory.New(inventory.Config{Upstream: lookUps, Log: zap.NewNop()})
				handler := newProxy(b, &nomad.Orchestrator{
					Upstream: lookUps, Preflight: preflight.JobLevel, Cluster: cluster, Turns: turns.NewQueue(cluster, ""),
				}, alone(b, name, registry), registry)

				reply := submit(b, handler, small)
				wasJudged := reply.Code == http.StatusOK || reply.Code == http.StatusBadRequest
				hasActed := strings.Contains(reply.Body.String(), "["+name) || changes.Match(reply.Body.Bytes())
				// protected objects only to a job that is stopped, which would leave others nothing to find.
				if !wasJudged || (shop.Faulty && !hasActed && name != "protected") {
					b.Fatalf("the policy did not do its work: %d %.1000s", reply.Code, reply.Body)
				}
				compareSizes(b, handler, small, large)
			})
		}
	}
}

// jobPolicies names the library's policies that judge or change a job.
func jobPolicies(t testing.TB) []string {
	notAboutJobs := []string{"exec_access", "token_limits", "parameters"}
	return slices.DeleteFunc(libraryPolicies(t), func(name string) bool { return slices.Contains(notAboutJobs, name) })
}

func libraryPolicies(t testing.TB) (names []string) {
	files, err := policies.Library("nomad")
	lab.Must(t, err)
	sources, err := fs.Glob(files, "*/*.rego")
	lab.Must(t, err)
	for _, source := range sources {
		if folder := path.Dir(source); folder != "lib" {
			names = append(names, folder)
		}
	}
	return slices.Compact(names)
}

// alone writes the library with one policy enforced, and all others disabled.
func alone(t testing.TB, name, registry string) policyWriter {
	var data struct {
		Admissiond struct {
			Policies   map[string]map[string]any `json:"policies"`
			Signatures map[string]any            `json:"signatures"`
		} `json:"admissiond"`
	}
	content, err := os.ReadFile("policies/alone.yaml")
	lab.Must(t, err)
	lab.Must(t, yaml.Unmarshal([]byte(strings.ReplaceAll(string(content), "$REGISTRY", registry)), &data))
	entries := data.Admissiond.Policies
	enforced := map[string]any{"mode": "enforce"}
	maps.Copy(enforced, entries[name])
	for _, other := range libraryPolicies(t) {
		entries[other] = map[string]any{"mode": "disabled"}
	}
	entries[name] = enforced
	content, err = json.Marshal(data)
	lab.Must(t, err)
	return library(filepath.Join(lab.Files{"data.yaml": string(content)}.Dir(t), "data.yaml"))
}

// holdStaticPorts stores a job that has the ports which the faulty shop asks for.
func holdStaticPorts(t testing.TB, server *lab.Nomad) {
	network := &api.NetworkResource{}
	for port := 10000; port < 10100; port++ {
		network.ReservedPorts = append(network.ReservedPorts, api.Port{Label: "port" + strconv.Itoa(port), Value: port})
	}
	holder := &api.Job{ID: new("holder"), Datacenters: []string{"nowhere"}, TaskGroups: []*api.TaskGroup{{
		Name: new("holder"), Networks: []*api.NetworkResource{network},
		Tasks: []*api.Task{{Name: "holder", Driver: "exec", Config: map[string]any{"command": "/bin/true"}}},
	}}}
	_, _, err := server.API.Jobs().Register(holder, nil)
	lab.Must(t, err)
}
