// Package jobfile turns a job file into the job that `nomad job run` would submit.
package jobfile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/check"
	"github.com/admissiond/admissiond/internal/textfile"
	"github.com/admissiond/admissiond/rewrite"
)

// MaxSize is the size of the largest job file, which is the proxy's default limit on a request.
const MaxSize = 16 << 20

// envPrefix starts the environment variables that set those of HCL.
const envPrefix = "NOMAD_VAR_"

// The formats of a job file, as Nomad's submissions name them.
const (
	HCL  = "hcl2"
	JSON = "json"
)

// A File is a file's text, without a byte-order mark and with Unix line ends.
type File struct {
	Name, Text string
	// KnownFormat is [HCL] or [JSON]. If it is empty, the name and the text decide.
	KnownFormat string
}

// New returns the file that was saved as content.
func New(name string, content []byte) File {
	return File{Name: name, Text: strings.ReplaceAll(string(textfile.Decode(content)), "\r\n", "\n")}
}

// Read reads a file, or [check.Stdin].
func Read(name string) (File, error) {
	content, err := check.ReadFile(name, MaxSize)
	return New(name, content), err
}

// jobSuffixes end the names of the files that are taken for jobs without being named.
var jobSuffixes = []string{".nomad", ".nomad.hcl", ".nomad.json"}

// Stem returns a job file's name without its ending, and false if the name is not that of a job file.
func Stem(name string) (string, bool) {
	for _, suffix := range jobSuffixes {
		if stem, found := strings.CutSuffix(name, suffix); found {
			return stem, true
		}
	}
	return name, false
}

// Format returns [HCL] or [JSON].
func (f File) Format() string {
	switch {
	case f.KnownFormat != "":
		return f.KnownFormat
	case f.isJSON() && !f.isHCLInJSON():
		return JSON
	}
	return HCL
}

func (f File) isJSON() bool {
	return f.startsAsJSON() || (f.KnownFormat == "" && strings.EqualFold(filepath.Ext(f.Name), ".json"))
}

func (f File) startsAsJSON() bool { return strings.HasPrefix(strings.TrimSpace(f.Text), "{") }

// isHCLInJSON reports whether the file is in HCL's own JSON syntax, {"job": {NAME: {...}}}, which
// generators write. The API's form differs in that the job's ID, at least, is no object.
func (f File) isHCLInJSON() bool {
	var blocks map[string]json.RawMessage
	var jobs map[string]map[string]json.RawMessage
	if json.Unmarshal([]byte(f.Text), &blocks) != nil {
		return false
	}
	return json.Unmarshal(blocks["job"], &jobs) == nil && len(jobs) > 0
}

// An InvalidError is a file that holds no job. Each of its diagnostics names a file.
type InvalidError struct{ Found []diag.Diagnostic }

func (e *InvalidError) Error() string { return diag.Report{Errors: e.Found}.Text(diag.Style{}) }

// ErrNoCLI is the cause of a failure that the nomad CLI would mend, were it installed.
var ErrNoCLI = errors.New("the nomad CLI on PATH")

// ErrNoConverter is an HCL file with nothing at hand to read it.
var ErrNoConverter = fmt.Errorf("HCL needs %w, or else `check --upstream`; a JSON job needs neither", ErrNoCLI)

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
	// Validator, if set, is told what the CLI says about the job as written, and then need not start it again for that job.
	Validator *Validator
}

// Parse returns the job in a file. A fault in the file or its variables is an [*InvalidError].
func (p Parser) Parse(ctx context.Context, file File) (*rewrite.Value, error) {
	if len(file.Text) > MaxSize {
		return nil, fmt.Errorf("the job is larger than the limit of %d MiB", MaxSize>>20)
	}
	if file.Format() == JSON {
		return parseJSON(file)
	}
	job, err := p.parseHCL(ctx, file)
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		p.placeInVarFiles(invalid.Found)
	}
	return job, err
}

func (p Parser) parseHCL(ctx context.Context, file File) (*rewrite.Value, error) {
	switch cli, err := exec.LookPath("nomad"); {
	case err == nil && p.Validator != nil:
		return p.parseAndValidate(ctx, cli, file)
	case err == nil:
		return p.parseWithCLI(ctx, cli, file)
	case p.Remote != nil:
		return p.parseRemotely(ctx, file)
	}
	return nil, ErrNoConverter
}
