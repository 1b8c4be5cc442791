package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/open-policy-agent/opa/v1/util"
	"go.yaml.in/yaml/v3"

	"github.com/admissiond/admissiond/internal/suggest"
)

const settingsKey = "admissiond"

// addData mounts a data file at its folder's path, as OPA does.
func (s *sources) addData(name string, content []byte) error {
	root, document, err := parseData(content)
	if err != nil {
		return fmt.Errorf("%s: %s", name, quotedValue.ReplaceAllString(err.Error(), ""))
	}
	if root == nil {
		return nil
	}
	folder := path.Dir(name)
	if err := s.readSettings(name, folder == ".", root); err != nil {
		return err
	}
	for ; folder != "."; folder = path.Dir(folder) {
		document = map[string]any{path.Base(folder): document}
	}
	if !mergeData(s.data, document) {
		return fmt.Errorf("%s: the data must be a mapping, and share no value with another data file", name)
	}
	return nil
}

// quotedValue finds the values in YAML's errors. Those go to the log, and data may hold secrets.
var quotedValue = regexp.MustCompile(" `.*`| '[^']{2,}'")

// parseData returns a file's nodes, which have lines, and its data as OPA reads it.
func parseData(content []byte) (root *yaml.Node, document any, err error) {
	if root, err = parseYAML(content); root == nil {
		return nil, nil, err
	}
	if err := root.Decode(new(any)); err != nil { // OPA would take the last of two equal keys
		return nil, nil, err
	}
	err = util.Unmarshal(content, &document)
	return root, document, err
}

// parseYAML returns nil for a file with nothing but comments.
func parseYAML(content []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var first *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return first, nil
		case err != nil:
			return nil, err
		case isNull(document.Content[0]):
		case first != nil:
			return nil, fmt.Errorf("line %d: a second document would be ignored", document.Line)
		default:
			first = document.Content[0]
		}
	}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// readSettings finds the settings in a data file, and those that would be overlooked there.
func (s *sources) readSettings(name string, atRoot bool, root *yaml.Node) error {
	if strings.HasPrefix(name, settingsKey+"/") {
		return fmt.Errorf("%s: settings belong in the data.yaml at the root of the policy folder", name)
	}
	reader := settingsReader{file: name}
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		switch key := root.Content[i]; {
		case key.Value == settingsKey && atRoot:
			s.settings = reader.settings(root.Content[i+1])
		case key.Value == settingsKey:
			reader.mistake(key, "settings belong in the data.yaml at the root of the policy folder")
		case atRoot && suggest.Closest(key.Value, []string{settingsKey}) != "":
			reader.mistake(key, "unknown key %q; did you mean %q?", key.Value, settingsKey)
		case atRoot && looksLikeSettings(key.Value, root.Content[i+1]):
			reader.mistake(key, "%s must be indented under %s", key.Value, settingsKey)
		}
	}
	return errors.Join(reader.mistakes...)
}

// looksLikeSettings tells a slip of indentation from data that happens to have the same key.
func looksLikeSettings(key string, value *yaml.Node) bool {
	telltale := map[string]string{"policies": "mode", "exemptions": "until"}[key]
	for _, entry := range value.Content {
		for i := 0; telltale != "" && entry.Kind == yaml.MappingNode && i < len(entry.Content); i += 2 {
			if entry.Content[i].Value == telltale {
				return true
			}
		}
	}
	return false
}

func mergeData(into map[string]any, document any) bool {
	members, ok := document.(map[string]any)
	for key, value := range members {
		if existing, taken := into[key]; !taken {
			into[key] = value
		} else if mapping, isMapping := existing.(map[string]any); !isMapping || !mergeData(mapping, value) {
			return false
		}
	}
	return ok
}
