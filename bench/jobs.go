package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"text/template"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/internal/lab"
)

// A job is a register body, cut open where a serial number goes, so that no two requests are alike.
type job struct{ parts [][]byte }

const serialMark = "SERIAL"

var serial atomic.Int64

func newJob(body []byte) *job { return &job{bytes.Split(body, []byte(serialMark))} }

func (j *job) next() []byte { return bytes.Join(j.parts, strconv.AppendInt(nil, serial.Add(1), 10)) }

// loadJob reads file, or without one makes up a job with three tasks in each group. The body has no job file.
func loadJob(file string, groups int) (*job, error) {
	body, err := json.Marshal(struct{ Job *api.Job }{webShop(groups)})
	if file != "" {
		body, err = os.ReadFile(file)
	}
	if err != nil {
		return nil, err
	}
	const opening = `"Config":{`
	if !bytes.Contains(body, []byte(opening)) {
		return nil, errors.New("the job must be compact JSON with a task config")
	}
	return newJob(bytes.Replace(body, []byte(opening), []byte(opening+`"hostname":"host-`+serialMark+`",`), 1)), nil
}

//go:embed shop.nomad.hcl.tmpl
var shopFile string

// The library admits the first of these image tags, and refuses the second.
const pinnedTag, floatingTag = "4.2.0", "latest"

// A shopJob fills in shopFile.
type shopJob struct {
	Groups        int
	Registry, Tag string
	// Faulty gives each group something for every policy of the library to find.
	Faulty bool
}

func (shopJob) Serial() string { return serialMark }

func submittedJob(ctx context.Context, groups int, tag string) (*job, error) {
	return shopJob{Groups: groups, Registry: "images.example.org", Tag: tag}.submitted(ctx)
}

// submitted returns the body that `nomad job run` sends for a job file: the job, and the file beside it.
func (s shopJob) submitted(ctx context.Context) (*job, error) {
	var file strings.Builder
	err := template.Must(template.New("").Delims("[[", "]]").Parse(shopFile)).Execute(&file, s)
	nomad, findErr := lab.NomadCurrent.Find()
	if err := errors.Join(err, findErr); err != nil {
		return nil, err
	}
	parse := exec.CommandContext(ctx, nomad, "job", "run", "-output", "-")
	parse.Stdin, parse.Stderr = strings.NewReader(file.String()), os.Stderr
	parsed, err := parse.Output()
	if err != nil {
		return nil, fmt.Errorf("nomad job run -output: %w", err)
	}
	request := api.JobRegisterRequest{Submission: &api.JobSubmission{Source: file.String(), Format: "hcl2"}}
	if err := json.Unmarshal(parsed, &request); err != nil {
		return nil, err
	}
	body, err := json.Marshal(request)
	return newJob(body), err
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
