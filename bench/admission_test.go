package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad"
	"github.com/admissiond/admissiond/internal/nomad/preflight"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
)

func TestMain(m *testing.M) { lab.Main(m) }

type acceptAll struct{}

func (acceptAll) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(registered))}, nil
}

// writes returns the workloads that send a job.
func writes(t testing.TB) []workload {
	lab.NomadCurrent.Require(t)
	all, err := loadWorkloads(t.Context(), options{NACP: "policies/nacp", Native: "policies/native", Enforced: "policies/enforced.yaml"})
	lab.Must(t, err)
	return slices.DeleteFunc(all, func(w workload) bool { return w.job == nil })
}

// register returns a function that takes the workload's job through the whole proxy, without sockets.
func register(t testing.TB, w workload) func() *httptest.ResponseRecorder {
	orchestrator := &nomad.Orchestrator{Upstream: acceptAll{}, Preflight: preflight.JobLevel}
	if slices.Contains(w.flags, "off") {
		orchestrator.Preflight = preflight.Off
	}
	handler := newProxy(t, orchestrator, w.policies)
	return func() *httptest.ResponseRecorder { return submit(t, handler, w.job) }
}

// newProxy returns one whose forwarded writes all succeed, and are stored nowhere.
func newProxy(t testing.TB, orchestrator *nomad.Orchestrator, policies policyWriter, allowNet ...string) http.Handler {
	dir := t.TempDir()
	lab.Must(t, policies(lab.Binary(t), dir))
	set, err := policy.Load(os.DirFS(dir), policy.Options{Model: nomad.Model, Timeout: time.Minute, AllowNet: allowNet})
	lab.Must(t, err)
	orchestrator.UsePolicies(t.Context(), set)
	return proxy.New(proxy.Config{
		Orchestrator: orchestrator, Upstream: acceptAll{}, Policies: func() *policy.Set { return set },
		Log:     zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(io.Discard), zap.InfoLevel)),
		Metrics: prometheus.NewRegistry(), MaxBody: 16 << 20, MaxAdmissions: 1, BodyTimeout: time.Minute,
	})
}

func submit(t testing.TB, handler http.Handler, j *job) *httptest.ResponseRecorder {
	ctx, end := context.WithCancel(t.Context()) // as a server ends it, which frees the request's memory budget
	defer end()
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, registerPath, bytes.NewReader(j.next()))
	lab.Must(t, err)
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, request)
	return reply
}

// The figures compare like with like only if each workload does what its name says.
func TestWorkloadsGetTheVerdictsThatTheyAreNamedFor(t *testing.T) {
	want := map[string]string{
		"library as shipped":                          `"Warnings":""`,
		"library enforced":                            `"Warnings":"14 changes\n`,
		"library denies 100 groups":                   "100 errors, 1301 changes\n",
		"12 policies in NACP's dialect, no preflight": `"Warnings":"10 changes\n`,
		"12 policies":                                 `"Warnings":"10 changes\n`,
	}
	for _, w := range writes(t) {
		if summary, checked := want[w.name]; checked {
			if reply := register(t, w)(); reply.Code != w.status || !strings.Contains(reply.Body.String(), summary) {
				t.Errorf("%s: %d %.500s", w.name, reply.Code, reply.Body)
			}
			delete(want, w.name)
		}
	}
	if len(want) > 0 {
		t.Errorf("no such workloads: %v", want)
	}
}

// For profiles: go test ./bench -run '^$' -bench Admission/shipped -cpuprofile cpu.prof
func BenchmarkAdmission(b *testing.B) {
	for _, w := range writes(b) {
		b.Run(w.name, func(b *testing.B) {
			once := register(b, w)
			b.ReportAllocs()
			for b.Loop() {
				once()
			}
		})
	}
}
