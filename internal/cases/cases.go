// Package cases tests policies with whole Nomad jobs. A case names a job file
// and all that the policies should say about it.
package cases

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad"
	"github.com/admissiond/admissiond/internal/nomad/explain"
	"github.com/admissiond/admissiond/internal/nomad/jobfile"
	"github.com/admissiond/admissiond/policy"
	"github.com/admissiond/admissiond/rewrite"
)

// A Case is one entry of a _test.yaml file.
type Case struct {
	// result says which case this is. Its file is relative to the folder of policies.
	result policy.TestResult
	// dir holds the case's file, and is where its paths start.
	dir  string
	spec spec
}

type spec struct {
	Job       string            `yaml:"job"`
	Vars      map[string]string `yaml:"vars"`
	Namespace string            `yaml:"namespace"`
	Policies  []string          `yaml:"policies"`
	Current   string            `yaml:"current"`
	Identity  nomad.Identity    `yaml:"identity"`
	Warnings  []warning         `yaml:"warnings"`
	Expect    []finding         `yaml:"expect"`
}

// A warning is one that Nomad is supposed to have given.
type warning struct {
	Code        string    `yaml:"code"`
	Detail      string    `yaml:"detail"`
	Pointer     diag.Path `yaml:"pointer"`
	Deprecation bool      `yaml:"deprecation"`
}

// Find reads the cases under dir, outside hidden folders. Its error lists every mistake in them.
func Find(dir string) ([]Case, error) {
	var all []Case
	var mistakes []error
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && (strings.HasSuffix(name, "_test.yaml") || strings.HasSuffix(name, "_test.yml")):
			found, err := read(dir, name)
			all, mistakes = append(all, found...), append(mistakes, err)
		}
		return nil
	})
	return all, errors.Join(append(mistakes, err)...)
}

// Run takes the case's job through the suite's policies. An error is no fault of the case or of those.
func (c Case) Run(ctx context.Context, suite *policy.Suite) (policy.TestResult, error) {
	result := c.result
	if err := c.run(ctx, suite); errors.Is(err, jobfile.ErrNoConverter) {
		return result, fmt.Errorf("cannot run case %q: %w", result.Name, err)
	} else if err != nil {
		result.Failure = err.Error()
	}
	return result, context.Cause(ctx)
}

func (c Case) run(ctx context.Context, suite *policy.Suite) (err error) {
	client, trial := nomad.Client{Namespace: c.spec.Namespace}, nomad.Trial{Identity: c.spec.Identity}
	if client.Policies, err = suite.Set(c.spec.Policies...); err != nil {
		return err
	}
	if trial.File, trial.Job, err = c.load(ctx, c.spec.Job); err != nil {
		return err
	}
	if c.spec.Current != "" {
		if _, trial.Current, err = c.load(ctx, c.spec.Current); err != nil {
			return err
		}
	}
	for _, w := range c.spec.Warnings {
		trial.Warnings = append(trial.Warnings, diag.Diagnostic{
			Severity: diag.Warning, Origin: explain.Origin, Code: w.Code, Detail: w.Detail, Pointer: w.Pointer, Deprecation: w.Deprecation,
		})
	}
	outcome, err := client.Try(ctx, trial)
	if err != nil {
		return err
	}
	return compare(c.spec.Expect, outcome)
}

func (c Case) load(ctx context.Context, name string) (jobfile.File, *rewrite.Value, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(c.dir, name)
	}
	file, err := jobfile.Read(name)
	if err != nil {
		return file, nil, err
	}
	parser := jobfile.Parser{Dir: c.dir}
	for _, name := range slices.Sorted(maps.Keys(c.spec.Vars)) {
		parser.Vars = append(parser.Vars, fmt.Sprintf("%s=%s", name, c.spec.Vars[name]))
	}
	job, err := parser.Parse(ctx, file)
	return file, job, err
}
