package explain

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/internal/lab"
)

// send returns the body of a failure, or "" for a success.
func send(t *testing.T, nomad *lab.Nomad, token, method, path, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, nomad.URL+path, strings.NewReader(body))
	check(t, err)
	request.Header.Set("X-Nomad-Token", token)
	reply, err := http.DefaultClient.Do(request)
	check(t, err)
	defer func() { check(t, reply.Body.Close()) }()
	text, err := io.ReadAll(reply.Body)
	check(t, err)
	if reply.StatusCode == http.StatusOK {
		return ""
	}
	return string(text)
}

// TestRequestFailures provokes the failures that are not about a job's validity. Steps with no code prepare later ones.
func TestRequestFailures(t *testing.T) {
	nomad := lab.NewNomad(t, lab.NomadConfig{ACL: true})
	register := func(id, job, group, request string) string {
		return fmt.Sprintf(`{%s "Job": {%s "ID": %q, "TaskGroups": [{%s "Name": "g", "Tasks": [{"Name": "t", "Driver": "docker"}]}]}}`, request, job, id, group)
	}
	hcl := func(body string) string { return fmt.Sprintf(`{"JobHCL": %q}`, "job \"a\" {\n"+body+"\n}") }
	scale := func(count int) string { return fmt.Sprintf(`{"Count": %d, "Target": {"Group": "g"}}`, count) }
	const (
		batch     = `"Type": "batch",`
		scaling   = `"Scaling": {"Min": 1, "Max": 3},`
		periodic  = batch + `"Periodic": {"Specs": ["@yearly"]},`
		needsAll  = batch + `"ParameterizedJob": {"Payload": "required", "MetaRequired": ["in"]},`
		needsNone = batch + `"ParameterizedJob": {"Payload": "forbidden"},`
		absent    = "00000000-0000-0000-0000-000000000000"
	)
	for _, step := range []struct{ code, route, body string }{
		{"", "PUT /v1/jobs", register("plain", batch, scaling, "")},
		{"", "PUT /v1/jobs", register("agent", `"Type": "system",`, "", "")},
		{"", "PUT /v1/jobs", register("yearly", periodic, "", "")},
		{"", "PUT /v1/jobs", register("needy", needsAll, "", "")},
		{"", "PUT /v1/jobs", register("modest", needsNone, "", "")},
		{"job.type_changed", "PUT /v1/jobs", register("plain", "", "", "")},
		{"job.periodic_changed", "PUT /v1/jobs", register("plain", periodic, "", "")},
		{"job.parameterized_changed", "PUT /v1/jobs", register("needy", batch, "", "")},
		{"job.id_missing", "PUT /v1/jobs", `{"Job": {}}`},
		{"scaling.system_job", "PUT /v1/jobs", register("agent", `"Type": "system",`, scaling, "")},
		{"cluster.region_unknown", "PUT /v1/jobs", register("new", `"Region": "moon",`, "", "")},
		{"check_index.job_exists", "PUT /v1/jobs", register("plain", batch, "", `"EnforceIndex": true,`)},
		{"check_index.conflict", "PUT /v1/jobs", register("plain", batch, "", `"EnforceIndex": true, "JobModifyIndex": 1,`)},
		{"check_index.job_missing", "PUT /v1/jobs", register("new", "", "", `"EnforceIndex": true, "JobModifyIndex": 1,`)},
		{"request.eval_priority_range", "PUT /v1/jobs", register("new", "", "", `"EvalPriority": 500,`)},
		{"request.id_mismatch", "PUT /v1/job/other", register("new", "", "", "")},
		{"request.body_empty", "PUT /v1/jobs", ""},
		{"request.json_syntax", "PUT /v1/jobs", `{"Job"`},
		{"request.json_type", "PUT /v1/jobs", `{"Job": {"Priority": "high"}}`},
		{"request.job_missing", "PUT /v1/jobs", `{}`},
		{"request.hcl_missing", "PUT /v1/jobs/parse", `{}`},
		{"job.tag_description_length", "PUT /v1/jobs", register("new", `"VersionTag": {"Description": "`+strings.Repeat("a", 1001)+`"},`, "", "")},
		{"acl.token_unknown", "GET /v1/acl/token/" + absent, ""},
		{"hcl.job_missing", "PUT /v1/jobs/parse", `{"JobHCL": "locals {}"}`},
		{"hcl.label", "PUT /v1/jobs/parse", `{"JobHCL": "job {}"}`},
		{"hcl.unknown_block", "PUT /v1/jobs/parse", hcl("groups {}")},
		{"hcl.duplicate", "PUT /v1/jobs/parse", hcl("update {}\nupdate {}")},
		{"hcl.argument_missing", "PUT /v1/jobs/parse", hcl("dynamic \"group\" {\nlabels = [\"a\"]\ncontent {}\n}")},
		{"hcl.value_type", "PUT /v1/jobs/parse", hcl(`priority = "high"`)},
		{"hcl.duration", "PUT /v1/jobs/parse", hcl(`update { stagger = "soon" }`)},
		{"hcl.function hcl.value_unknown", "PUT /v1/jobs/parse", hcl(`name = upper()`)},
		{"hcl.file_function hcl.value_unknown", "PUT /v1/jobs/parse", hcl(`name = file("name.txt")`)},
		{"hcl.invalid hcl.value_unknown", "PUT /v1/jobs/parse", hcl(`priority = "a" + 1`)},
		{"request.id_missing", "PUT /v1/job/plain/revert", `{}`},
		{"request.not_evaluable", "PUT /v1/job/yearly/evaluate", ""},
		{"request.parameter_invalid", "DELETE /v1/job/plain?purge=perhaps", ""},
		{"request.filter_invalid", "GET /v1/jobs?filter=(", ""},
		{"request.method_not_allowed", "PATCH /v1/jobs", ""},
		{"request.namespace_mismatch", "PUT /v1/job/plain/scale", `{"Target": {"Namespace": "other"}}`},
		{"dispatch.not_parameterized", "PUT /v1/job/plain/dispatch", `{}`},
		{"dispatch.payload_required", "PUT /v1/job/needy/dispatch", `{}`},
		{"dispatch.payload_forbidden", "PUT /v1/job/modest/dispatch", `{"Payload": "aGk="}`},
		{"dispatch.payload_size", "PUT /v1/job/needy/dispatch", `{"Payload": "` + strings.Repeat("A", 40_000) + `"}`},
		{"dispatch.meta_missing", "PUT /v1/job/needy/dispatch", `{"Payload": "aGk="}`},
		{"dispatch.meta_unpermitted", "PUT /v1/job/modest/dispatch", `{"Meta": {"a": "b"}}`},
		{"dispatch.priority_range", "PUT /v1/job/modest/dispatch", `{"Priority": 500}`},
		{"", "DELETE /v1/job/modest", ""},
		{"dispatch.job_stopped", "PUT /v1/job/modest/dispatch", `{}`},
		{"scale.group_missing", "PUT /v1/job/plain/scale", `{}`},
		{"scale.group_unknown", "PUT /v1/job/plain/scale", `{"Target": {"Group": "other"}}`},
		{"scale.count_negative", "PUT /v1/job/plain/scale", scale(-1)},
		{"scale.count_with_error", "PUT /v1/job/plain/scale", `{"Count": 1, "Error": true, "Target": {"Group": "g"}}`},
		{"scale.below_minimum", "PUT /v1/job/plain/scale", scale(0)},
		{"scale.above_maximum", "PUT /v1/job/plain/scale", scale(9)},
		{"scale.system_job", "PUT /v1/job/agent/scale", scale(2)},
		{"revert.version_current", "PUT /v1/job/plain/revert", `{"JobID": "plain"}`},
		{"revert.version_unknown", "PUT /v1/job/plain/revert", `{"JobID": "plain", "JobVersion": 7}`},
		{"", "PUT /v1/job/plain/scale", scale(2)},
		{"revert.version_conflict", "PUT /v1/job/plain/revert", `{"JobID": "plain", "EnforcePriorVersion": 5}`},
		{"periodic.force_not_periodic", "PUT /v1/job/plain/periodic/force", ""},
		{"", "DELETE /v1/job/yearly", ""},
		{"periodic.force_untracked", "PUT /v1/job/yearly/periodic/force", ""},
		{"not_found.job", "GET /v1/job/other", ""},
		{"not_found.job", "PUT /v1/job/other/scale", scale(1)},
		{"not_found.source", "GET /v1/job/plain/submission?version=0", ""},
		{"not_found.version", "GET /v1/job/other/versions", ""},
		{"not_found.version", "PUT /v1/job/plain/versions/stable/tag", `{"Version": 7}`},
		{"not_found.allocation", "GET /v1/allocation/" + absent, ""},
		{"not_found.deployment", "GET /v1/deployment/" + absent, ""},
		{"not_found.evaluation", "GET /v1/evaluation/" + absent, ""},
		{"not_found.node", "GET /v1/node/" + absent, ""},
		{"not_found.namespace", "GET /v1/namespace/other", ""},
		{"not_found.variable", "GET /v1/var/other", ""},
	} {
		method, path, _ := strings.Cut(step.route, " ")
		wantCode(t, step.code, send(t, nomad, nomad.Token, method, path, step.body))
	}
	wantCode(t, "acl.permission_denied", send(t, nomad, "", http.MethodGet, "/v1/jobs", ""))
	wantCode(t, "acl.disabled", send(t, lab.SharedNomad(t, lab.NomadConfig{}), "", http.MethodGet, "/v1/acl/tokens", ""))

	writer := nomad.NewToken(t, "writer", `namespace "default" { policy = "write" }`)
	wantCode(t, "", send(t, nomad, nomad.Token, http.MethodPut, "/v1/operator/scheduler/configuration", `{"RejectJobRegistration": true}`))
	wantCode(t, "cluster.registration_disabled", send(t, nomad, writer.SecretID, http.MethodPut, "/v1/jobs", register("new", "", "", "")))
}

// wantCode compares the codes of text, joined by spaces.
func wantCode(t *testing.T, code, text string) {
	t.Helper()
	var got []string
	for _, d := range Errors(text, nil) {
		got = append(got, strings.TrimPrefix(d.Code, "nomad."))
	}
	if strings.Join(got, " ") != code {
		t.Errorf("got %q for %q, want %q", got, text, code)
	}
}

func TestParseErrors(t *testing.T) {
	nomad := lab.SharedNomad(t, lab.NomadConfig{})
	const variable = "variable \"n\" {\n  type = number\n  validation {\n    condition = var.n < 5\n    error_message = \"It must be small.\"\n  }\n}\n"
	job := func(body string) string { return "job \"a\" {\n" + body + "\n}\n" }
	for name, c := range map[string]struct {
		hcl, variables string
		want           []string
	}{
		"a misspelt argument":             {job("  priorty = 1"), "", []string{"unknown_argument 2:3-2:10 `  priorty = 1`"}},
		"the same, beside variables":      {job("  priorty = 1") + variable, "\nn =      1", []string{"unknown_argument 2:3-2:10 `  priorty = 1`"}},
		"a range over two lines":          {job(`  name = "a`), "", []string{"syntax 2:12-3:1 `  name = \"a`"}},
		"one fault and its echo":          {job("  priority = var.x"), "", []string{"unknown_reference 2:17-2:19 `  priority = var.x`", "value_unknown 2:14-2:19 `  priority = var.x`"}},
		"an unset variable":               {job("") + variable, "", []string{"variable_unset 4:1-4:13 `variable \"n\" {`"}},
		"the same in JSON":                {"{\"job\": {\"a\": {}}, \"variable\": {\n\"n\": {}}}", "", []string{"variable_unset 2:1-2:7 `\"n\": {}}}`"}},
		"accents before the column":       {job("/* e\u0301e\u0301 */ x = 1"), "", []string{"unknown_argument 2:12-2:13 `/* e\u0301e\u0301 */ x = 1`"}},
		"tabs in JSON":                    {"{\"job\": {\"a\": {\r\n\t\t\"x\": 1}}}", "", []string{"unknown_argument 2:3-2:6 `\t\t\"x\": 1}}}`"}},
		"bad syntax in JSON":              {`{"job": {"a": {},}}`, "", []string{"syntax 1:17-1:18 `{\"job\": {\"a\": {},}}`"}},
		"a label without a name":          {job("group \"g\" {\nnetwork {\nport {}\n}\n}"), "", []string{"label 4:6-4:7 `port {}`"}},
		"a bad type, beside variables":    {"variable \"m\" { type = text }\n" + job("") + variable, "n = 1 # as long as the job's line", []string{"variable_type 1:23-1:27 `variable \"m\" { type = *** }`"}},
		"a reference, beside variables":   {job("  name = [1].x") + variable, "\nn = 1 # as long as the job's line", []string{"unknown_reference 2:13-2:15 `  name = [1].x`", "value_unknown 2:10-2:15 `  name = [1].x`"}},
		"a reference in the variables":    {job("") + variable, `n = 1.2.x`, []string{"unknown_reference at line 1, column 8, of the job or of the variables"}},
		"a wrong type in the variables":   {job("") + variable, `n = "x"`, []string{"variable_value in the variables, at line 1, column 5"}},
		"a default that fails validation": {job("") + strings.Replace(variable, "type = number", "default = 9", 1), "", []string{"variable_default 5:13-5:14 `  default = ***`"}},
		"a value that fails validation":   {job("") + variable, `n = 9`, []string{"variable_value in the variables, at line 1, column 5"}},
		"bad syntax in the variables":     {job("") + variable, `n = = 1`, []string{"syntax in the variables, at line 1, column 5"}},
		"a fault that either can have":    {job("") + variable, `n = other`, []string{"constant_required at line 1, column 5, of the job or of the variables"}},
	} {
		t.Run(name, func(t *testing.T) {
			request, err := json.Marshal(api.JobsParseRequest{JobHCL: c.hcl, Variables: c.variables})
			check(t, err)
			text := send(t, nomad, "", http.MethodPut, "/v1/jobs/parse", string(request))
			var got []string
			for _, d := range ParseErrors(text, c.hcl, c.variables) {
				line := strings.TrimPrefix(d.Code, "nomad.hcl.")
				if at := d.Source; at != nil {
					line += fmt.Sprintf(" %d:%d-%d:%d `%s`", at.Line, at.Column, at.EndLine, at.EndColumn, strings.TrimRight(at.Snippet.Text, " "))
				} else if where, ok := strings.CutPrefix(d.Hint, "the fault is"); ok {
					line += where
				}
				got = append(got, line)
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s\n(-want +got):\n%s", text, diff)
			}
		})
	}
}
