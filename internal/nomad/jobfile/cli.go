package jobfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/admissiond/admissiond/rewrite"
)

// parseWithCLI asks no server.
func (p Parser) parseWithCLI(ctx context.Context, cli string, file File) (*rewrite.Value, error) {
	ended, err := p.runOnHCL(ctx, cli, file, []string{"job", "run", "-output"})
	if err != nil {
		return nil, err
	}
	if ended.err != nil {
		return nil, fmt.Errorf("%s job run -output: %w: %s", cli, ended.err, firstLine(ended.complaint))
	}
	return converted(ended.output, "the nomad CLI")
}

// runOnHCL runs a command of the CLI that reads a job file. A fault in the file or its variables is an [*InvalidError].
func (p Parser) runOnHCL(ctx context.Context, cli string, file File, args []string, env ...string) (ending, error) {
	args = append(args, "-hcl2-strict="+strconv.FormatBool(!p.Lenient))
	names := map[string]string{stdinLabel: file.Name}
	for _, setting := range p.Vars {
		args = append(args, "-var="+setting)
	}
	for _, varFile := range p.VarFiles {
		path, err := privateCopy(varFile)
		if path != "" {
			defer os.Remove(path)
		}
		if err != nil {
			return ending{}, err
		}
		args = append(args, "-var-file="+path)
		names[path] = varFile.Name
	}
	command := cliCommand(ctx, cli, args)
	command.Stdin, command.Dir, command.Env = strings.NewReader(file.Text), p.Dir, append(command.Env, env...)
	for _, setting := range p.Env {
		if strings.HasPrefix(setting, envPrefix) {
			command.Env = append(command.Env, setting)
		}
	}
	ended := run(command)
	_, faults, isInvalid := strings.Cut(ended.complaint, "Error parsing job file from -:\n")
	if ended.err == nil || !isInvalid {
		return ended, nil
	}
	found := explainCLI(strings.TrimPrefix(faults, "unable to parse var file: "), file, names)
	// Beside a real fault, the CLI lists what it would have let pass.
	if rest := slices.DeleteFunc(slices.Clone(found), isUndeclared); p.Lenient && len(rest) > 0 {
		found = rest
	}
	return ended, &InvalidError{found}
}

// cliCommand prepares the nomad CLI. The job goes in on standard input, since
// the CLI would take a name such as "s3::x" for an address to download.
func cliCommand(ctx context.Context, cli string, args []string) *exec.Cmd {
	command := exec.CommandContext(ctx, cli, append(args, "-")...) //nolint:gosec // the user's own nomad
	// A wrapper script that is killed may leave its child holding the pipes.
	command.WaitDelay = time.Second
	// The CLI would fail on an address or a certificate that it never uses.
	isNomads := func(setting string) bool { return strings.HasPrefix(setting, "NOMAD_") }
	command.Env = slices.DeleteFunc(os.Environ(), isNomads)
	// It ends at once, so threads and garbage collection are a large part of its cost.
	command.Env = append(command.Env, "NOMAD_CLI_NO_COLOR=1", "GOMAXPROCS=1", "GOGC=off", "GOMEMLIMIT=256MiB")
	return command
}

// An ending is how a run of the CLI ended.
type ending struct {
	output    []byte
	complaint string
	err       error
}

func run(command *exec.Cmd) ending {
	var complaint strings.Builder
	command.Stderr = &complaint
	output, err := command.Output()
	return ending{output, complaint.String(), err}
}

// firstLine keeps the cause of a crash, and drops its stack trace.
func firstLine(complaint string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(complaint), "\n")
	return line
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

// converted reads the JSON that the CLI or Nomad made of HCL.
func converted(output []byte, by string) (*rewrite.Value, error) {
	job, err := parseJSON(File{Text: string(output)})
	if err != nil {
		return nil, fmt.Errorf("%s did not answer with a job that has an ID", by)
	}
	return job, nil
}
