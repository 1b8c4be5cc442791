package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/suggest"
	"github.com/admissiond/admissiond/rewrite"
)

// A code goes into logs, so it must be a name and cannot carry a job's text.
var validCode = regexp.MustCompile(`^[\w.-]{1,64}$`)

// findingsOf reads one result of deny or warn.
func (e *evaluation) findingsOf(result *rewrite.Value, d dialect, severity diag.Severity, at diag.Rule) ([]diag.Diagnostic, error) {
	found := diag.Diagnostic{Severity: severity, Origin: diag.FromPolicy, Code: "policy." + at.ID, Rule: &at}
	switch {
	case result.Kind() == rewrite.KindString:
		found.Detail = result.Text()
		return []diag.Diagnostic{found}, nil
	case d == nacp:
		found.Detail = result.String()
		return []diag.Diagnostic{found}, nil
	case result.Kind() != rewrite.KindObject:
		return nil, fmt.Errorf("a result must be a string or an object with msg, got %s", result.Kind())
	}
	if upgraded := e.upgrade(result, severity, &at); upgraded != nil {
		return upgraded, nil
	}

	if err := checkKeys(result, []string{"msg", "hint", "code"}, "path", "pointer"); err != nil {
		return nil, err
	}
	if found.Detail, found.Hint = result.Get("msg").Text(), result.Get("hint").Text(); found.Detail == "" {
		return nil, errors.New("a result needs a msg, or the code and pointer of one of input.warnings")
	}
	if code := result.Get("code").Text(); code != "" {
		if !validCode.MatchString(code) {
			return nil, errors.New("a result's code may have up to 64 letters, digits, dots, dashes and underscores")
		}
		found.Code += "." + code
	}
	var err error
	if path := cmp.Or(result.Get("path"), result.Get("pointer")); !path.IsNull() {
		found.Pointer, err = pathOf(path)
		found.Pointer = e.certain(found.Pointer)
	}
	return []diag.Diagnostic{found}, err
}

// certain cuts a path short at a field that neither the type nor the document has.
func (e *evaluation) certain(path diag.Path) diag.Path {
	t := e.set.options.Model.Document.Type
	for i, step := range path {
		field := t.Field(step)
		if t.Is(rewrite.ShapeStruct) && (field == nil || field.Name != step) && e.Draft.Document().At(path[:i+1]) == nil {
			if i == 0 {
				return nil
			}
			return path[:i]
		}
		t = t.Child(step)
	}
	return path
}

// upgrade returns the upstream's warnings that result names, as the rule's own findings.
func (e *evaluation) upgrade(result *rewrite.Value, severity diag.Severity, at *diag.Rule) []diag.Diagnostic {
	var upgraded []diag.Diagnostic
	detail := result.Get("detail")
	for _, warning := range e.warnings {
		if warning.Code == result.Get("code").Text() && warning.Pointer.String() == result.Get("pointer").Text() &&
			(detail == nil || detail.Text() == warning.Detail) {
			if hint := cmp.Or(result.Get("hint").Text(), result.Get("msg").Text()); hint != "" {
				warning.Hint = hint
			}
			warning.Severity, warning.Rule = severity, at
			upgraded = append(upgraded, warning)
		}
	}
	return upgraded
}

var ops = []rewrite.Op{rewrite.OpAdd, rewrite.OpReplace, rewrite.OpRemove, rewrite.OpDefault}

// patchOf reads one result of mutate.
func patchOf(result *rewrite.Value, at diag.Rule) (patch rewrite.Patch, err error) {
	if result.Kind() != rewrite.KindObject {
		return patch, fmt.Errorf("a result of mutate must be an object with op, path and value, got %s", result.Kind())
	}
	if err := checkKeys(result, []string{"op", "msg"}, "path", "value"); err != nil {
		return patch, err
	}
	patch = rewrite.Patch{Op: rewrite.Op(result.Get("op").Text()), Value: result.Get("value"), By: at, Note: result.Get("msg").Text()}
	if !slices.Contains(ops, patch.Op) {
		return patch, fmt.Errorf("op is %q, but must be add, replace, remove or default", patch.Op)
	}
	patch.Path, err = pathOf(result.Get("path"))
	return patch, err
}

// checkKeys allows the keys named, and wants a string for each of texts.
func checkKeys(result *rewrite.Value, texts []string, others ...string) error {
	for key, value := range result.Members() {
		switch {
		case slices.Contains(others, key):
		case !slices.Contains(texts, key):
			known := slices.Concat(texts, others)
			return fmt.Errorf("a result has the unknown key %q (known: %s)%s", key, strings.Join(known, ", "), suggest.Question(key, known))
		case value.Kind() != rewrite.KindString:
			return fmt.Errorf("a result's %s must be a string, got %s", key, value.Kind())
		}
	}
	return nil
}

func pathOf(path *rewrite.Value) (diag.Path, error) {
	if path.Kind() == rewrite.KindString {
		return diag.ParsePath(path.Text())
	}
	if path.Kind() != rewrite.KindList {
		return nil, fmt.Errorf("path must be a list or a JSON pointer, got %s", path.Kind())
	}
	steps := make(diag.Path, path.Len())
	for i, step := range path.Items() {
		if step.Kind() != rewrite.KindString && step.Kind() != rewrite.KindNumber {
			return nil, fmt.Errorf("a path's steps must be keys or indexes, got %s", step.Kind())
		}
		steps[i] = step.Text()
	}
	return steps, nil
}
