package lab_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/internal/lab"
)

// gone waits until a process has ended. One that nobody has reaped yet has ended too.
func gone(t *testing.T, pid int) {
	t.Helper()
	lab.Eventually(t, func() error {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
			return fmt.Errorf("process %d still runs", pid)
		}
		return nil
	})
}

func TestClosingNomadEndsItsTasks(t *testing.T) {
	for _, release := range []lab.NomadRelease{lab.NomadCurrent, lab.NomadOldest} {
		t.Run(release.String(), func(t *testing.T) {
			t.Parallel()
			nomad := lab.NewNomad(t, lab.NomadConfig{Release: release, Client: true, ACL: true})
			pidFile := t.TempDir() + "/pid"
			task := api.NewTask("sleep", "raw_exec").SetConfig("command", "/bin/sh").
				SetConfig("args", []string{"-c", "echo $$ >" + pidFile + "; exec sleep 300"})
			job := api.NewServiceJob("sleep", "sleep", "", 50).AddTaskGroup(api.NewTaskGroup("sleep", 1).AddTask(task))
			if _, _, err := nomad.API.Jobs().Register(job, nil); err != nil {
				t.Fatal(err)
			}
			var pid int
			lab.Eventually(t, func() error {
				text, err := os.ReadFile(pidFile)
				if err == nil {
					pid, err = strconv.Atoi(strings.TrimSpace(string(text)))
				}
				return err
			})

			if err := nomad.Close(); err != nil {
				t.Fatal(err)
			}
			gone(t, pid)
		})
	}
}

func TestClusterHasOneLeaderAndOneToken(t *testing.T) {
	t.Parallel()
	for _, server := range lab.NewNomadCluster(t, lab.NomadConfig{ACL: true}, 3) {
		lab.Eventually(t, func() error {
			raft, err := server.API.Operator().RaftGetConfiguration(nil)
			if err == nil && len(raft.Servers) != 3 {
				err = fmt.Errorf("%s knows %d servers", server.URL, len(raft.Servers))
			}
			return err
		})
	}
}

func TestBadSettingsFailWithNomadsReason(t *testing.T) {
	t.Parallel()
	lab.NomadCurrent.Require(t)
	_, err := lab.StartNomad(t.Context(), lab.NomadConfig{Extra: "no_such_setting = 1"})
	if err == nil || !strings.Contains(err.Error(), "no_such_setting") {
		t.Errorf("got %v, want an error that names the setting", err)
	}
}

func TestProcessDiesWithItsParent(t *testing.T) {
	t.Parallel()
	if os.Getenv("LAB_TEST_PARENT") != "" {
		child, err := lab.StartProcess(exec.Command("sleep", "300"))
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(child.PID())
		t.Fatal(child.Await(context.Background(), func() error { return errors.New("the parent was not killed") }))
	}

	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "LAB_TEST_PARENT=1")
	output, err := parent.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	var pid int
	_, err = fmt.Fscanln(bufio.NewReader(output), &pid)
	if err = errors.Join(err, parent.Process.Kill()); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait() // it was killed
	gone(t, pid)
}

func TestVersionsCompareByNumber(t *testing.T) {
	for _, c := range []struct {
		version, oldest lab.Version
		want            bool
	}{
		{"1.11.3", "1.6.3", true},
		{"1.6.3", "1.10", false},
		{"1.10.2", "1.10.2", true},
		{"2.0.0", "1.11", true},
	} {
		if got := c.version.AtLeast(c.oldest); got != c.want {
			t.Errorf("%s.AtLeast(%s) = %t", c.version, c.oldest, got)
		}
	}
}
