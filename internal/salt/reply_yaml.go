package salt

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// A yamlBody is edited as a syntax tree, which keeps binary values and keys that are not text.
type yamlBody struct {
	text []byte
	root *yaml.Node
}

func (b yamlBody) value() *rewrite.Value { return pyyaml.Value(b.root) }

func (b yamlBody) edited(unwrap map[int]bool, report diag.Report) []byte {
	out := b.text
	if len(unwrap) > 0 {
		for i, item := range yamlMember(b.root, "return").Content {
			for j := 1; unwrap[i] && j < len(item.Content); j += 2 {
				if item.Content[j].Kind == yaml.MappingNode {
					item.Content[j] = yamlMember(item.Content[j], "ret")
				}
			}
		}
		if unwrapped, err := pyyaml.Dump(b.root); err == nil {
			out = unwrapped
		}
	}
	if report.Empty() {
		return out
	}
	lists, _ := json.Marshal(report) // plain data, which cannot fail
	return append(out, asYAML(lists)...)
}

// yamlMember returns a mapping's member, or an empty mapping.
func yamlMember(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{Kind: yaml.MappingNode}
}

// asYAML converts the proxy's own JSON, for which neither step can fail.
func asYAML(document []byte) []byte {
	value, _ := rewrite.ParseReply(document, nil)
	out, _ := pyyaml.Dump(pyyaml.Node(value))
	return out
}
