package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/procfs"

	"github.com/admissiond/admissiond/internal/lab"
)

// A contender is a proxy under measurement.
type contender struct {
	url string
	pid int
}

const registered = `{"EvalID":"0f6c2a1e-52b7-4d09-8a3c-91e4b7d05c68","EvalCreateIndex":12,"JobModifyIndex":12,"Warnings":"","Index":12}`

// startStub answers every request as Nomad answers a register, at no cost worth counting.
func startStub(address string) (io.Closer, error) {
	socket, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, registered)
	})}
	go server.Serve(socket) //nolint:errcheck // it only ends by Close
	return server, nil
}

func serveBare(address, stub string) error {
	bare := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: stub})
	bare.Transport = &http.Transport{MaxIdleConnsPerHost: callers} // the default keeps two, and would dial all the time
	return (&http.Server{Addr: address, Handler: bare, ReadHeaderTimeout: time.Minute}).ListenAndServe()
}

// startBare runs this program again, since CPU time is counted by process.
func startBare(ctx context.Context, stub string) (contender, error) {
	self, err := os.Executable()
	ports, portErr := lab.FreePorts(1)
	if err := errors.Join(err, portErr); err != nil {
		return contender{}, err
	}
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(ports[0]))
	process, err := lab.StartProcess(exec.Command(self, "--bare-on", address, "--stub", stub))
	if err != nil {
		return contender{}, err
	}
	lab.AtExit(func() error { process.Kill(); return nil })
	bare := contender{"http://" + address, process.PID()}
	return bare, process.Await(ctx, func() error { return send(ctx, bare.url+readPath, nil, http.StatusOK) })
}

// startAdmissiond starts a build of admissiond, with further flags.
func startAdmissiond(ctx context.Context, binary, upstream string, policies policyWriter, flags ...string) (contender, error) {
	dir, err := policies.toTempDir(binary)
	if err != nil {
		return contender{}, err
	}
	proxy, err := lab.StartProxyFrom(ctx, binary, append([]string{"--upstream", upstream, "--policies", dir}, flags...)...)
	if err != nil {
		return contender{}, err
	}
	lab.AtExit(proxy.Close)
	return contender{proxy.URL, proxy.PID()}, nil
}

// findPeer finds the process that listens at a URL's port.
func findPeer(address string) (contender, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return contender{}, err
	}
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return contender{}, err
	}
	const listening = 0x0A
	v4, _ := system.NetTCP()  //nolint:staticcheck // slow with many sockets, but it is read once
	v6, _ := system.NetTCP6() //nolint:staticcheck // likewise
	processes, _ := system.AllProcs()
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St != listening || strconv.FormatUint(socket.LocalPort, 10) != parsed.Port() {
			continue
		}
		for _, process := range processes {
			if open, _ := process.FileDescriptorTargets(); slices.Contains(open, fmt.Sprintf("socket:[%d]", socket.Inode)) {
				return contender{address, process.PID}, nil
			}
		}
	}
	return contender{}, fmt.Errorf("no process of yours on this machine listens at %s", address)
}

// usage returns the CPU time that the contender has used so far, and its memory.
func (c contender) usage() (time.Duration, procfs.ProcStatus, error) {
	process, err := procfs.NewProc(c.pid)
	if err != nil {
		return 0, procfs.ProcStatus{}, err
	}
	stat, err := process.Stat()
	status, statusErr := process.NewStatus()
	return time.Duration(stat.CPUTime() * float64(time.Second)), status, errors.Join(err, statusErr)
}
