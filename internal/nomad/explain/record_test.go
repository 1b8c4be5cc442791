package explain

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/nomad/api"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

var record = flag.String("record", "", "record the cases again from these nomad `binaries`, newest first, separated by commas")

const recordingsFile = "testdata/recorded.jsonl"

func TestMain(m *testing.M) { lab.Main(m) }

// A recording is a case's job as the newest Nomad parsed it, and what each release said of it.
type recording struct {
	Name string          `json:"name"`
	Job  json.RawMessage `json:"job"`
	// Answers start with the newest release's. An older one is left out if it is the same.
	Answers []answer `json:"answers"`
}

type answer struct {
	Version  lab.Version `json:"version"`
	Error    string      `json:"error,omitempty"`
	Warnings string      `json:"warnings,omitempty"`
}

func (a answer) explain(job *rewrite.Value) []diag.Diagnostic {
	found := append(Errors(a.Error, job), Warnings(a.Warnings, job)...)
	return append(found, SilentDeprecations(job, found)...)
}

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("runs only with -record")
	}
	fragments := loadFragments(t)
	recordings := make([]recording, len(fragments))
	for binary := range strings.SplitSeq(*record, ",") {
		t.Setenv("NOMAD_BIN", binary)
		nomad := lab.NewNomad(t, lab.NomadConfig{})
		_, err := nomad.API.Namespaces().Register(&api.Namespace{Name: "locked", Capabilities: &api.NamespaceCapabilities{
			DisabledTaskDrivers: []string{"raw_exec", "java"}, DisabledNetworkModes: []string{"host"},
		}}, nil)
		check(t, err)
		for i, f := range fragments {
			t.Run(string(nomad.Version)+"/"+f.name, func(t *testing.T) {
				r := &recordings[i]
				if r.Job == nil {
					r.Name, r.Job = f.name, parseOn(t, nomad, f.job()).AppendJSON(nil)
				}
				if a := validateOn(t, nomad, r.Job); r.Answers == nil || a.Error != r.Answers[0].Error || a.Warnings != r.Answers[0].Warnings {
					r.Answers = append(r.Answers, a)
				}
			})
		}
	}
	if t.Failed() {
		return
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	for _, r := range recordings {
		check(t, encoder.Encode(r))
	}
	check(t, os.WriteFile(recordingsFile, out.Bytes(), 0o600))
}

func loadRecordings(t testing.TB) map[string]recording {
	t.Helper()
	data, err := os.ReadFile(recordingsFile)
	check(t, err)
	recordings := map[string]recording{}
	for line := range bytes.Lines(data) {
		var r recording
		check(t, json.Unmarshal(line, &r))
		recordings[r.Name] = r
	}
	return recordings
}

func parseJob(t testing.TB, data []byte) *rewrite.Value {
	t.Helper()
	job, err := rewrite.Parse(data, jobspec.Job)
	check(t, err)
	return job
}

// parseOn has Nomad turn HCL into a job, and leaves out the nulls.
func parseOn(t testing.TB, nomad *lab.Nomad, j *labelledJob) *rewrite.Value {
	t.Helper()
	var parsed json.RawMessage
	if _, err := nomad.API.Raw().Write("/v1/jobs/parse", api.JobsParseRequest{JobHCL: j.hcl()}, &parsed, nil); err != nil {
		t.Fatalf("%v in\n%s", err, j.hcl())
	}
	job := withoutUnset(parseJob(t, parsed), jobspec.Job)
	for _, edit := range j.edits {
		path, err := diag.ParsePath(edit[0])
		check(t, err)
		value, err := rewrite.Parse([]byte(edit[1]), nil)
		check(t, err)
		job = with(job, path, value)
	}
	return job
}

func withoutUnset(v *rewrite.Value, t *rewrite.Type) *rewrite.Value {
	for i, item := range v.Items() {
		v = v.WithItem(i, withoutUnset(item, t.Child("0")))
	}
	for key, member := range v.Members() {
		if field := t.Field(key); member.IsNull() || (field != nil && field.Unset(member)) {
			v = v.With(key, nil)
		} else {
			v = v.With(key, withoutUnset(member, t.Child(key)))
		}
	}
	return v
}

func with(v *rewrite.Value, path diag.Path, value *rewrite.Value) *rewrite.Value {
	if len(path) == 0 {
		return value
	}
	for i, item := range v.Items() {
		if path.HasPrefix(diag.Path{}.Index(i)) {
			return v.WithItem(i, with(item, path[1:], value))
		}
	}
	return v.With(path[0], with(v.Get(path[0]), path[1:], value))
}

// validateOn uses the one route that gives errors and warnings together.
func validateOn(t testing.TB, nomad *lab.Nomad, job json.RawMessage) answer {
	t.Helper()
	var reply api.JobValidateResponse
	_, err := nomad.API.Raw().Write("/v1/validate/job", map[string]json.RawMessage{"Job": job}, &reply, nil)
	if refusal, ok := errors.AsType[api.UnexpectedResponseError](err); ok {
		return answer{Version: nomad.Version, Error: refusal.Body()}
	}
	check(t, err)
	return answer{Version: nomad.Version, Error: reply.Error, Warnings: reply.Warnings}
}
