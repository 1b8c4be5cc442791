package preflight

import (
	"slices"
	"strconv"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

var unrendered = newCode("unrendered_value", diag.KindRequired)

// noValue is what Go's templates, and so levant and nomad-pack, write for a variable that is not set.
const noValue = "<no value>"

// checkText visits every value of the job, for the faults that can be anywhere: unknown keys and "<no value>".
func checkText(p *pass) {
	w := walker{pass: p, steps: make([]step, 0, 16), wasFetched: p.job.Value.Get("CreateIndex").Int() > 0}
	w.visit(p.job.Value, p.job.Type)
}

// A walker keeps its place without a cursor, which would cost an allocation for each value.
type walker struct {
	*pass
	steps []step
	// wasFetched marks a job that was read from Nomad, whose replies have more fields than its requests.
	wasFetched bool
}

type step struct {
	key string
	// index is -1 for a member of an object.
	index int
}

func (w *walker) path() diag.Path {
	path := make(diag.Path, len(w.steps))
	for i, s := range w.steps {
		path[i] = s.key
		if s.index >= 0 {
			path[i] = strconv.Itoa(s.index)
		}
	}
	return path
}

func (w *walker) visit(value *rewrite.Value, t *rewrite.Type) {
	if value.Kind() == rewrite.KindString {
		w.checkRendered(value.Text())
		return
	}
	isList, isStruct := value.Kind() == rewrite.KindList, t.Is(rewrite.ShapeStruct)
	for i := range value.Len() {
		member := value.MemberAt(i)
		if member.Value.IsZero() || w.isFull() {
			continue
		}
		at := step{member.Key, -1}
		if isList {
			at.index = i
		}
		w.steps = append(w.steps, at)
		switch field := fieldAt(t, i, member.Key); {
		case field != nil:
			w.visit(member.Value, field.Type)
		case isStruct && !w.wasFetched:
			w.checkUnknownKey(w.path(), t, value)
		case !isStruct:
			w.visit(member.Value, t.Child(member.Key))
		}
		w.steps = w.steps[:len(w.steps)-1]
	}
}

// fieldAt is t.Field(key) for the i-th member. Nomad's clients write all fields in order, which saves the look-up.
func fieldAt(t *rewrite.Type, i int, key string) *rewrite.Field {
	if t != nil && i < len(t.Fields) && t.Fields[i].Name == key {
		return t.Fields[i]
	}
	return t.Field(key)
}

func (w *walker) checkRendered(text string) {
	at := strings.Index(text, noValue)
	if at < 0 {
		return
	}
	// A template's action, or a script, may look for these words on purpose.
	line := text[strings.LastIndexByte(text[:at], '\n')+1 : at]
	inAction := strings.LastIndex(line, "{{") > strings.LastIndex(line, "}}")
	searches := slices.ContainsFunc([]string{"grep ", "sed ", "== ", "!= ", "[ "}, func(word string) bool {
		return strings.Contains(line, word)
	})
	if inAction || searches {
		return
	}
	w.report(unrendered, w.path(), "a templating tool has left %q here, for a variable that was not set", noValue).
		focus(diag.Focus{From: at, To: at + len(noValue)}).
		hint("set the variable where the job file is rendered")
}
