package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/internal/suggest"
	"github.com/admissiond/admissiond/rewrite"
)

// checkReferences finds the misspelt names that OPA's type checker lets through:
// fields read inside `every`, below a map or by object.get, and names under data.
func (s *Set) checkReferences(rules []*ast.Rule) error {
	inputs := s.options.Model.inputs(native)
	var mistakes []error
	for _, r := range rules {
		note := func(err error) {
			if err != nil {
				mistakes = append(mistakes, mistakeAt(r.Location, "%v", err))
			}
		}
		read := ownDemand(r)
		for _, key := range read.keys {
			if t, known := inputs[key.name]; !known {
				note(checkInputName(key.name, inputs))
			} else if !read.whole && read.each == nil {
				note(key.checkFields(t, "input."+key.name))
			}
		}
		ast.WalkRefs(r, func(ref ast.Ref) bool {
			note(s.checkDataName(ref))
			return false
		})
	}
	return errors.Join(mistakes...)
}

// checkInputName only refuses a near miss, since a library may ask object.get for another dialect's input.
func checkInputName(name string, inputs map[string]*rewrite.Type) error {
	if question := suggest.Question(name, slices.Sorted(maps.Keys(inputs))); question != "" {
		return fmt.Errorf("input: there is no field %q%s", name, question)
	}
	return nil
}

// checkFields looks for a key that t lacks. It stops where a demand may be wider than the rule.
func (d *demand) checkFields(t *rewrite.Type, place string) error {
	if d == nil || d.whole || t == nil || (t.Is(rewrite.ShapeStruct) && d.each != nil) {
		return nil
	}
	for _, read := range d.keys {
		key := read.name
		if field := t.Field(key); t.Is(rewrite.ShapeStruct) && (field == nil || field.Name != key) {
			return fmt.Errorf("%s: there is no field %q%s", place, key, suggest.Question(key, t.FieldNames()))
		}
		if err := read.checkFields(t.Child(key), place+"."+key); err != nil {
			return err
		}
	}
	return d.each.checkFields(t.Elem, place+"[_]")
}

// checkDataName refuses a reference that misses a package, a rule or a policy's settings.
// Absent data is no mistake, since it may be optional.
func (s *Set) checkDataName(ref ast.Ref) error {
	if !ref.HasPrefix(ast.DefaultRootRef) {
		return nil
	}
	known := ref.ConstantPrefix()
	var steps []string
	for _, step := range known[1:] {
		if key, ok := step.Value.(ast.String); ok {
			steps = append(steps, string(key))
		} else {
			break
		}
	}
	if len(steps) > 2 && steps[0] == settingsKey && steps[1] == "policies" {
		return s.checkPolicyName(steps[2])
	}

	rules, data := s.compiler.RuleTree.Child(ast.DefaultRootDocument.Value), s.data
	for i, step := range steps {
		if len(rules.Values) > 0 {
			return nil // the rest is inside a rule's value
		}
		value, isData := data[step]
		data, _ = value.(map[string]any)
		if next := rules.Child(ast.String(step)); next != nil {
			rules = next
			continue
		}
		var names []string
		for name := range rules.Children {
			if name, ok := name.(ast.String); ok {
				names = append(names, string(name))
			}
		}
		slices.Sort(names)
		if meant := suggest.Closest(step, names); meant != "" && !isData && (i > 0 || step != settingsKey) {
			return fmt.Errorf("%v is neither a rule nor data; did you mean %q?", known[:i+2], meant)
		}
		break
	}
	return nil
}

func (s *Set) checkPolicyName(id string) error {
	if _, found := slices.BinarySearchFunc(s.policies, id, compareID); found {
		return nil
	}
	for _, p := range s.policies {
		if strings.HasPrefix(p.id, id+".") {
			return fmt.Errorf("there is no policy %q: write data.admissiond.policies[%q]", id, p.id)
		}
	}
	if question := suggest.Question(id, slices.Sorted(maps.Keys(s.Modes()))); question != "" {
		return fmt.Errorf("there is no policy %q%s", id, question)
	}
	return nil
}
