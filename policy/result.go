package policy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/codes"
	"github.com/admissiond/admissiond/internal/suggest"
	"github.com/admissiond/admissiond/rewrite"
)

// A code goes into logs, so it must be a name and cannot carry a job's text.
var validCode = regexp.MustCompile(`^[\w.-]+$`)

const maxCodeLength = 64

var severities = [verbs]diag.Severity{deny: diag.Error, warn: diag.Warning}

// findingsOf reads one result of deny or warn.
func (e *evaluation) findingsOf(result *rewrite.Value, r *rule) ([]diag.Diagnostic, error) {
	found := diag.Diagnostic{
		Severity: severities[r.verb], Origin: diag.FromPolicy, Code: codes.OfPolicy(r.at.ID), Rule: new(r.at),
	}
	switch {
	case result.Kind() == rewrite.KindString:
		found.Detail = result.Text()
		return []diag.Diagnostic{found}, nil
	case r.policy.dialect == nacp && r.policy.webhook == nil:
		found.Detail = result.String()
		return []diag.Diagnostic{found}, nil
	case result.Kind() != rewrite.KindObject:
		return nil, fmt.Errorf("a result must be a string or an object with msg, got %s", result.Kind())
	}
	if upgraded := e.upgrade(result, r); upgraded != nil {
		return upgraded, e.addFix(upgraded, result.Get("fix"), r)
	}
	if err := e.describe(&found, result); err != nil {
		return nil, err
	}
	findings := []diag.Diagnostic{found}
	return findings, e.addFix(findings, result.Get("fix"), r)
}

// describe fills in a finding from the keys of a result.
func (e *evaluation) describe(found *diag.Diagnostic, result *rewrite.Value) error {
	if err := checkKeys(result, []string{"msg", "hint", "code"}, "path", "pointer", "line", "fix"); err != nil {
		return err
	}
	found.Detail, found.Hint = result.Get("msg").Text(), result.Get("hint").Text()
	if found.Detail == "" {
		return errors.New("a result needs a msg, or the code and pointer of one of input.warnings")
	}
	if code := result.Get("code").Text(); code != "" {
		if len(code) > maxCodeLength || !validCode.MatchString(code) {
			return fmt.Errorf("a result's code may have up to %d letters, digits, dots, dashes and underscores", maxCodeLength)
		}
		found.Code += "." + code
	}
	if given := cmp.Or(result.Get("path"), result.Get("pointer")); !given.IsNull() {
		path, err := pathOf(given)
		if err != nil {
			return err
		}
		found.Pointer = e.validPrefix(path)
	}
	if line := result.Get("line"); line != nil {
		if line.Int() < 1 {
			return errors.New("a result's line must be a whole number from 1")
		}
		found.Focus.Line = int(line.Int())
	}
	return nil
}

// validPrefix cuts a path short at a field that neither the type nor the document has.
// It returns nil if that leaves nothing, or if there is no document.
func (e *evaluation) validPrefix(path diag.Path) diag.Path {
	doc, t := e.draft.Document(), e.set.options.Model.Document.Type
	if doc == nil {
		return nil
	}
	for i, step := range path {
		field := t.Field(step)
		unknown := t.Is(rewrite.ShapeStruct) && (field == nil || field.Name != step)
		if unknown && doc.At(path[:i+1]) == nil {
			if i == 0 {
				return nil
			}
			return path[:i]
		}
		t = t.Child(step)
	}
	return path
}

// A warningKey is how a result names an entry of input.warnings or input.preflight.
type warningKey struct{ code, pointer string }

// upgrade returns the warnings that result names, as the rule's own findings.
func (e *evaluation) upgrade(result *rewrite.Value, r *rule) []diag.Diagnostic {
	var upgraded []diag.Diagnostic
	detail := result.Get("detail")
	for _, warning := range e.upgradable[warningKey{result.Get("code").Text(), result.Get("pointer").Text()}] {
		if detail == nil || detail.Text() == warning.Detail {
			warning.Hint = cmp.Or(result.Get("hint").Text(), result.Get("msg").Text(), warning.Hint)
			warning.Severity, warning.Rule = severities[r.verb], new(r.at)
			upgraded = append(upgraded, warning)
		}
	}
	return upgraded
}

var ops = []rewrite.Op{rewrite.OpAdd, rewrite.OpReplace, rewrite.OpRemove, rewrite.OpDefault}

// patchOf reads one result of mutate.
func patchOf(result *rewrite.Value, at diag.Rule) (patch rewrite.Patch, err error) {
	if result.Kind() != rewrite.KindObject {
		return patch, fmt.Errorf("a patch must be an object with op, path and value, got %s", result.Kind())
	}
	if err := checkKeys(result, []string{"op", "msg"}, "path", "value"); err != nil {
		return patch, err
	}
	patch = rewrite.Patch{
		Op: rewrite.Op(result.Get("op").Text()), Value: result.Get("value"), By: at, Note: result.Get("msg").Text(),
	}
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
			return fmt.Errorf("a result has the unknown key %q (known: %s)%s",
				key, strings.Join(known, ", "), suggest.Question(key, known))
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
