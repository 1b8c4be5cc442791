// Package pyyaml reads and writes YAML as Salt does: version 1.1, in which
// `yes` is true and `1:30` is 90, except that `010` is 10 and dates are text.
package pyyaml

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/admissiond/admissiond/rewrite"
)

// BareKey starts a key that is a number, a boolean or null, which JSON cannot
// express. Its literal follows. No real key starts so, since this is not UTF-8.
const BareKey = "\xff"

// MaxMarks bounds the punctuation in what is parsed for one request, and with it the parser's memory.
const MaxMarks = 1_000_000

// Marks counts the characters of text that can each begin a value.
func Marks(text string) (marks int) {
	for _, mark := range []string{",", ":", "[", "{", "- ", "-\n", "-\r", "?"} {
		marks += strings.Count(text, mark)
	}
	return marks
}

// ErrTooLarge is the error for more than [MaxMarks].
var ErrTooLarge = fmt.Errorf("the YAML has more than %d commas, colons, dashes and brackets", MaxMarks)

// Parse reads the syntax of one document. An empty one has a nil root.
func Parse(data []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil //nolint:nilnil // as documented
	} else if err != nil {
		return nil, err
	}
	switch err := decoder.Decode(new(yaml.Node)); {
	case err == nil:
		return nil, errors.New("yaml: more than one document")
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return document.Content[0], nil
}

// Load reads a caller's document, and refuses what JSON could not carry to a policy.
func Load(text string) (*rewrite.Value, error) {
	const roomForAliases = 4 << 20
	return load(text, len(text)+roomForAliases)
}

// load refuses a document that its aliases would expand to more than size.
func load(text string, size int) (*rewrite.Value, error) {
	if Marks(text) > MaxMarks {
		return nil, ErrTooLarge
	}
	root, err := Parse([]byte(text))
	if err != nil || root == nil {
		return rewrite.Null(), err
	}
	l := loader{valuesLeft: rewrite.MaxValues, bytesLeft: size}
	return l.value(root, 0)
}

// Value reads a part of one of Salt's own replies. What JSON cannot express becomes text.
func Value(node *yaml.Node) *rewrite.Value {
	const plenty = 1 << 30
	l := loader{valuesLeft: plenty, bytesLeft: plenty, lenient: true}
	value, _ := l.value(node, 0)
	return value
}

type loader struct {
	valuesLeft, bytesLeft int
	lenient               bool
}

func (l *loader) value(node *yaml.Node, depth int) (*rewrite.Value, error) {
	value, err := l.strictValue(node, depth)
	if err != nil && l.lenient {
		return rewrite.String(node.Value), nil
	}
	return value, err
}

func (l *loader) strictValue(node *yaml.Node, depth int) (*rewrite.Value, error) {
	l.valuesLeft--
	l.bytesLeft -= max(1, len(node.Value))
	switch {
	case l.valuesLeft < 0 || l.bytesLeft < 0:
		return nil, fault(node, "the document is too large once its aliases are expanded")
	case depth > rewrite.MaxDepth:
		return nil, fault(node, fmt.Sprintf("the document nests more than %d levels deep", rewrite.MaxDepth))
	case node.Kind == yaml.AliasNode:
		return l.value(node.Alias, depth+1)
	case node.Kind == yaml.ScalarNode:
		return scalar(node)
	case node.Tag != "!!map" && node.Tag != "!!seq":
		return nil, fault(node, "this tag is not supported")
	case node.Kind == yaml.MappingNode:
		return l.mapping(node, depth)
	}
	items := make([]*rewrite.Value, len(node.Content))
	for i, child := range node.Content {
		var err error
		if items[i], err = l.value(child, depth+1); err != nil {
			return nil, err
		}
	}
	return rewrite.List(items...), nil
}

func (l *loader) mapping(node *yaml.Node, depth int) (*rewrite.Value, error) {
	var own []rewrite.Member
	var merged []*rewrite.Value
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		value, err := l.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if node.Content[i].Tag == "!!merge" {
			merged = append(merged, Listed(value)...)
			continue
		}
		key, err := l.key(node.Content[i], depth)
		switch {
		case err != nil:
			return nil, err
		case !seen[key]:
			seen[key] = true
			own = append(own, rewrite.Member{Key: key, Value: value})
		case !l.lenient:
			return nil, fault(node.Content[i], fmt.Sprintf("key %q is given twice", strings.TrimPrefix(key, BareKey)))
		}
	}
	var inherited []rewrite.Member
	for _, source := range merged {
		if source.Kind() != rewrite.KindObject {
			return nil, fault(node, "only mappings can be merged")
		}
		for key, value := range source.Members() {
			if !seen[key] {
				seen[key] = true
				inherited = append(inherited, rewrite.Member{Key: key, Value: value})
			}
		}
	}
	return rewrite.Object(append(inherited, own...)...), nil
}

func (l *loader) key(node *yaml.Node, depth int) (string, error) {
	key, err := l.value(node, depth+1)
	switch {
	case err != nil:
		return "", err
	case key.Kind() == rewrite.KindString:
		return key.Text(), nil
	case l.lenient:
		return key.String(), nil
	case key.Kind() >= rewrite.KindList:
		return "", fault(node, "a key cannot be a list or a mapping")
	}
	return BareKey + key.String(), nil
}

func scalar(node *yaml.Node) (*rewrite.Value, error) {
	if node.Style == 0 {
		if value := plain(node.Value); value != nil {
			return value, nil
		}
		return nil, fault(node, "the number is out of range")
	}
	if node.Style&yaml.TaggedStyle == 0 {
		return rewrite.String(node.Value), nil
	}
	switch value := plain(node.Value); {
	case node.Tag == "!!str", node.Tag == "!!timestamp", node.Tag == "!!python/unicode":
		return rewrite.String(node.Value), nil
	case node.Tag == "!!binary":
		text, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), ""))
		if err != nil || !utf8.Valid(text) {
			return nil, fault(node, "a binary value must be UTF-8 text in base64")
		}
		return rewrite.String(string(text)), nil
	case node.Tag == "!!null":
		return rewrite.Null(), nil
	case node.Tag == "!!bool" && value.Kind() == rewrite.KindBool,
		(node.Tag == "!!int" || node.Tag == "!!float") && value.Kind() == rewrite.KindNumber:
		return value, nil
	}
	return nil, fault(node, "this tag is not supported")
}

func fault(node *yaml.Node, reason string) error {
	return fmt.Errorf("yaml: line %d: %s", node.Line, reason)
}

// Listed returns a list's items, nothing for an absent value, and any other value as the only item.
func Listed(value *rewrite.Value) []*rewrite.Value {
	if value != nil && value.Kind() != rewrite.KindList {
		return []*rewrite.Value{value}
	}
	items := make([]*rewrite.Value, 0, value.Len())
	for _, item := range value.Items() {
		items = append(items, item)
	}
	return items
}
