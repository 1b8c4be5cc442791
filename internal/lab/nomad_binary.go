package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A NomadRelease is one end of the range of versions that admissiond supports.
type NomadRelease int

// The releases that tests run against.
const (
	// NomadCurrent is $NOMAD_BIN, else nomad on PATH, else what make installed.
	NomadCurrent NomadRelease = iota
	// NomadOldest is $NOMAD_OLDEST_BIN, else what make installed.
	NomadOldest
)

// The Makefile installs these versions.
var nomadReleases = [...]struct{ name, setting, version string }{
	NomadCurrent: {"current", "NOMAD_BIN", "1.11.3"},
	NomadOldest:  {"oldest", "NOMAD_OLDEST_BIN", "1.6.3"},
}

func (r NomadRelease) String() string { return nomadReleases[r].name }

// Find returns the path of the release's binary, or an error that says how to get it.
func (r NomadRelease) Find() (string, error) {
	release := nomadReleases[r]
	if chosen := os.Getenv(release.setting); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s: %w", release.setting, err)
		}
		return filepath.Abs(path)
	}
	if path, err := exec.LookPath("nomad"); err == nil && r == NomadCurrent {
		return path, nil
	}
	if root, err := Root(); err == nil {
		if path, err := exec.LookPath(filepath.Join(root, ".tools", "nomad-"+release.version, "bin", "nomad")); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("no Nomad %s: install micromamba and run `make test-tools`, or name a binary in %s",
		release.version, release.setting)
}

// Require returns the path of the release's binary, or calls [Skip].
func (r NomadRelease) Require(t testing.TB) string {
	t.Helper()
	path, err := r.Find()
	if err != nil {
		Skip(t, err)
	}
	return path
}

// A Version is a release number such as 1.11.3.
type Version string

// AtLeast reports whether v is oldest or a later version.
func (v Version) AtLeast(oldest Version) bool {
	return slices.Compare(v.numbers(), oldest.numbers()) >= 0
}

func (v Version) numbers() []int {
	var numbers []int
	for part := range strings.SplitSeq(string(v), ".") {
		number, _ := strconv.Atoi(part)
		numbers = append(numbers, number)
	}
	return numbers
}

var nomadVersionLine = regexp.MustCompile(`Nomad v(\d+\.\d+\.\d+)`)

func nomadVersion(ctx context.Context, binary string) (Version, error) {
	output, err := command(ctx, binary, "version").Output()
	if err != nil {
		return "", fmt.Errorf("%s version: %w", binary, err)
	}
	match := nomadVersionLine.FindSubmatch(output)
	if match == nil {
		return "", fmt.Errorf("%s is not Nomad: its version is %q", binary, output)
	}
	return Version(match[1]), nil
}
