// Command admissiond is an admission-control reverse proxy for Nomad and salt-api.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/admissiond/admissiond/internal/gcpace"
)

type commands struct {
	Serve      serveCommand      `cmd:"" help:"Run the proxy."`
	Check      checkCommand      `cmd:"" help:"Judge job files, as the proxy would."`
	Input      inputCommand      `cmd:"" help:"Print the input that policies get for a file."`
	Test       testCommand       `cmd:"" help:"Type-check the policies and run their tests."`
	LSP        lspCommand        `cmd:"" name:"lsp" help:"Show findings and fixes in an editor, as a language server."`
	Audit      auditCommand      `cmd:"" help:"Judge the jobs that Nomad has stored."`
	History    historyCommand    `cmd:"" help:"Search the decisions that serve --history has kept."`
	Replay     replayCommand     `cmd:"" help:"Judge recorded requests again, and show what other policies would change."`
	Init       initCommand       `cmd:"" help:"Write the built-in library to a folder."`
	Schema     schemaCommand     `cmd:"" help:"Print the JSON Schema of the policies' input."`
	Completion completionCommand `cmd:"" help:"Print the script that completes commands and flags in a shell."`
	Version    versionCommand    `cmd:"" help:"Print the versions of this build."`
}

const (
	exitClean = iota
	exitErrorsFound
	exitCouldNotRun
)

// The sizes that a heap may reach before it is collected, however little is live.
const (
	// proxyHeap keeps a proxy below 60 MiB in all. Less costs CPU in each admission.
	proxyHeap = 12 << 20
	// commandHeap is for the commands that end, whose time counts for more than their memory.
	commandHeap = 32 << 20
)

// errFound ends a command that did its work, and has already said what it found.
var errFound = errors.New("errors found")

// errNoVerdict ends a command that could do only part of its work, and has already said why.
var errNoVerdict = errors.New("no verdict")

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	command, err := prepare(ctx, os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "admissiond: %v\nRun 'admissiond --help' for usage.\n", err)
		return exitCouldNotRun
	}
	switch err := command(); {
	case err == nil:
		return exitClean
	case errors.Is(err, errFound):
		return exitErrorsFound
	case errors.Is(err, errNoVerdict):
		return exitCouldNotRun
	default:
		fmt.Fprintf(os.Stderr, "admissiond: %v\n", err)
		return exitCouldNotRun
	}
}

// prepare returns the command that args ask for, and paces the collector for it.
func prepare(ctx context.Context, args []string) (func() error, error) {
	var all commands
	parser := kong.Must(&all,
		kong.Name("admissiond"),
		kong.Description("Admission control for Nomad and Salt, by Rego policies."),
		kong.DefaultEnvars("ADMISSIOND"),
		kong.BindFor(ctx),
	)
	command, err := parser.Parse(doubleDashFlags(args))
	if err == nil {
		err = refuseRepeatedPolicies(command)
	}
	if err != nil {
		return nil, err
	}
	if command.Command() == "serve" {
		gcpace.Start(proxyHeap)
		// Run by kong, the proxy would keep kong's model of every command and flag alive.
		return func() error { return all.Serve.Run(ctx) }, nil
	}
	gcpace.Start(commandHeap)
	return func() error { return command.Run() }, nil
}

// refuseRepeatedPolicies makes an exception to the rule that the last of a repeated flag wins,
// since that would drop the first folder's policies without a word.
func refuseRepeatedPolicies(command *kong.Context) error {
	given := 0
	for _, step := range command.Path {
		if step.Flag != nil && step.Flag.Name == "policies" {
			given++
		}
	}
	if given > 1 {
		return errors.New("--policies can be given only once: put the folders under one, and name that")
	}
	return nil
}

var oneDashFlag = regexp.MustCompile(`^-[a-z][a-z0-9-]{2,}(=|$)`)

// doubleDashFlags lets long flags have one dash, as the nomad CLI's do.
func doubleDashFlags(args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if oneDashFlag.MatchString(args[i]) {
			args[i] = "-" + args[i]
		}
	}
	return args
}
