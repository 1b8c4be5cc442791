package jobfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/rewrite"
)

var negativeCount = File{Name: "shop.nomad.hcl", Text: `
variable "count" { type = number }
job "shop" {
  group "web" {
    count = var.count
    task "server" { driver = "exec" }
  }
}`}

// wrapCLI puts a script on PATH that runs prelude and then the CLI. It returns the number of starts so far.
func wrapCLI(t *testing.T, cli, prelude string) (starts func() int) {
	dir := t.TempDir()
	tally := filepath.Join(dir, "starts")
	script := fmt.Sprintf("#!/bin/sh\necho >>%q\n%s\nexec %q \"$@\"\n", tally, prelude, cli)
	lab.Must(t, os.WriteFile(filepath.Join(dir, "nomad"), []byte(script), 0o700))
	t.Setenv("PATH", dir)
	return func() int {
		lines, err := os.ReadFile(tally)
		lab.Must(t, err)
		return len(lines)
	}
}

func TestOneStartOfTheCLIReadsAndValidates(t *testing.T) {
	for name, c := range map[string]struct {
		release lab.NomadRelease
		prelude string
		starts  int
	}{
		"current":                  {lab.NomadCurrent, "", 1},
		"oldest":                   {lab.NomadOldest, "", 1},
		"a token of the wrapper's": {lab.NomadCurrent, "export NOMAD_TOKEN=other", 2},
	} {
		t.Run(name, func(t *testing.T) {
			starts := wrapCLI(t, c.release.Require(t), c.prelude)
			parser := Parser{Vars: []string{"count=-1"}, Validator: &Validator{}}
			job, err := parser.Parse(t.Context(), negativeCount)
			lab.Must(t, err)
			said, err := parser.Validator.Validate(t.Context(), job)
			if err != nil || !strings.Contains(said.Errors, "negative") || starts() != c.starts {
				t.Errorf("after %d starts: %+v, %v", starts(), said, err)
			}

			changed, err := parser.Validator.Validate(t.Context(), job.With("Type", rewrite.String("odd")))
			if err != nil || changed == said || starts() != c.starts+1 {
				t.Errorf("a changed job, after %d starts: %+v, %v", starts(), changed, err)
			}

			asRun, err := Parser{Vars: parser.Vars}.Parse(t.Context(), negativeCount)
			if err != nil || asRun.String() != job.String() {
				t.Errorf("the job is\n%s\nbut `nomad job run` reads\n%s\n%v", job, asRun, err)
			}
		})
	}
}
