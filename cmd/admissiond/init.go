package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/policies"
)

type initCommand struct {
	Dir string `arg:"" help:"Where to write the library. Nothing there is overwritten."`
	orchestratorFlag
}

func (c *initCommand) Run() error {
	library, err := policies.Library(c.Orchestrator)
	if err != nil {
		return err
	}
	if err := install(library, c.Dir); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}

	dir := shellWord(c.Dir)
	next := []string{"test " + dir, "check --policies " + dir + " JOB.nomad.hcl", "audit --policies " + dir, "serve --policies " + dir}
	if c.Orchestrator != "nomad" {
		flag := "--orchestrator " + c.Orchestrator
		next = []string{"test " + flag + " " + dir, "serve " + flag + " --policies " + dir + " --upstream URL"}
	}
	_, err = fmt.Printf("Wrote the %s library to %s. As it stands, it only warns.\n"+
		"Choose each policy's mode and parameters in %s. Then:\n\n  admissiond %s\n",
		c.Orchestrator, c.Dir, filepath.Join(c.Dir, "data.yaml"), strings.Join(next, "\n  admissiond "))
	return err
}

// install puts all of library into dir, or none of it.
func install(library fs.FS, dir string) error {
	entries, err := fs.ReadDir(library, ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		target := filepath.Join(dir, entry.Name())
		if _, err := os.Lstat(target); err == nil {
			return fmt.Errorf("%s exists already", target)
		}
	}
	if err := checkPackages(library, dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil { //nolint:gosec // the umask decides, as for mkdir
		return err
	}
	// A hidden folder is no part of the policies, should a proxy be watching dir.
	staging, err := os.MkdirTemp(dir, ".init")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := os.CopyFS(staging, library); err != nil {
		return err
	}
	for i, entry := range entries {
		if err := os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(dir, entry.Name())); err != nil {
			for _, moved := range entries[:i] {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, moved.Name())))
			}
			return err
		}
	}
	return nil
}

// checkPackages refuses a folder that has one of the library's packages under another file name.
// Rego would merge the two, and the library's data.yaml would stop an enforced policy from refusing.
func checkPackages(library fs.FS, dir string) error {
	ours, err := packagesIn(library)
	if err != nil {
		return err
	}
	theirs, err := packagesIn(os.DirFS(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", dir, err)
	}
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		if ours[name] != "" {
			return fmt.Errorf("the library has a package %s, and so has %s: rename yours", name, filepath.Join(dir, theirs[name]))
		}
	}
	return nil
}

var packageClause = regexp.MustCompile(`(?m)^\x{FEFF}?\s*package\s+([\w.]+)`)

// packagesIn returns a file for each Rego package outside hidden folders.
func packagesIn(files fs.FS) (map[string]string, error) {
	packages := map[string]string{}
	return packages, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || filepath.Ext(name) != ".rego":
			return nil
		}
		text, err := fs.ReadFile(files, name)
		if clause := packageClause.FindSubmatch(text); clause != nil {
			packages[string(clause[1])] = name
		}
		return err
	})
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// shellWord quotes text, if a shell needs that.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
