package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/admissiond/admissiond/internal/nomad"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/proxy"
)

type acceptAll struct{}

func (acceptAll) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(registered))}, nil
}

// register returns a function that takes the usual job through the whole proxy, without sockets.
func register(t testing.TB, dialect string) func() *httptest.ResponseRecorder {
	set, err := policy.Load(os.DirFS("policies/"+dialect), policy.Options{Model: nomad.Model, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	usual, err := loadJob("", 3)
	if err != nil {
		t.Fatal(err)
	}
	handler := proxy.New(proxy.Config{
		Orchestrator: &nomad.Orchestrator{Upstream: acceptAll{}}, Upstream: acceptAll{}, Policies: func() *policy.Set { return set },
		Log:     zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(io.Discard), zap.InfoLevel)),
		Metrics: prometheus.NewRegistry(), MaxBody: 1 << 20, MaxAdmissions: 1, BodyTimeout: time.Minute,
	})
	return func() *httptest.ResponseRecorder {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPut, registerPath, bytes.NewReader(usual.next()))
		if err != nil {
			t.Fatal(err)
		}
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		return reply
	}
}

var dialects = []string{"nacp", "native"}

// The figures compare like with like only if both dialects do the same work.
func TestBothDialectsAdmitTheJobWithTenChanges(t *testing.T) {
	for _, dialect := range dialects {
		if reply := register(t, dialect)(); reply.Code != http.StatusOK || !strings.Contains(reply.Body.String(), `"Warnings":"10 changes\n`) {
			t.Errorf("%s: %d %s", dialect, reply.Code, reply.Body)
		}
	}
}

// For profiles: go test ./bench -run '^$' -bench Admission -cpuprofile cpu.prof
func BenchmarkAdmission(b *testing.B) {
	for _, dialect := range dialects {
		b.Run(dialect, func(b *testing.B) {
			once := register(b, dialect)
			b.ReportAllocs()
			for b.Loop() {
				once()
			}
		})
	}
}
