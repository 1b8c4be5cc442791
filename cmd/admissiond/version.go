package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by release builds, with -ldflags "-X main.version=...".
var version string

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Printf("admissiond %s\nOPA %s\nNomad API %s\n%s\n", buildVersion(),
		moduleVersion("github.com/open-policy-agent/opa"), moduleVersion("github.com/hashicorp/nomad/api"), runtime.Version())
	return err
}

func buildVersion() string { return cmp.Or(version, moduleVersion("github.com/admissiond/admissiond")) }

func moduleVersion(path string) string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == path {
				return module.Version
			}
		}
	}
	return "(unknown)"
}
