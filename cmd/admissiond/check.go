package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobfile"
)

type checkCommand struct {
	Files     []string `arg:"" name:"file" help:"Job files, in HCL or JSON. - is standard input."`
	Var       []string `sep:"none" placeholder:"NAME=VALUE" help:"Set an HCL variable."`
	VarFile   []string `sep:"none" placeholder:"FILE" help:"Read HCL variables from a file."`
	Strict    bool     `name:"hcl2-strict" default:"true" help:"Refuse variables that a job does not declare, unless =false."`
	Namespace string   `placeholder:"NAME" env:"ADMISSIOND_NAMESPACE,NOMAD_NAMESPACE" help:"For jobs that name none."`
	Upstream  []string `group:"Upstream" placeholder:"URL" help:"Nomad, for its own findings and the policies that need it. Nothing is stored."`
	clientFlags
}

// maxWorkers is well below the 100 connections that Nomad allows one address.
const maxWorkers = 8

var oneDashFlag = regexp.MustCompile(`^-[a-z][a-z0-9-]{2,}(=|$)`)

// respell lets long flags have one dash, as the nomad CLI's do.
func respell(args []string) []string {
	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if oneDashFlag.MatchString(args[i]) {
			args[i] = "-" + args[i]
		}
	}
	return args
}

func (c *checkCommand) Validate() error {
	for _, setting := range c.Var {
		if !strings.Contains(setting, "=") {
			return fmt.Errorf("--var %s: write NAME=VALUE", setting)
		}
	}
	return nil
}

func (c *checkCommand) Run(ctx context.Context) error {
	files, err := readAll(c.Files)
	if err != nil {
		return err
	}
	parser := jobfile.Parser{Vars: c.Var, Env: os.Environ(), Lenient: !c.Strict}
	if parser.VarFiles, err = readAll(c.VarFile); err != nil {
		return err
	}
	client, err := c.client(ctx, c.Upstream, c.Namespace)
	if err != nil {
		return err
	}

	reports := make([]diag.Report, len(files))
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	for i, file := range files {
		workers.Go(func() (err error) {
			if reports[i], err = client.Check(ctx, file, parser); err != nil {
				return fmt.Errorf("cannot check %s: %w", file.Name, err)
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}

	var all diag.Report
	refused := 0
	for _, report := range reports {
		all.Add(report.All()...)
		refused += min(len(report.Errors), 1)
	}
	return c.finish(all, fmt.Sprintf("%s checked: %d would be refused", counted(len(files), "file"), refused))
}

func readAll(names []string) (files []jobfile.File, _ error) {
	for _, name := range names {
		file, err := jobfile.Read(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}
