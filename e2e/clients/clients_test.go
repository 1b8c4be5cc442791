// Package clients_test points clients that know nothing of admissiond at it.
package clients_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/admissiond/admissiond/internal/lab"
)

var screenshots = flag.String("screenshots", "", "run the browser test, and save what it sees in this folder")

func TestMain(m *testing.M) { lab.Main(m) }

func TestPythonNomad(t *testing.T) {
	python := pythonWith(t, "python-nomad-2.1.0")
	nomad := lab.SharedNomad(t, lab.NomadConfig{})
	runScript(t, python, "python_nomad.py", newProxy(t, nomad).URL, nomad.URL)
}

func TestWebUI(t *testing.T) {
	if *screenshots == "" {
		t.Skip("run by `make browser`")
	}
	nomad := lab.SharedNomad(t, lab.NomadConfig{Client: true})
	runScript(t, pythonWith(t, "selenium-4.51.0"), "web_ui.py", newProxy(t, nomad).URL, *screenshots)

	jobs, _, err := nomad.API.Jobs().List(nil)
	if err != nil || len(jobs) != 1 || jobs[0].ID != "welcome" {
		t.Fatalf("got %d jobs (%v), want only the one that was allowed", len(jobs), err)
	}
	if job, _, err := nomad.API.Jobs().Info("welcome", nil); err != nil || job.Meta["owner"] != "platform" {
		t.Errorf("the stored job lacks the policy's change (%v)", err)
	}
}

func newProxy(t *testing.T, nomad *lab.Nomad) *lab.Proxy {
	t.Helper()
	return lab.NewProxy(t, "--upstream", nomad.URL, "--policies", filepath.Join("testdata", "policies"))
}

// pythonWith returns the Python of the virtual environment that clients.mk makes for a package.
func pythonWith(t *testing.T, release string) string {
	t.Helper()
	root, err := lab.Root()
	if err != nil {
		t.Fatal(err)
	}
	venv := filepath.Join(root, ".tools", release)
	if _, err := os.Stat(filepath.Join(venv, "venv-installed")); err != nil {
		lab.Skip(t, fmt.Errorf("%s is not in .tools/: make installs it", release))
	}
	return filepath.Join(venv, "bin", "python")
}

func runScript(t *testing.T, python, script string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), python, slices.Concat([]string{script}, args)...)
	// No NOMAD_ADDR or HTTP proxy of the user's may lead it elsewhere.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	if result := lab.Run(t, cmd); result.Status != 0 {
		t.Fatalf("%s failed:\n%s", script, result.Output())
	}
}
