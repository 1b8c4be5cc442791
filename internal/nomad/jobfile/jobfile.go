// Package jobfile turns a job file into the job that `nomad job run` would submit.
package jobfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// maxSize is the proxy's default limit on a request.
const maxSize = 16 << 20

// Stdin is the name that stands for standard input.
const Stdin = "-"

// envPrefix starts the environment variables that set those of HCL.
const envPrefix = "NOMAD_VAR_"

// A File is a file's text, without a byte-order mark and with Unix line ends.
type File struct{ Name, Text string }

// Read reads a file, or [Stdin].
func Read(name string) (File, error) {
	content := os.Stdin
	if name != Stdin {
		var err error
		if content, err = os.Open(name); err != nil {
			return File{}, err
		}
		defer content.Close()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), maxSize+1))
	if len(text) > maxSize {
		err = fmt.Errorf("%s is larger than the limit of %d MiB", name, maxSize>>20)
	}
	return File{name, strings.ReplaceAll(string(text), "\r\n", "\n")}, err
}

// Format returns "json" or "hcl2", as a Submission does.
func (f File) Format() string {
	if f.isJSON() && !f.isHCLInJSON() {
		return "json"
	}
	return "hcl2"
}

func (f File) isJSON() bool {
	return strings.EqualFold(filepath.Ext(f.Name), ".json") || strings.HasPrefix(strings.TrimSpace(f.Text), "{")
}

// isHCLInJSON reports whether the file is in HCL's own JSON syntax, {"job": {NAME: {...}}}, which
// generators write. The API's form differs in that the job's ID, at least, is no object.
func (f File) isHCLInJSON() bool {
	var blocks map[string]json.RawMessage
	var jobs map[string]map[string]json.RawMessage
	return json.Unmarshal([]byte(f.Text), &blocks) == nil && json.Unmarshal(blocks["job"], &jobs) == nil && len(jobs) > 0
}

// An InvalidError is a file that holds no job. Each of its diagnostics names a file.
type InvalidError struct{ Found []diag.Diagnostic }

func (e *InvalidError) Error() string { return diag.Report{Errors: e.Found}.Text(diag.Style{}) }

// ErrNoConverter is an HCL file with nothing at hand to read it.
var ErrNoConverter = errors.New("HCL needs the nomad CLI on PATH, or else `check --upstream`; a JSON job needs neither")

// A Parser has what HCL needs beside the file itself.
type Parser struct {
	// Vars are NAME=VALUE.
	Vars     []string
	VarFiles []File
	// Env is as [os.Environ] returns it. Only NOMAD_VAR_* count.
	Env []string
	// Lenient lets Vars and VarFiles set variables that a job does not declare.
	Lenient bool
	// Dir is where HCL's file functions start. Empty means the working directory.
	Dir string
	// Remote, if set, sends a request to Nomad's parse route. It is used when there is no nomad CLI,
	// which comes first because the route cannot read files.
	Remote func(ctx context.Context, request []byte) (status int, body []byte, err error)
}

// Parse returns the job in a file. A fault in the file or its variables is an [*InvalidError].
func (p Parser) Parse(ctx context.Context, file File) (*rewrite.Value, error) {
	if file.Format() == "json" {
		return parseJSON(file)
	}
	cli, err := exec.LookPath("nomad")
	switch {
	case err == nil:
		return p.parseWithCLI(ctx, cli, file)
	case p.Remote != nil:
		return p.parseRemotely(ctx, file)
	}
	return nil, ErrNoConverter
}
