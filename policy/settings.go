package policy

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/admissiond/admissiond/internal/suggest"
)

type mode string

const (
	enforce  mode = "enforce"
	warnOnly mode = "warn"
	audit    mode = "audit"
	disabled mode = "disabled"
)

var modes = []string{string(enforce), string(warnOnly), string(audit), string(disabled)}

// settings are the admissiond key of data.yaml: each changes one policy.
type settings []setting

type setting struct {
	policy string
	place  string // file and line
	apply  func(*policy)
}

func (all settings) applyTo(policies []*policy) error {
	ids := make([]string, len(policies))
	for i, p := range policies {
		ids[i] = p.id
	}
	var mistakes []error
	for _, s := range all {
		if i := slices.Index(ids, s.policy); i >= 0 {
			s.apply(policies[i])
		} else {
			mistakes = append(mistakes, fmt.Errorf("%s: there is no policy %q%s", s.place, s.policy, suggest.Question(s.policy, ids)))
		}
	}
	return errors.Join(mistakes...)
}

// A settingsReader walks the YAML itself, so that each mistake has its line.
type settingsReader struct {
	file     string
	mistakes []error
}

func (r *settingsReader) place(node *yaml.Node) string {
	return fmt.Sprintf("%s:%d", r.file, node.Line)
}

func (r *settingsReader) mistake(at *yaml.Node, format string, args ...any) {
	r.mistakes = append(r.mistakes, fmt.Errorf("%s: %s", r.place(at), fmt.Sprintf(format, args...)))
}

func (r *settingsReader) settings(node *yaml.Node) settings {
	var all settings
	for key, value := range r.mapping(node, settingsKey, "policies", "exemptions") {
		switch {
		case key == "policies":
			for id, entry := range r.mapping(value, key) {
				chosen := r.mode(entry, id)
				all = append(all, setting{id, r.place(keyOf(value, id)), func(p *policy) { p.mode = chosen }})
			}
		case value.Kind != yaml.SequenceNode && !isNull(value):
			r.mistake(value, "exemptions must be a list")
		default:
			for _, entry := range value.Content {
				all = append(all, r.exemption(entry)...)
			}
		}
	}
	return all
}

func (r *settingsReader) mode(entry *yaml.Node, id string) mode {
	chosen := enforce
	for key, value := range r.mapping(entry, id, "mode", "params") {
		if key == "params" {
			r.mapping(value, key)
		} else if chosen = mode(value.Value); !slices.Contains(modes, value.Value) {
			r.mistake(value, "mode %q is none of %s", value.Value, strings.Join(modes, ", "))
		}
	}
	return chosen
}

func (r *settingsReader) exemption(entry *yaml.Node) settings {
	given := map[string]string{}
	for key, value := range r.mapping(entry, "an exemption", "policy", "namespace", "job", "until", "reason") {
		if given[key] = strings.TrimSpace(value.Value); given[key] == "" || isNull(value) {
			r.mistake(value, "%s must be one piece of text", key)
			return nil
		}
	}
	for _, required := range []string{"policy", "namespace", "until", "reason"} {
		if given[required] == "" {
			r.mistake(entry, "an exemption needs %q", required)
			return nil
		}
	}
	// `opa build` rewrites YAML's dates as times.
	lastDay, err := time.Parse(time.DateOnly, strings.TrimSuffix(given["until"], "T00:00:00Z"))
	if err != nil {
		r.mistake(keyOf(entry, "until"), "until is %q, but must be a date such as 2027-03-01", given["until"])
		return nil
	}
	granted := newExemption(given["namespace"], given["job"], given["reason"], lastDay)
	return settings{{given["policy"], r.place(entry), func(p *policy) { p.exemptions = append(p.exemptions, granted) }}}
}

// mapping checks node at once, and yields its entries in the file's order.
// If any keys are given, it allows no others.
func (r *settingsReader) mapping(node *yaml.Node, what string, keys ...string) iter.Seq2[string, *yaml.Node] {
	var entries map[string]yaml.Node // decoding resolves anchors and merges
	if err := node.Decode(&entries); err != nil {
		reason := what + " must be a mapping"
		if node.Kind == yaml.MappingNode {
			reason = err.Error()
		}
		r.mistake(node, "%s", reason)
	}
	var names []string
	for name := range entries {
		names = append(names, name)
	}
	slices.SortFunc(names, func(a, b string) int { return entries[a].Line - entries[b].Line })
	names = slices.DeleteFunc(names, func(name string) bool {
		unknown := len(keys) > 0 && !slices.Contains(keys, name)
		if unknown {
			r.mistake(keyOf(node, name), "unknown key %q (%s has %s)%s", name, what, strings.Join(keys, ", "), suggest.Question(name, keys))
		}
		return unknown
	})
	return func(yield func(string, *yaml.Node) bool) {
		for _, name := range names {
			value := new(entries[name])
			if value.Alias != nil {
				value = value.Alias
			}
			if !yield(name, value) {
				return
			}
		}
	}
}

// keyOf returns the node of a mapping's key, or the mapping if the key was merged in.
func keyOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i]
		}
	}
	return mapping
}
