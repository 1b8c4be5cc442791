package nomad

import (
	"testing"

	"github.com/admissiond/admissiond/proxy"
)

func TestClassify(t *testing.T) {
	type target struct {
		kind kind
		id   string
	}
	for line, want := range map[string]target{
		"PUT /v1/jobs":                     {register, ""},
		"POST /v1/jobs?namespace=a":        {register, ""},
		"PUT /v1/%6aobs":                   {register, ""},
		"PUT /v1%2Fjobs":                   {register, ""},
		"PUT http://elsewhere/v1/jobs":     {register, ""},
		"PUT /v1/job/":                     {register, ""},
		"PUT /v1/job/a":                    {register, "a"},
		"PUT /v1/job/plan":                 {register, "plan"},
		"PUT /v1/job/a/plan/":              {register, "a/plan/"},
		"PUT /v1/job/a/PLAN":               {register, "a/PLAN"},
		"PUT /v1/job/a%2F..%2Fb":           {register, "a/../b"},
		"PUT /v1/job/a%252Fplan":           {register, "a%2Fplan"},
		"PUT /v1/job/a/plan":               {planJob, "a"},
		"PUT /v1/job/a%2Fplan":             {planJob, "a"},
		"PUT /v1/job/a/scale/plan":         {planJob, "a/scale"},
		"PUT /v1/validate/job":             {validate, ""},
		"PUT /v1/jobs/parse":               {parseHCL, ""},
		"POST /v1/job/a/scale":             {scale, "a"},
		"POST /v1/job/a/revert":            {revert, "a"},
		"POST /v1/job/a/dispatch":          {dispatch, "a"},
		"POST /v1/job/a/dispatch/payload":  {dispatchPayload, "a"},
		"POST /v1/job/a/periodic/force":    {periodicForce, "a"},
		"POST /v1/job/a/evaluate":          {otherWrite, "a"},
		"POST /v1/job/a/versions/good/tag": {otherWrite, "a/versions/good"},
		"GET /v1/jobs":                     {},
		"GET /v1/job/a/scale":              {},
		"DELETE /v1/job/a":                 {},
		"POST /v1/jobs/statuses":           {},
		"PUT /v1/var/v1/jobs":              {},
	} {
		r := incoming(t, line, "")
		if got := classify(r); (target{got.kind, got.jobID}) != want {
			t.Errorf("%s: got %+v, want %+v", line, got, want)
		}
		route := proxy.Route{Guarded: want.kind != passThrough, Operation: want.kind.operation()}
		if got := new(Orchestrator).Classify(r); got != route {
			t.Errorf("%s: got %+v, want %+v", line, got, route)
		}
	}
}

// Nomad 1.6 knows none of these suffixes, and takes them for the end of a job's ID.
func TestWhatAnOlderNomadWouldRegisterIsJudged(t *testing.T) {
	for _, id := range []string{"a/tag", "a/action", "a/actions", "a/dispatch/payload"} {
		for body, want := range map[string]string{
			`{"Job":{"ID":"` + id + `"}}`:                  "judged",
			`{"job":{"id":"` + id + `"}}`:                  "judged",
			`{"Job":{"ID":"` + id + `"}} and more`:         "refused",
			`{"Job":{"ID":"b"},"Job":{"ID":"` + id + `"}}`: "refused",
			`{"Job":{"ID":"a"}}`:                           "passed",
			`a payload`:                                    "passed",
		} {
			admission, err := new(Orchestrator).Decode(incoming(t, "PUT /v1/job/"+id, ""), []byte(body))
			got := "passed"
			if _, judged := admission.(*submission); judged {
				got = "judged"
			} else if err != nil {
				got = "refused"
			}
			if got != want {
				t.Errorf("%s with %s: %s, want %s", id, body, got, want)
			}
		}
	}
}
