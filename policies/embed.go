// Package policies holds the built-in Rego libraries, one for each orchestrator.
package policies

import (
	"embed"
	"fmt"
	"io/fs"
)

//go:embed nomad salt
var libraries embed.FS

// Library returns an orchestrator's built-in policies with their tests, and
// with data.yaml at the root.
func Library(orchestrator string) (fs.FS, error) {
	library, err := fs.Sub(libraries, orchestrator)
	if err == nil {
		_, err = fs.Stat(library, "data.yaml")
	}
	if err != nil {
		return nil, fmt.Errorf("no built-in policies for %q: %w", orchestrator, err)
	}
	return library, nil
}
