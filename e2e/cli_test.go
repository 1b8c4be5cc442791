package e2e_test

import (
	"context"
	"errors"
	"flag"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/admissiond/admissiond/internal/lab"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata; use it with -run 'CLI/current,acl=false'")

// TestCLI runs the scripts in testdata, each in a namespace of its own. They have these commands:
//
//	serve FLAG...        start the proxy, and point nomad at it
//	nomad STATUS ARG...  run the CLI, which must exit with STATUS
//	direct               point nomad at Nomad itself
//	capture NAME REGEXP  set $NAME to the group that REGEXP finds in the last stdout
//
// A condition such as [1.10.2] holds from that version of Nomad on.
func TestCLI(t *testing.T) {
	eachNomad(t, anyACLs, func(t *testing.T, nomad *lab.Nomad) {
		lab.Binary(t)
		testscript.Run(t, testscript.Params{
			Dir:           "testdata",
			UpdateScripts: *update,
			Setup: func(env *testscript.Env) error {
				namespace, err := createNamespace(nomad)
				env.Vars = append(append(env.Vars, nomad.Env(nomad.URL)...), "NOMAD_NAMESPACE="+namespace)
				return err
			},
			Condition: func(version string) (bool, error) { return nomad.Version.AtLeast(lab.Version(version)), nil },
			Cmds:      scriptCommands(t.Context(), nomad),
		})
	})
}

func scriptCommands(ctx context.Context, nomad *lab.Nomad) map[string]func(*testscript.TestScript, bool, []string) {
	return map[string]func(*testscript.TestScript, bool, []string){
		"serve": func(ts *testscript.TestScript, _ bool, flags []string) {
			proxy, err := lab.StartProxy(ctx, append(flags, "--upstream", nomad.URL)...)
			ts.Check(err)
			ts.Defer(func() { ts.Check(proxy.Close()) })
			ts.Setenv("NOMAD_ADDR", proxy.URL)
		},
		"direct": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("NOMAD_ADDR", nomad.URL) },
		"nomad": func(ts *testscript.TestScript, _ bool, args []string) {
			status, err := 0, ts.Exec(nomad.Binary, args[1:]...)
			if exit, ok := errors.AsType[*exec.ExitError](err); ok {
				status, err = exit.ExitCode(), nil
			}
			ts.Check(err)
			if strconv.Itoa(status) != args[0] {
				ts.Fatalf("nomad %s exited with %d, want %s", strings.Join(args[1:], " "), status, args[0])
			}
		},
		"capture": func(ts *testscript.TestScript, _ bool, args []string) {
			match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
			if match == nil {
				ts.Fatalf("no match for %s", args[1])
			}
			ts.Setenv(args[0], match[1])
		},
	}
}
