package jobfile

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/admissiond/admissiond/rewrite"
)

// noAgent is a socket that cannot exist. The CLI validates a job by itself when it reaches no agent.
const noAgent = "unix:///dev/null/nomad.sock"

// A Validation is what the nomad CLI says about a job, in the words that a server would use.
type Validation struct {
	Errors string
	// Warnings is empty if there are errors, since the CLI then prints none.
	Warnings string
}

// A Validator runs Nomad's own validation with the nomad CLI. It asks no server. The zero value is ready for use.
type Validator struct {
	// known is a job that the CLI has validated already, and ended how that went.
	known *rewrite.Value
	ended ending
}

// Validate returns what the CLI says about job.
func (v *Validator) Validate(ctx context.Context, job *rewrite.Value) (Validation, error) {
	cli, err := exec.LookPath("nomad")
	if err != nil {
		return Validation{}, fmt.Errorf("it needs %w", ErrNoCLI)
	}
	ended := v.ended
	if job != v.known {
		command := cliCommand(ctx, cli, []string{"job", "validate", "-json", "-address=" + noAgent})
		command.Stdin = bytes.NewReader(rewrite.Object(rewrite.Member{Key: wrapperKey, Value: job}).AppendJSON(nil))
		ended = run(command)
	}
	if _, errors, isInvalid := strings.Cut(ended.complaint, "Job validation errors:\n"); isInvalid {
		return Validation{Errors: strings.TrimSuffix(errors, "\n")}, nil
	}
	if ended.err != nil {
		return Validation{}, fmt.Errorf("%s job validate: %w: %s", cli, ended.err, firstLine(ended.complaint))
	}
	_, warnings, _ := strings.Cut(string(ended.output), "Job Warnings:\n")
	return Validation{Warnings: strings.TrimSuffix(warnings, "\n\nJob validation successful\n")}, nil
}

// parseAndValidate does both in one run of the CLI, since starting is most of what that costs.
// `nomad job validate` sends the job to its agent, and validates it by itself when that fails.
func (p Parser) parseAndValidate(ctx context.Context, cli string, file File) (*rewrite.Value, error) {
	agent, err := startStandIn(ctx)
	if err != nil { // a sandbox may allow no sockets
		return p.parseWithCLI(ctx, cli, file)
	}
	defer agent.close()
	// The address is a flag, which wins over any that a wrapper script sets. The token is not, since others can read flags.
	ended, err := p.runOnHCL(ctx, cli, file, []string{"job", "validate", "-address=" + agent.url()}, "NOMAD_TOKEN="+agent.token)
	if err != nil {
		return nil, err
	}
	var job *rewrite.Value
	if request, wasReached := agent.received(); wasReached {
		job, err = converted(request, "the nomad CLI")
	} else { // the CLI may be a script that starts a container
		job, err = p.parseWithCLI(ctx, cli, file)
	}
	*p.Validator = Validator{known: job, ended: ended}
	return job, err
}
