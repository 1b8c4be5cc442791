package upstream_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/upstream"
)

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// echo answers with its name and the request's body.
func echo(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s:%s", name, body)
	}
}

func stopped(t *testing.T) string {
	t.Helper()
	server := serve(t, echo("stopped"))
	server.Close()
	return server.URL
}

func open(t testing.TB, config upstream.Config) *upstream.Transport {
	t.Helper()
	transport, err := upstream.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(transport.CloseIdleConnections)
	return transport
}

func through(t testing.TB, addresses ...string) *upstream.Transport {
	t.Helper()
	return open(t, upstream.Config{Addresses: addresses})
}

func request(t testing.TB, method string, body io.Reader) *http.Request {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, "/v1/job/a%2Fb?x=1;2", body)
	if err != nil {
		t.Fatal(err)
	}
	return req
}

func send(transport http.RoundTripper, req *http.Request) (string, error) {
	response, err := transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// stream is a body that cannot be rewound, nor read once it is closed.
type stream struct {
	text   io.Reader
	closed chan struct{} // a second Close panics
}

func newStream(text string) *stream {
	return &stream{text: strings.NewReader(text), closed: make(chan struct{})}
}

func (s *stream) Read(p []byte) (int, error) {
	select {
	case <-s.closed:
		return 0, http.ErrBodyReadAfterClose
	default:
		return s.text.Read(p)
	}
}

func (s *stream) Close() error {
	close(s.closed)
	return nil
}

func TestFailoverKeepsTheBodyAndRemembersWhatWorks(t *testing.T) {
	var handshakes atomic.Int32
	untrusted := httptest.NewUnstartedServer(echo("untrusted"))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		handshakes.Add(1)
		return nil, errors.New("no")
	}}
	untrusted.StartTLS()
	defer untrusted.Close()
	third, fourth := serve(t, echo("third")), serve(t, echo("fourth"))
	transport := through(t, stopped(t), untrusted.URL, third.URL, fourth.URL)

	put := func(want string) {
		t.Helper()
		body := newStream("job")
		if got, err := send(transport, request(t, http.MethodPut, body)); got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
		<-body.closed
	}
	put("third:job")
	put("third:job")
	third.Close()
	transport.CloseIdleConnections()
	put("fourth:job")
	if got := handshakes.Load(); got != 1 {
		t.Errorf("the address that failed was tried %d times, want 1", got)
	}
}

func TestCallersWhoGiveUpOnASilentAddressStillCauseAFailover(t *testing.T) {
	t.Parallel() // it waits for connectTimeout
	// The kernel accepts connections, and nothing answers the handshake.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	transport := through(t, "https://"+silent.Addr().String(), serve(t, echo("second")).URL)
	lab.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := send(transport, request(t, http.MethodGet, nil).WithContext(ctx))
		return err
	})
}

func TestAllUnreachable(t *testing.T) {
	a, b, body := stopped(t), stopped(t), newStream("job")
	_, err := send(through(t, a, b), request(t, http.MethodPut, body))
	if !errors.Is(err, upstream.ErrUnreachable) || !strings.Contains(err.Error(), a) || !strings.Contains(err.Error(), b) {
		t.Errorf("got %v, want ErrUnreachable with both addresses", err)
	}
	<-body.closed
}

func TestAWriteThatWasSentIsNeverRepeated(t *testing.T) {
	for _, method := range []string{http.MethodPut, http.MethodPost, http.MethodDelete} {
		for _, header := range []string{"X-Other", "Idempotency-Key", "X-Idempotency-Key"} {
			for _, body := range []string{"", "job"} {
				var writes atomic.Int32
				hangUp := func(_ http.ResponseWriter, r *http.Request) {
					if r.Method != http.MethodGet && r.Header.Get(header) == "1" {
						writes.Add(1)
						panic(http.ErrAbortHandler)
					}
				}
				transport := through(t, serve(t, hangUp).URL, serve(t, hangUp).URL)
				// net/http only retries on a connection that has been used before.
				if _, err := send(transport, request(t, http.MethodGet, nil)); err != nil {
					t.Fatal(err)
				}
				req := request(t, method, strings.NewReader(body))
				req.Header.Set(header, "1")
				_, err := send(transport, req)
				if err == nil || errors.Is(err, upstream.ErrUnreachable) || writes.Load() != 1 {
					t.Errorf("%s %q with %s: arrived %d times, error %v", method, body, header, writes.Load(), err)
				}
			}
		}
	}
}

func TestAReadSurvivesAServerThatDiesUnderIt(t *testing.T) {
	var dying *httptest.Server
	var calls atomic.Int32
	dying = serve(t, func(http.ResponseWriter, *http.Request) {
		if calls.Add(1) == 2 {
			_ = dying.Listener.Close()
			panic(http.ErrAbortHandler)
		}
	})
	transport := through(t, dying.URL, serve(t, echo("second")).URL)
	if _, err := send(transport, request(t, http.MethodGet, nil)); err != nil {
		t.Fatal(err)
	}
	if got, err := send(transport, request(t, http.MethodGet, strings.NewReader("query"))); got != "second:query" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestRequestsAndRepliesAreUntouched(t *testing.T) {
	for _, status := range []int{http.StatusTemporaryRedirect, http.StatusServiceUnavailable} {
		first := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprintf(w, "%s %s %q", r.Host, r.RequestURI, r.Header["Accept-Encoding"])
		})
		transport := through(t, first.URL+"/", serve(t, echo("second")).URL)
		for host, want := range map[string]string{"nomad.test": "nomad.test", "": first.Listener.Addr().String()} {
			req := request(t, http.MethodGet, nil)
			req.Host = host
			if got, err := send(transport, req); got != want+" /v1/job/a%2Fb?x=1;2 []" || req.URL.Host != "" {
				t.Errorf("%d for host %q: got %q, %v; the caller's URL is now %s", status, host, got, err, req.URL)
			}
		}
	}
}

func TestUpgradeOverMutualTLS(t *testing.T) {
	ca := lab.NewCA(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		line, _ := buffered.ReadString('\n')
		fmt.Fprint(conn, r.TLS.ServerName, " ", r.TLS.PeerCertificates[0].Subject.CommonName, " ", line)
	}))
	server.TLS = ca.ClientTLS(ca.Issue(t, "server.global.nomad"))
	server.TLS.ClientAuth, server.TLS.ClientCAs = tls.RequireAndVerifyClientCert, server.TLS.RootCAs
	server.TLS.NextProtos = []string{"h2", "http/1.1"}
	server.StartTLS()
	defer server.Close()
	own := ca.Issue(t, "proxy")
	config := upstream.Config{
		Addresses: []string{server.URL}, ServerName: "server.global.nomad",
		CAFile: ca.File, CertFile: own.CertFile, KeyFile: own.KeyFile,
	}

	req := request(t, http.MethodGet, nil)
	req.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	response, err := open(t, config).RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	tunnel, ok := response.Body.(io.ReadWriter)
	if !ok {
		t.Fatalf("%s: the body cannot be written to", response.Status)
	}
	fmt.Fprint(tunnel, "ping\n")
	if got, _ := io.ReadAll(tunnel); string(got) != "server.global.nomad proxy ping\n" {
		t.Errorf("got %q", got)
	}
}

func TestWatchesDoNotStarveWritesAndConnectionsAreReused(t *testing.T) {
	const watches = 200
	var connections atomic.Int32
	arrived, release := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			arrived <- struct{}{}
			<-release
		}
		echo("server")(w, r)
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	transport := through(t, server.URL)

	for range 2 {
		var group sync.WaitGroup
		for range watches {
			group.Go(func() { _, _ = send(transport, request(t, http.MethodGet, nil)) })
			<-arrived
		}
		if got, err := send(transport, request(t, http.MethodPut, strings.NewReader("job"))); got != "server:job" {
			t.Errorf("got %q, %v", got, err)
		}
		for range watches {
			release <- struct{}{}
		}
		group.Wait()
	}
	if got := connections.Load(); got > watches*3/2 {
		t.Errorf("two rounds of %d watches took %d connections", watches, got)
	}
}

func TestNewRefuses(t *testing.T) {
	at := func(address string) upstream.Config { return upstream.Config{Addresses: []string{address}} }
	for _, c := range []struct {
		config upstream.Config
		want   string
	}{
		{upstream.Config{}, "no upstream address"},
		{at("127.0.0.1:4646"), "not of the form http://host:port"},
		{at("localhost:4646"), "not of the form http://host:port"},
		{at("http://:4646"), "not of the form http://host:port"},
		{at("http://localhost/v1"), "cannot have a path"},
		{at("http://me:hunter2@localhost"), "cannot hold a user"},
		{at("http://localhost?token=hunter2"), "cannot hold a user"},
		{upstream.Config{Addresses: []string{"http://localhost"}, ServerName: "nomad"}, "no upstream address starts with https://"},
		{upstream.Config{Addresses: []string{"https://localhost"}, CAFile: "absent.pem"}, "absent.pem: no such file"},
	} {
		_, err := upstream.New(c.config)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got %v, want %q", c.config, err, c.want)
		}
	}
}

func BenchmarkReverseProxy(b *testing.B) {
	server := serve(b, echo("server"))
	target := &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
	for name, transport := range map[string]http.RoundTripper{"bare": &http.Transport{}, "upstream": through(b, server.URL)} {
		b.Run(name, func(b *testing.B) {
			proxy := &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
			req := request(b, http.MethodGet, nil)
			b.ReportAllocs()
			for b.Loop() {
				proxy.ServeHTTP(httptest.NewRecorder(), req)
			}
		})
	}
}
