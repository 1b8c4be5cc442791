package lowstate

import (
	"fmt"
	"strconv"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// YAML allows pillar={80: http}. A policy's input is JSON and has the key "80",
// but a template that asks for pillar[80] must still find it.

// quoteBareKeys turns such keys into text, and notes where they are.
func (c *Call) quoteBareKeys() (err error) {
	if !holdsBareKey(c.Document) {
		return nil
	}
	seen := map[string]bool{}
	c.Document = renameKeys(c.Document, diag.Path{}, func(parent diag.Path, key string) string {
		text, bare := strings.CutPrefix(key, pyyaml.BareKey)
		path := parent.Child(text)
		if bare {
			c.bareKeys = append(c.bareKeys, path)
		}
		if seen[path.String()] {
			err = fmt.Errorf("key %q is given twice", text)
		}
		seen[path.String()] = true
		return text
	})
	return err
}

// withBareKeys returns the document with those keys as they were.
func (c Call) withBareKeys() *rewrite.Value {
	if len(c.bareKeys) == 0 {
		return c.Document
	}
	bare := map[string]bool{}
	for _, path := range c.bareKeys {
		bare[path.String()] = true
	}
	return renameKeys(c.Document, diag.Path{}, func(parent diag.Path, key string) string {
		if bare[parent.Child(key).String()] {
			return pyyaml.BareKey + key
		}
		return key
	})
}

func holdsBareKey(value *rewrite.Value) bool {
	for _, item := range value.Items() {
		if holdsBareKey(item) {
			return true
		}
	}
	for key, member := range value.Members() {
		if strings.HasPrefix(key, pyyaml.BareKey) || holdsBareKey(member) {
			return true
		}
	}
	return false
}

func renameKeys(value *rewrite.Value, path diag.Path, rename func(parent diag.Path, key string) string) *rewrite.Value {
	switch value.Kind() {
	case rewrite.KindList:
		items := pyyaml.Listed(value)
		for i, item := range items {
			items[i] = renameKeys(item, path.Child(strconv.Itoa(i)), rename)
		}
		return rewrite.List(items...)
	case rewrite.KindObject:
		var members []rewrite.Member
		for key, member := range value.Members() {
			below := path.Child(strings.TrimPrefix(key, pyyaml.BareKey))
			members = append(members, rewrite.Member{Key: rename(path, key), Value: renameKeys(member, below, rename)})
		}
		return rewrite.Object(members...)
	default:
		return value
	}
}
