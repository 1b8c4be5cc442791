package source

import (
	"strconv"
	"strings"
	"unicode"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

// Field names a place in job as its author would: "group.api.task.web.resources.cpu".
//
// A block goes by its label or name, which is quoted if it is odd. One that has
// none, or shares it, gets its index in the job's list, counted from 0, unless
// it is alone there: "constraint[1].value", "group.api[2]". If job is nil, every
// block gets its index.
func Field(job *rewrite.Value, path diag.Path) string {
	var words strings.Builder
	words.Grow(len("group.frontend.task.server.resources.memory_max"))
	t, v := jobspec.Job, job
	for _, step := range path {
		field := t.Field(step)
		switch {
		case field != nil:
			step = field.Name
			if !isLabel(field) {
				words.WriteString("." + hclName(field))
			}
		case job == nil && t.Is(rewrite.ShapeList) && isIndex(step):
			words.WriteString("[" + step + "]")
		case t.Is(rewrite.ShapeList), t == nil && v.Kind() != rewrite.KindObject && isIndex(step):
			words.WriteString(itemWords(t.Child(step), v, step))
		default:
			words.WriteString("." + quoteIfOdd(step))
		}
		t, v = t.Child(step), v.At(diag.Path{step})
	}
	return strings.TrimPrefix(words.String(), ".")
}

// itemWords tells one item of list from the others.
func itemWords(t *rewrite.Type, list *rewrite.Value, step string) string {
	if !isIndex(step) {
		return "" // "-", the end of the list
	}
	item, index := list.At(diag.Path{step}), "["+step+"]"
	key := nameKey(t)
	if name := item.Get(key).Text(); key != "" && name != "" {
		if mayRepeat(list, key, name) {
			return "." + quoteIfOdd(name) + index
		}
		return "." + quoteIfOdd(name)
	}
	isBlock := t.Is(rewrite.ShapeStruct) || item.Kind() == rewrite.KindObject
	if isBlock && step == "0" && list.Len() <= 1 {
		return ""
	}
	return index
}

// mayRepeat reports whether several items could have the name. It does not
// search a very long list, since each item may have a diagnostic that asks.
func mayRepeat(list *rewrite.Value, key, name string) bool {
	const worthSearching = 500
	if list.Len() > worthSearching {
		return true
	}
	found := 0
	for _, item := range list.Items() {
		if item.Get(key).Text() == name {
			found++
		}
	}
	return found > 1
}

func isIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }

func quoteIfOdd(name string) string {
	const longest = 200
	if len(name) > longest {
		name = name[:runeStart(name, longest)] + "…"
	}
	odd := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || strings.ContainsFunc(name, odd) {
		return strconv.Quote(name)
	}
	return name
}
