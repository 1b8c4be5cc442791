package pyyaml

import (
	"bytes"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/rewrite"
)

// AppendFlow appends value on one line, in a form that has one reading: every string is quoted.
func AppendFlow(out []byte, value *rewrite.Value) []byte {
	switch value.Kind() {
	case rewrite.KindString:
		return strconv.AppendQuoteToASCII(out, value.Text()) // Go's escapes are all YAML's too
	case rewrite.KindNumber:
		return append(out, number(value.Text())...)
	case rewrite.KindList:
		out = append(out, '[')
		for _, item := range value.Items() {
			out = append(AppendFlow(out, item), ',')
		}
		return append(out, ']')
	case rewrite.KindObject:
		out = append(out, '{')
		for key, member := range value.Members() {
			out = append(out, "? "...) // other keys end at 1,024 characters
			if literal, bare := strings.CutPrefix(key, BareKey); bare {
				out = append(out, number(literal)...)
			} else {
				out = strconv.AppendQuoteToASCII(out, key)
			}
			out = append(AppendFlow(append(out, " : "...), member), ',')
		}
		return append(out, '}')
	default:
		return value.AppendJSON(out)
	}
}

var scientific = lazyregexp.New(`^(-?\d+)(?:\.(\d+))?[eE](?:\+|(-))?(\d+)$`)

// number respells the likes of 1e3, which is text in YAML 1.1. Other literals stay.
func number(literal string) string {
	parts := scientific().FindStringSubmatch(literal)
	if parts == nil {
		return literal
	}
	if parts[3] == "" {
		parts[3] = "+"
	}
	return parts[1] + "." + parts[2] + "0e" + parts[3] + parts[4]
}

// Node returns value for [Dump], in block style.
func Node(value *rewrite.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value.Kind() {
	case rewrite.KindString:
		node.Tag, node.Value = "!!str", value.Text()
		if plain(node.Value).Kind() != rewrite.KindString || node.Value == "=" || node.Value == "<<" {
			node.Style = yaml.DoubleQuotedStyle
		}
	case rewrite.KindList:
		node.Kind = yaml.SequenceNode
		for _, item := range value.Items() {
			node.Content = append(node.Content, Node(item))
		}
	case rewrite.KindObject:
		node.Kind = yaml.MappingNode
		for key, member := range value.Members() {
			node.Content = append(node.Content, Node(rewrite.String(key)), Node(member))
		}
	default:
		node.Value = number(value.String())
	}
	return node
}

// Dump writes a document with Salt's indentation.
func Dump(root *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}
