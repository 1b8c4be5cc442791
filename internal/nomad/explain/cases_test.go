package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// The cases in testdata/*.txtar are faulty HCL with labels in comments:
//
//	cpu = -5 #= resources.cpu_minimum Resources/CPU; old some.other_code Resources/CPU
//	#set /Pointer "a JSON value that HCL cannot express"
//
// A label gives a code and a pointer, and stands on the line that should be shown. The pointer starts
// from the case's group or task unless it starts with a slash. "old" marks what only earlier releases say.

// A fragment is a case as written: a whole job, or the body of a group or of a task.
type fragment struct{ file, name, text string }

func loadFragments(t testing.TB) (fragments []fragment) {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txtar")
	check(t, err)
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		check(t, err)
		for _, f := range archive.Files {
			fragments = append(fragments, fragment{strings.TrimSuffix(filepath.Base(file), ".txtar"), f.Name, string(f.Data)})
		}
	}
	return fragments
}

// A finding is a label, or a diagnostic reduced to what labels say.
type finding struct {
	Code, Pointer string
	Line          int
}

func sorted(findings []finding) []finding {
	return slices.SortedFunc(slices.Values(findings), func(a, b finding) int {
		return cmp.Or(cmp.Compare(a.Pointer, b.Pointer), cmp.Compare(a.Code, b.Code))
	})
}

// A labelledJob is HCL and what should be found in it.
type labelledJob struct {
	lines     []string
	groups    int
	want, old []finding
	// edits are pairs of a pointer and JSON. A job that has any differs from its text, and has no lines.
	edits [][2]string
}

func (j *labelledJob) hcl() string { return strings.Join(j.lines, "\n") + "\n" }

// write adds text, whose labels are relative to base.
func (j *labelledJob) write(base, text string) {
	for line := range strings.Lines(text) {
		line, labels, labelled := strings.Cut(strings.TrimSuffix(line, "\n"), " #= ")
		j.lines = append(j.lines, line)
		if _, edit, ok := strings.Cut(line, "#set "); ok {
			pointer, value, _ := strings.Cut(edit, " ")
			j.edits = append(j.edits, [2]string{pointer, value})
		}
		if !labelled {
			continue
		}
		for label := range strings.SplitSeq(labels, "; ") {
			label, old := strings.CutPrefix(label, "old ")
			code, pointer, _ := strings.Cut(label, " ")
			if !strings.HasPrefix(pointer, "/") {
				pointer = base + "/" + pointer
			}
			if f := (finding{"nomad." + code, pointer, len(j.lines)}); old {
				j.old = append(j.old, f)
			} else {
				j.want = append(j.want, f)
			}
		}
	}
}

// addGroup adds a group that holds f and a valid task named "app".
func (j *labelledJob) addGroup(f fragment, group, task string) {
	const app = "task \"app\" { driver = \"docker\" }\n"
	base := fmt.Sprintf("/TaskGroups/%d", j.groups)
	j.groups++
	if f.file == "task" {
		j.write(base+"/Tasks/1", fmt.Sprintf("group %q {\n%stask %q {\ndriver = \"docker\"\n%s}\n}\n", group, app, task, f.text))
	} else {
		j.write(base, fmt.Sprintf("group %q {\n%s%s}\n", group, f.text, app))
	}
}

// job puts the fragment beside a valid group and task whose names are the start of its own.
func (f fragment) job() *labelledJob {
	j := &labelledJob{}
	if f.file == "job" {
		j.write("", f.text)
		return j
	}
	j.write("", `job "shop" {`)
	j.addGroup(fragment{}, "web", "")
	j.addGroup(f, `web validation failed: "é"`, "app: 2")
	j.write("", "}")
	return j
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
