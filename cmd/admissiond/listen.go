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
	// shutdownGrace fits within the five seconds that Nomad gives a task by default.
	shutdownGrace = 4500 * time.Millisecond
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
	apiServer, err := api.start(ctx, log, failed)
	if err != nil {
		return err
	}
	defer apiServer.Close()
	adminServer, err := admin.start(ctx, log, failed)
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
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if apiServer.Shutdown(grace) != nil {
		log.Warn("some requests were cut off", zap.Duration("after", shutdownGrace))
	}
	return nil
}
