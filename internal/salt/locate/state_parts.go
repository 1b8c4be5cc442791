package locate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/explain"
)

// part returns the line of a state that the clue is about, or nil,
// and how well that fits where placeholders leave a choice.
func (s *search) part(state, declaration *node) (at *node, score int) {
	switch s.Clue.Part {
	case explain.ID, explain.Template:
		return state, 0
	case explain.Function:
		return functionLine(state, declaration, s.Clue.Function), 0
	case explain.NotAList:
		return notAList(state), 0
	case explain.Argument:
		return argument(cmp.Or(declaration, state), s.Clue.Key), 0
	case explain.ArgumentOrID:
		return cmp.Or(argument(cmp.Or(declaration, state), s.Clue.Key), state), 0
	case explain.ExtraFunction:
		return extraFunction(state, s.Clue.Key), 0
	case explain.ExtraDeclaration:
		return extraDeclaration(state), 0
	case explain.Requisite:
		return s.requisite(state, func(kind string) bool { return strings.HasPrefix(kind, s.Clue.Key) })
	case explain.RequisiteModule:
		return first(slices.Collect(state.below()), func(n *node) bool { return n.item && n.key == s.Clue.Key }), 0
	case explain.NestedRequisite:
		at = nestedRequisite(state)
		if at == nil && s.StateID != "" {
			at = state
		}
		return at, 0
	case explain.Extension:
		return s.requisite(state, func(kind string) bool { return strings.HasSuffix(kind, "_in") })
	default:
		return nil, 0
	}
}

// declarationOf returns the node whose arguments are function's, in any of Salt's three spellings, or nil.
func declarationOf(state *node, function string) *node {
	module, name, _ := strings.Cut(function, ".")
	if function == "" {
		return nil
	}
	if fit(state.value, function) > 0 {
		return state
	}
	for _, n := range state.children {
		if fit(n.key, function) > 0 || n.key == module &&
			slices.ContainsFunc(n.elements(), func(e element) bool { return fit(e.value, name) > 0 }) {
			return n
		}
	}
	return nil
}

func functionLine(state, declaration *node, function string) *node {
	if function == "" { // Salt found no function at all
		return first(state.children, func(n *node) bool { return !strings.Contains(n.key, ".") })
	}
	// With `pkg:` and `- instaled` on two lines, the module is at fault unless it is a usual one.
	module, name, _ := strings.Cut(function, ".")
	isUsual := slices.Contains([]string{"cmd", "file", "group", "pkg", "service", "test", "user"}, module)
	if declaration != nil && declaration.key == module && isUsual {
		return cmp.Or(first(declaration.children, func(n *node) bool {
			return !n.hasColon && n.key == name
		}), declaration)
	}
	return declaration
}

func notAList(state *node) *node {
	for _, declaration := range state.children {
		if declaration.value != "" && !strings.HasPrefix(declaration.value, "[") &&
			!strings.Contains(declaration.value, placeholder) {
			return declaration
		}
		if len(declaration.children) > 0 && !declaration.children[0].item {
			return declaration.children[0]
		}
	}
	return first(state.children, func(n *node) bool { return strings.Contains(n.value, placeholder) })
}

// argument returns the shallowest line under n with the key word, if there is just one.
func argument(n *node, word string) *node {
	for level := n.children; len(level) > 0; {
		var found, next []*node
		for _, child := range level {
			if child.key == word {
				found = append(found, child)
			}
			next = append(next, child.children...)
		}
		if len(found) == 1 {
			return found[0]
		} else if len(found) > 1 {
			return nil
		}
		level = next
	}
	return nil
}

// extraFunction returns an argument without a colon, which Salt takes for a function's name.
func extraFunction(state *node, word string) *node {
	for _, declaration := range state.children {
		if !declaration.hasColon &&
			strings.HasPrefix(word, declaration.key[strings.Index(declaration.key, ".")+1:]+" ") {
			return declaration // without its colon, it runs on into the next line
		}
		named := strings.Contains(declaration.key, ".")
		for _, n := range declaration.children {
			if n.hasColon {
				continue
			}
			if word == "" && named || word != "" && fit(n.key, word) > 0 {
				return n
			}
			named = true
		}
	}
	return nil
}

func extraDeclaration(state *node) *node {
	seen := map[string]bool{}
	return first(state.children, func(n *node) bool {
		module, _, _ := strings.Cut(n.key, ".")
		defer func() { seen[module] = true }()
		return seen[module]
	})
}

// requisite returns the item that best fits the clue, among the requisites of the wanted kinds.
func (s *search) requisite(state *node, wanted func(kind string) bool) (at *node, score int) {
	for list := range state.below() {
		if !list.item || !wanted(list.key) {
			continue
		}
		for _, item := range list.elements() {
			switch itemScore := fit(item.value, s.Clue.Target); {
			case s.Clue.Module != "" && fit(cmp.Or(item.key, "id"), s.Clue.Module) == 0:
			case itemScore > score:
				at, score = item.node, itemScore
			case itemScore == score && score < exact:
				at = nil
			}
		}
	}
	return at, score
}

var requisiteKind = lazyregexp.New(`^(require|watch|prereq|onchanges|onfail|listen|use)(_in|_any|_all)?$`)

// nestedRequisite returns the first line at which a requisite holds more than `module: ID`, or nil.
func nestedRequisite(state *node) *node {
	for list := range state.below() {
		if !list.item || !requisiteKind().MatchString(list.key) {
			continue
		}
		for _, item := range list.children {
			switch {
			case len(item.children) > 0 && item.value != "":
				return item.children[0] // a second requisite, without its dash
			case len(item.children) > 0 && item.children[0].item, strings.HasPrefix(item.value, "["):
				return item
			}
		}
	}
	return nil
}

// mayBeNamed is false if the state's name is surely another.
func mayBeNamed(state *node, name string) bool {
	for n := range state.below() {
		// file states report their name in a normal form, so a trailing slash is no difference.
		if n.key == "names" ||
			n.key == "name" && fit(strings.TrimRight(n.value, "/"), strings.TrimRight(name, "/")) > 0 {
			return true
		}
	}
	return fit(state.key, name) > 0
}

func first(nodes []*node, fits func(*node) bool) *node {
	if i := slices.IndexFunc(nodes, fits); i >= 0 {
		return nodes[i]
	}
	return nil
}
