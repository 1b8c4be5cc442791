package explain

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/lab"
	"github.com/admissiond/admissiond/internal/nomad/source"
	"github.com/admissiond/admissiond/rewrite"
)

var mixes = flag.Int("mixes", 20, "how many jobs TestMixedFaults makes")

func findings(t *testing.T, j *labelledJob, job *rewrite.Value, found []diag.Diagnostic) (got []finding) {
	t.Helper()
	lines := source.Parse(j.hcl(), "hcl2", job)
	for _, d := range found {
		f := finding{Code: d.Code, Pointer: d.Pointer.String()}
		if at := lines.Locate(d.Pointer); at != nil {
			f.Line = at.Line
		}
		if d.Deprecation != strings.HasSuffix(d.Code, "_deprecated") {
			t.Errorf("%s has deprecation %t", d.Code, d.Deprecation)
		}
		got = append(got, f)
	}
	return got
}

func TestRecordedCases(t *testing.T) {
	recordings := loadRecordings(t)
	var leaves, olderLeaves int
	for _, f := range loadFragments(t) {
		t.Run(f.name, func(t *testing.T) {
			j, r := f.job(), recordings[f.name]
			if r.Job == nil {
				t.Fatal("not recorded: see docs/accuracy.md")
			}
			job := parseJob(t, r.Job)
			same := func(a, b finding) bool {
				return a == b || (j.edits != nil && a.Code == b.Code && a.Pointer == b.Pointer)
			}
			got := findings(t, j, job, r.Answers[0].explain(job))
			leaves += len(got)
			if diff := cmp.Diff(sorted(j.want), sorted(got), cmp.Comparer(same)); diff != "" {
				t.Errorf("Nomad %s (-want +got):\n%s", r.Answers[0].Version, diff)
			}
			// Older releases skip the fields that they do not know, so they may say less.
			labels, unseen := slices.Concat(j.want, j.old), slices.Clone(j.old)
			for _, older := range r.Answers[1:] {
				for _, got := range findings(t, j, job, older.explain(job)) {
					olderLeaves++
					isGot := func(label finding) bool { return same(label, got) }
					if unseen = slices.DeleteFunc(unseen, isGot); !slices.ContainsFunc(labels, isGot) {
						t.Errorf("Nomad %s: no label for %v", older.Version, got)
					}
				}
			}
			if len(unseen) > 0 {
				t.Errorf("no older release gave %v", unseen)
			}
		})
	}
	t.Logf("%d cases: %d leaves, and %d in the older answers that differ", len(recordings), leaves, olderLeaves)
}

// TestMixedFaults puts several cases in one job, under names made of Nomad's own phrases, and asks a real Nomad.
func TestMixedFaults(t *testing.T) {
	nomad := lab.SharedNomad(t, lab.NomadConfig{})
	if recorded := loadRecordings(t)["job"].Answers[0].Version; nomad.Version != recorded {
		t.Skipf("the labels are for Nomad %s", recorded)
	}
	mixable := slices.DeleteFunc(loadFragments(t), func(f fragment) bool {
		// The warning about mixed auto_promote would depend on the other groups.
		return f.file == "job" || f.file == "group-alone" || strings.Contains(f.text, "auto_promote")
	})
	words := []string{
		"web", "app", "group", "network", "service", " validation failed: ", "1 error occurred:", "\n\t* ", "\n\n", "\n* ",
		`"`, ".", "->", ": ", " ", "é", "1", " has warnings: ", " is deprecated",
	}
	var leaves int
	for seed := range *mixes {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		taken := map[string]bool{"": true, "app": true}
		newName := func() (name string) {
			for taken[name] || random.IntN(2) == 0 {
				name += words[random.IntN(len(words))]
			}
			taken[name] = true
			return name
		}
		j := &labelledJob{}
		j.write("", `job "shop" {`)
		for range 2 + random.IntN(5) {
			j.addGroup(mixable[random.IntN(len(mixable))], newName(), newName())
		}
		j.write("", "}")
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			job := parseOn(t, nomad, j)
			got := findings(t, j, job, validateOn(t, nomad, job.AppendJSON(nil)).explain(job))
			leaves += len(j.want)
			if diff := cmp.Diff(sorted(j.want), sorted(got)); diff != "" {
				t.Errorf("names %#v (-want +got):\n%s", taken, diff)
			}
		})
	}
	t.Logf("%d jobs, %d leaves", *mixes, leaves)
}
