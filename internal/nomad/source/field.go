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
		if field := t.Field(step); field != nil {
			if tag := hclTagOf(field); !tag.isLabel {
				writeWord(&words, tag.name)
			}
			t, v = field.Type, v.Get(field.Name)
			continue
		}
		switch {
		case job == nil && t.Is(rewrite.ShapeList) && isIndex(step):
			words.WriteString("[" + step + "]")
		case t.Is(rewrite.ShapeList), t == nil && v.Kind() != rewrite.KindObject && isIndex(step):
			writeItem(&words, t.Child(step), v, step)
		default:
			writeWord(&words, quoteIfOdd(step))
		}
		t, v = t.Child(step), v.At(diag.Path{step})
	}
	return strings.TrimPrefix(words.String(), ".")
}

func writeWord(words *strings.Builder, word string) {
	words.WriteByte('.')
	words.WriteString(word)
}

// writeItem tells one item of list from the others.
func writeItem(words *strings.Builder, t *rewrite.Type, list *rewrite.Value, step string) {
	if !isIndex(step) {
		return // "-", the end of the list
	}
	item, key := list.At(diag.Path{step}), nameKey(t)
	isBlock := t.Is(rewrite.ShapeStruct) || item.Kind() == rewrite.KindObject
	needsIndex := !isBlock || step != "0" || list.Len() > 1
	if name := item.Get(key).Text(); key != "" && name != "" {
		writeWord(words, quoteIfOdd(name))
		needsIndex = mayRepeat(list, key, name)
	}
	if needsIndex {
		words.WriteString("[" + step + "]")
	}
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

func isIndex(step string) bool {
	return step != "" && !strings.ContainsFunc(step, func(r rune) bool { return r < '0' || r > '9' })
}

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
