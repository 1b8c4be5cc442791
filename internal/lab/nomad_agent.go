package lab

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"text/template"
)

//go:embed nomad.hcl.tmpl
var agentHCL string

var agentTemplate = template.Must(template.New("agent").Parse(agentHCL))

// agentSettings fills agentTemplate.
type agentSettings struct {
	NomadConfig
	Dir                           string
	HTTPPort, RPCPort, GossipPort int
	// Servers is the size of the cluster, and JoinGossip another server's port or zero.
	Servers, JoinGossip int
	// NodeOf is zero for a server. For a node it is the server's RPC port.
	NodeOf int
}

// Loopback names the loopback interface.
func (agentSettings) Loopback() string {
	if runtime.GOOS == "linux" {
		return "lo"
	}
	return "lo0"
}

// startAgent returns an agent that listens but may have no leader yet.
func startAgent(ctx context.Context, settings agentSettings) (*Nomad, error) {
	// Nomad cannot take port 0, and another program may get to a free port first.
	for attempt := 1; ; attempt++ {
		agent, err := launchAgent(ctx, settings)
		if err == nil || attempt == 5 || !strings.Contains(err.Error(), syscall.EADDRINUSE.Error()) {
			return agent, err
		}
	}
}

func launchAgent(ctx context.Context, settings agentSettings) (_ *Nomad, err error) {
	n := &Nomad{Config: settings.NomadConfig}
	if n.Binary, err = settings.Release.Find(); err != nil {
		return nil, err
	}
	if n.Version, err = nomadVersion(ctx, n.Binary); err != nil {
		return nil, err
	}
	ports, err := FreePorts(3)
	if err != nil {
		return nil, err
	}
	settings.HTTPPort, settings.RPCPort, settings.GossipPort = ports[0], ports[1], ports[2]
	if err := n.connect(settings.HTTPPort); err != nil {
		return nil, err
	}

	// A test's own folder has too long a name for the sockets that Nomad puts below it.
	if settings.Dir, err = os.MkdirTemp("", "nomad"); err != nil {
		return nil, err
	}
	n.settings = settings
	if err = settings.write(); err == nil {
		cmd := command(context.WithoutCancel(ctx), n.Binary, "agent", "-config", settings.Dir)
		cmd.Env = append(cmd.Env, "TMPDIR="+settings.Dir) // where each task's helpers leave a socket
		n.Process, err = StartProcess(cmd)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(settings.Dir))
	}
	err = n.Await(ctx, func() error {
		if !strings.Contains(n.Output(), "Nomad agent started") {
			return errors.New("not started")
		}
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// write saves the settings. Nomad merges a folder's files in the order of their names.
func (s agentSettings) write() error {
	var config bytes.Buffer
	if err := agentTemplate.Execute(&config, s); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(s.Dir, "1-lab.hcl"), config.Bytes(), 0o600),
		os.WriteFile(filepath.Join(s.Dir, "2-extra.hcl"), []byte(s.Extra), 0o600),
	)
}

// unmountBelow undoes the tmpfs mounts that a node run by root keeps for each finished task.
func unmountBelow(dir string) error {
	mounts, err := os.ReadFile("/proc/self/mounts")
	if errors.Is(err, os.ErrNotExist) {
		return nil // only Linux has them
	}
	for line := range strings.Lines(string(mounts)) {
		if point := strings.Fields(line)[1]; strings.HasPrefix(point, dir+"/") {
			if failure := syscall.Unmount(point, 0); failure != nil {
				err = errors.Join(err, fmt.Errorf("unmounting %s: %w", point, failure))
			}
		}
	}
	return err
}
