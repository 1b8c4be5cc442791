package cases

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/admissiond/admissiond/internal/suggest"
	"github.com/admissiond/admissiond/policy"
)

// read returns the cases in one file, of every document in it.
func read(root, name string) ([]Case, error) {
	path := filepath.Join(root, name)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var all []Case
	var mistakes []error
	taken := map[string]bool{}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all, errors.Join(mistakes...)
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		byName := document.Content[0]
		if byName.Kind != yaml.MappingNode && byName.ShortTag() != "!!null" {
			return nil, fmt.Errorf("%s: line %d: the file must map each case's name to its job and expect", path, byName.Line)
		}
		for entry := range slices.Chunk(byName.Content, 2) {
			c := Case{result: policy.TestResult{Name: entry[0].Value, File: name, Line: entry[0].Line}, dir: filepath.Dir(path)}
			err := c.spec.decode(entry[1])
			if taken[c.result.Name] {
				err = errors.New("an earlier case has this name")
			}
			if taken[c.result.Name] = true; err != nil {
				mistakes = append(mistakes, fmt.Errorf("%s:%d: case %q: %w", path, c.result.Line, c.result.Name, err))
			}
			all = append(all, c)
		}
	}
}

func (s *spec) decode(node *yaml.Node) error {
	if err := checkKeys(node, reflect.TypeFor[spec]()); err != nil {
		return err
	}
	if err := node.Decode(s); err != nil {
		return err
	}
	switch {
	case s.Job == "":
		return errors.New("job must name a job file")
	case s.Expect == nil:
		return errors.New("expect must list the findings: write `expect: []` if there should be none")
	case slices.ContainsFunc(s.Expect, func(f finding) bool { return len(f.verdicts()) != 1 }):
		return errors.New("each item of expect needs one of error, warning and change, with the name of a policy")
	}
	return s.Identity.Validate()
}

// checkKeys refuses the keys that t has no field for: a misspelt one would weaken a test in silence.
func checkKeys(node *yaml.Node, t reflect.Type) error {
	var mistakes []error
	switch {
	case node.Kind == yaml.AliasNode:
		return checkKeys(node.Alias, t)
	case t.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			mistakes = append(mistakes, checkKeys(item, t.Elem()))
		}
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[yaml.Node]():
		var keys []string
		for field := range t.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			keys = append(keys, key)
		}
		if node.Kind != yaml.MappingNode {
			return fmt.Errorf("line %d must be a mapping, with keys from %s", node.Line, strings.Join(keys, ", "))
		}
		for entry := range slices.Chunk(node.Content, 2) {
			if key := entry[0]; slices.Contains(keys, key.Value) {
				mistakes = append(mistakes, checkKeys(entry[1], t.Field(slices.Index(keys, key.Value)).Type))
			} else if key.ShortTag() != "!!merge" {
				mistakes = append(mistakes, fmt.Errorf("unknown key %q on line %d (known: %s)%s",
					key.Value, key.Line, strings.Join(keys, ", "), suggest.Question(key.Value, keys)))
			}
		}
	}
	return errors.Join(mistakes...)
}
