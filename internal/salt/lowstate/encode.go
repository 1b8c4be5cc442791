package lowstate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// Encode writes commands so that Salt reads exactly their normal form: as JSON,
// or as YAML if they have keys that are not text.
func Encode(commands []Command) (contentType string, body []byte) {
	written := make([]*rewrite.Value, len(commands))
	for i, command := range commands {
		written[i] = command.written()
	}
	list := rewrite.List(written...)
	if holdsBareKey(list) {
		return YAML, pyyaml.AppendFlow(nil, list)
	}
	return JSON, list.AppendJSON(nil)
}

// Edited returns the command with other documents for its calls. It refuses
// documents that Salt would read as something else, or that no one command can express.
func (c Command) Edited(documents []*rewrite.Value) (Command, error) {
	isUnchanged := func(call Call, document *rewrite.Value) bool { return call.Document == document }
	if slices.EqualFunc(c.Calls, documents, isUnchanged) {
		return c, nil
	}
	c.Calls = slices.Clone(c.Calls)
	for i := range c.Calls {
		c.Calls[i].Document = documents[i]
	}
	reread, err := Normalize(c.written())
	if err != nil {
		return c, err
	}
	if len(reread.Calls) != len(c.Calls) {
		return c, errors.New("fun must name one function")
	}
	for i, call := range reread.Calls {
		for _, document := range []*rewrite.Value{call.Document, documents[i]} {
			for key := range document.Members() {
				if got, want := call.Document.Get(key), documents[i].Get(key); !got.Equal(want) {
					return c, fmt.Errorf("%s would not reach Salt as the policies left it", key)
				}
			}
		}
	}
	return c, nil
}

// WithOption returns the command with a top-level key set.
func (c Command) WithOption(name string, value *rewrite.Value) Command {
	c.Calls = slices.Clone(c.Calls)
	for i, call := range c.Calls {
		c.Calls[i].Document = call.Document.With("options", call.Document.Get("options").With(name, value))
	}
	return c
}

func (c Command) written() *rewrite.Value {
	client, first := c.Client(), unquoteKeys(c.Calls[0].Document, c.Calls[0].original)
	var out keywords
	out.merge(first.Get("options"))
	out.merge(c.Credentials)
	for _, key := range []string{"client", "tgt", "tgt_type", "fun"} {
		out.set(key, first.Get(key))
	}
	args, kwargs := first.Get("args"), first.Get("kwargs")
	switch {
	case c.Compound:
		functions, arguments := c.compound()
		out.set("fun", functions)
		out.set("arg", arguments)
	case client.isWheel() && args.IsZero() && fitsTopLevel(client, kwargs):
		out.merge(kwargs) // POST /keys looks for id_ there
	case typesPositionals(client, first.Get("options")):
		out.set("arg", quotedTexts(args))
		out.set("kwarg", kwargs)
	default:
		out.set("arg", args)
		out.set("kwarg", kwargs)
	}
	return rewrite.Object(out.members...)
}

func (c Command) compound() (functions, arguments *rewrite.Value) {
	var names, lists []*rewrite.Value
	for _, call := range c.Calls {
		document := unquoteKeys(call.Document, call.original)
		list := pyyaml.Listed(document.Get("args"))
		if kwargs := document.Get("kwargs"); !kwargs.IsZero() {
			list = append(list, kwargs.With(kwargMark, rewrite.Bool(true)))
		}
		names, lists = append(names, document.Get("fun")), append(lists, rewrite.List(list...))
	}
	return rewrite.List(names...), rewrite.List(lists...)
}

func fitsTopLevel(client Client, kwargs *rewrite.Value) bool {
	for name := range kwargs.Members() {
		if roleOf(client, name) != keyword {
			return false
		}
	}
	return true
}

var word = lazyregexp.New(`^[A-Za-z/][\w./-]*$`)

// quotedTexts quotes the texts among args, which the master would otherwise read as YAML a second time.
func quotedTexts(args *rewrite.Value) *rewrite.Value {
	items := pyyaml.Listed(args)
	for i, item := range items {
		text := item.Text()
		if item.Kind() == rewrite.KindString && (!word().MatchString(text) || !pyyaml.Argument(text).Equal(item)) {
			// Salt leaves the quotes on a text that has a # in it.
			items[i] = rewrite.String(strings.ReplaceAll(strconv.QuoteToASCII(text), "#", `\x23`))
		}
	}
	return rewrite.List(items...)
}
