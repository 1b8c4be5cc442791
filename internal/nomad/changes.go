package nomad

import (
	"slices"
	"strconv"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

// changes leaves out those that Nomad will undo, by preserving a count or resources.
func (r *review) changes() []rewrite.Change {
	if r.caller.current == nil || (!r.keepCounts && !r.keepResources) {
		return r.outcome.Changes
	}
	kept := preserve(r.mutated(), r.caller.current.job, r.keepCounts, r.keepResources)
	return slices.DeleteFunc(slices.Clone(r.outcome.Changes), func(c rewrite.Change) bool {
		overridden := slices.Contains(c.Path, "Count") || slices.Contains(c.Path, "Resources")
		return overridden && !kept.At(c.Path).Equal(r.mutated().At(c.Path))
	})
}

// locateChanges gives each change the line of what it replaces, or of the block that it adds to.
// There is no snippet: text folds changes into one paragraph.
func (r *review) locateChanges(notices []diag.Diagnostic) {
	var insertions []diag.Path
	for _, change := range r.outcome.Changes {
		if isInsertion(change) {
			insertions = append(insertions, change.Submitted)
		}
	}
	for i := range notices {
		d := &notices[i]
		if d.Severity != diag.Change || d.Pointer == nil {
			continue
		}
		// An injected item's index may be that of one of the author's, so it is the list's owner that is shown.
		written := d.Pointer
		for _, item := range insertions {
			if written.HasPrefix(item) {
				written = item[:len(item)-2]
			}
		}
		if d.Source = r.source().Locate(written); d.Source != nil {
			d.Source.Snippet = diag.Snippet{}
		}
	}
}

// isInsertion reports whether a change puts a new item in a list.
func isInsertion(change rewrite.Change) bool {
	if change.Op == rewrite.OpRemove || change.Old != nil || len(change.Submitted) < 2 {
		return false
	}
	_, err := strconv.Atoi(change.Submitted[len(change.Submitted)-1])
	return err == nil
}
