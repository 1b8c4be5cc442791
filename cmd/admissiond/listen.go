package main

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"go.uber.org/zap"
)

const (
	headerTimeout = 10 * time.Second
	// idleTimeout outlasts the 90 seconds of Go's clients, so that they are the ones to hang up.
	idleTimeout = 2 * time.Minute

	// streamGrace lets ordinary requests that are passing through finish before the watches are cut.
	streamGrace = 500 * time.Millisecond
	// admissionGrace is when admissions still waiting for the upstream are answered without it.
	admissionGrace = 4 * time.Second
	// shutdownGrace fits within the five seconds that Nomad gives a task by default.
	shutdownGrace = 4300 * time.Millisecond
)

type listener struct {
	address string
	handler http.Handler
	tls     *tls.Config
}

// start returns a server whose Addr is the one bound. It has no deadline on bodies or replies, for the sake of streams.
func (l listener) start(ctx context.Context, log *zap.Logger, failed chan<- error) (*http.Server, error) {
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", l.address)
	if err != nil {
		return nil, err
	}
	errorLog, _ := zap.NewStdLogAt(log, zap.WarnLevel) // fails only for an unknown level
	server := &http.Server{
		Addr: socket.Addr().String(), Handler: l.handler, TLSConfig: l.tls, ErrorLog: errorLog,
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() {
		if l.tls == nil {
			failed <- server.Serve(socket)
		} else {
			failed <- server.ServeTLS(socket, "", "")
		}
	}()
	return server, nil
}

func serveUntilDone(ctx context.Context, log *zap.Logger, api, admin listener, closeStreams func()) error {
	failed := make(chan error, 2)
	requests, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abort(nil)
	apiServer, err := api.start(requests, log, failed)
	if err != nil {
		return err
	}
	defer apiServer.Close()
	adminServer, err := admin.start(requests, log, failed)
	if err != nil {
		return err
	}
	defer adminServer.Close()
	log.Info("listening", zap.String("address", apiServer.Addr), zap.String("admin_address", adminServer.Addr),
		zap.String("version", buildVersion()))

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	log.Info("shutting down")
	time.AfterFunc(streamGrace, closeStreams)
	time.AfterFunc(admissionGrace, func() { abort(http.ErrServerClosed) })
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if apiServer.Shutdown(grace) != nil {
		log.Warn("some requests were cut off", zap.Duration("after", shutdownGrace))
	}
	return nil
}
