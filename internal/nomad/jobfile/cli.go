package jobfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/rewrite"
)

// parseWithCLI asks no server. The text goes in on standard input, since
// the CLI would take a name such as "s3::x" for an address to download.
func (p Parser) parseWithCLI(ctx context.Context, cli string, file File) (*rewrite.Value, error) {
	args := []string{"job", "run", "-output", "-hcl2-strict=" + strconv.FormatBool(!p.Lenient)}
	labels := map[string]string{"stdin": file.Name}
	for _, setting := range p.Vars {
		args = append(args, "-var="+setting)
	}
	for _, varFile := range p.VarFiles {
		path, err := privateCopy(varFile)
		if path != "" {
			defer os.Remove(path)
		}
		if err != nil {
			return nil, err
		}
		args, labels[path] = append(args, "-var-file="+path), varFile.Name
	}
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, cli, append(args, Stdin)...) //nolint:gosec // the user's own nomad and variables
	command.Dir, command.Stdin, command.Stderr = p.Dir, strings.NewReader(file.Text), &complaint
	command.Env = p.cliEnv()
	output, err := command.Output()
	if err == nil {
		return converted(output, "the nomad CLI")
	}
	if _, faults, ok := strings.Cut(complaint.String(), "Error parsing job file from -:\n"); ok {
		found := explainCLI(strings.TrimPrefix(faults, "unable to parse var file: "), file, labels)
		// Beside a real fault, the CLI lists what it would have let pass.
		if rest := slices.DeleteFunc(slices.Clone(found), isUndeclared); p.Lenient && len(rest) > 0 {
			found = rest
		}
		return nil, &InvalidError{found}
	}
	return nil, fmt.Errorf("%s job run -output: %w: %s", cli, err, bytes.TrimSpace(complaint.Bytes()))
}

func isUndeclared(d diag.Diagnostic) bool {
	return strings.Contains(d.Detail, "but was not found in known variables")
}

// cliEnv leaves out the settings for a server: the CLI would fail on an address or a certificate that it never uses.
func (p Parser) cliEnv() []string {
	return slices.Concat(
		[]string{"NOMAD_CLI_NO_COLOR=1"},
		slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "NOMAD_") }),
		slices.DeleteFunc(slices.Clone(p.Env), func(setting string) bool { return !strings.HasPrefix(setting, envPrefix) }),
	)
}

// privateCopy writes a file's text where only this user can read it. The original
// may be a pipe that is spent by now, or be saved in a way that the CLI cannot read.
func privateCopy(file File) (path string, _ error) {
	copied, err := os.CreateTemp("", "admissiond-vars")
	if err != nil {
		return "", err
	}
	_, err = copied.WriteString(file.Text)
	return copied.Name(), errors.Join(err, copied.Close())
}

// converted reads what a converter made of HCL.
func converted(output []byte, by string) (*rewrite.Value, error) {
	job, err := parseJSON(File{Text: string(output)})
	if err != nil {
		return nil, fmt.Errorf("%s did not answer with a job that has an ID", by)
	}
	return job, nil
}

// faultStart matches the place that starts each of HCL's diagnostics. Its group is the file's label.
var faultStart = regexp.MustCompile(`(?m)^(?:(.*?):\d+,\d+-[\d,]+|<nil>): `)

// explainCLI has each fault explained as if the parse route had reported it, and then gives it its file.
func explainCLI(faults string, job File, labels map[string]string) (found []diag.Diagnostic) {
	starts := faultStart.FindAllStringSubmatchIndex(faults, -1)
	if len(starts) == 0 || starts[0][0] > 0 {
		starts = append([][]int{{0, 0, -1, -1}}, starts...)
	}
	for i, start := range starts {
		end := len(faults)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		fault, file := faults[start[1]:end], File{Name: job.Name}
		if labelEnd := start[3]; labelEnd >= 0 {
			if label := faults[start[2]:labelEnd]; labels[label] != "" {
				fault, file.Name = "input.hcl"+faults[labelEnd:end], labels[label]
			} else if label != "" {
				fault = label + ": " + fault // as in "<value for var.ports from arguments>"
			}
		}
		fault = strings.ReplaceAll(fault, " at stdin:", " at "+job.Name+":") // where an earlier definition was
		if file.Name == job.Name {
			file = job // a variable file's lines are not shown: any of them may be a secret
		}
		found = append(found, explainHCL("Failed to parse job: "+fault, file, "")...)
	}
	return found
}

func explainHCL(failure string, file File, variables string) []diag.Diagnostic {
	found := explain.ParseErrors(failure, file.Text, variables)
	for i := range found {
		if found[i].Source == nil {
			found[i].Source = &diag.Source{}
		}
		found[i].Source.File = file.Name
	}
	return found
}
