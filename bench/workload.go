package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/nomad/api"
)

// A job is a register body, cut open inside its first driver config so that no two requests are alike.
type job struct{ before, after []byte }

var serial atomic.Int64

func (j *job) next() []byte {
	return bytes.Join([][]byte{j.before, j.after}, strconv.AppendInt([]byte(`"serial":`), serial.Add(1), 10))
}

// loadJob reads file, or without one makes up a job with three tasks in each group.
func loadJob(file string, groups int) (*job, error) {
	body, err := json.Marshal(struct{ Job *api.Job }{webShop(groups)})
	if file != "" {
		body, err = os.ReadFile(file)
	}
	if err != nil {
		return nil, err
	}
	const opening = `"Config":{`
	before, after, ok := bytes.Cut(body, []byte(opening))
	if !ok {
		return nil, errors.New("the job must be compact JSON with a task config")
	}
	return &job{append(bytes.Clone(before), opening...), append([]byte(","), after...)}, nil
}

// webShop is spelt out as the nomad CLI sends a job, with every unset field null.
func webShop(groups int) *api.Job {
	shop := &api.Job{ID: new("shop"), Name: new("shop"), Datacenters: []string{"*"}, Meta: map[string]string{"contact": "#shop"}}
	for g := range groups {
		name := fmt.Sprintf("part-%d", g)
		group := &api.TaskGroup{
			Name: new(name), Count: new(2),
			Networks: []*api.NetworkResource{{DynamicPorts: []api.Port{{Label: "web", To: 3000}}}},
			Services: []*api.Service{{
				Name: name, PortLabel: "web", Provider: "nomad",
				Checks: []api.ServiceCheck{{Type: "http", Path: "/ready", Interval: 15 * time.Second, Timeout: 3 * time.Second}},
			}},
		}
		for _, task := range []string{"server", "worker", "exporter"} {
			group.Tasks = append(group.Tasks, &api.Task{
				Name: task, Driver: "docker", User: "shop",
				Config: map[string]any{
					"image": "images.example.org/shop/" + task + ":4.2.0", "ports": []string{"web"},
					"args": []string{task, "--listen", "${NOMAD_ADDR_web}"},
				},
				Env:       map[string]string{"LOCALE": "en_GB", "POOL_SIZE": "8", "VERBOSITY": "low"},
				Resources: &api.Resources{CPU: new(150), MemoryMB: new(192)},
				Templates: []*api.Template{{
					DestPath: new("local/shop.toml"), ChangeMode: new("restart"), Splay: new(5 * time.Second),
					EmbeddedTmpl: new("address = \"{{ env \"NOMAD_ADDR_web\" }}\"\nrole = \"" + task + "\"\n"),
				}},
			})
		}
		shop.TaskGroups = append(shop.TaskGroups, group)
	}
	return shop
}

// readPolicies returns the sources in a folder, by file name.
func readPolicies(dir string) (map[string]string, error) {
	names, err := filepath.Glob(filepath.Join(dir, "*.rego"))
	sources := map[string]string{}
	for _, name := range names {
		content, readErr := os.ReadFile(name)
		sources[filepath.Base(name)], err = string(content), errors.Join(err, readErr)
	}
	return sources, err
}

// copiesOf returns n denying policies, made by renaming those among sources.
func copiesOf(sources map[string]string, n int) map[string]string {
	var denying []string
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		if strings.Contains(sources[name], "deny contains") {
			denying = append(denying, sources[name])
		}
	}
	copies := map[string]string{}
	for i := 0; i < n && len(denying) > 0; i++ {
		prefix := fmt.Sprintf("copy%d", i)
		copies[prefix+".rego"] = strings.Replace(denying[i%len(denying)], "package ", "package "+prefix+"_", 1)
	}
	return copies
}

// writePolicies returns a new folder with the given sources, which the caller removes.
func writePolicies(sets ...map[string]string) (string, error) {
	dir, err := os.MkdirTemp("", "bench")
	for _, sources := range sets {
		for name, source := range sources {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(source), 0o600))
		}
	}
	return dir, err
}
