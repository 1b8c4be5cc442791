package jobfile

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"io"
	"net"
	"net/http"
	"time"
)

// A standIn takes the place of a Nomad agent for one run of the CLI. It keeps the first request, and fails them all.
type standIn struct {
	server  http.Server
	address net.Addr
	// token keeps out the machine's other users, who could else send a job in the CLI's place.
	token string
	first chan []byte
}

// startStandIn listens on loopback, since older CLIs know no Unix sockets.
func startStandIn(ctx context.Context) (*standIn, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &standIn{address: socket.Addr(), token: rand.Text(), first: make(chan []byte, 1)}
	s.server = http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go s.server.Serve(socket) //nolint:errcheck // it only ends by close
	return s, nil
}

func (s *standIn) url() string { return "http://" + s.address.String() }

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer w.WriteHeader(http.StatusNotImplemented)
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("X-Nomad-Token")), []byte(s.token)) != 1 {
		return
	}
	if body, err := io.ReadAll(r.Body); err == nil {
		select {
		case s.first <- body:
		default:
		}
	}
}

// received returns the body of the CLI's request, once the CLI has ended.
func (s *standIn) received() (body []byte, wasReached bool) {
	select {
	case body = <-s.first:
		return body, true
	default:
		return nil, false
	}
}

func (s *standIn) close() { _ = s.server.Close() }
