// Package lowstate turns salt-api's commands, in any encoding and spelling,
// into one normal form, and writes that back in a way that has one reading.
package lowstate

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// The media types that [Encode] writes.
const (
	JSON = "application/json"
	YAML = "application/x-yaml"
)

// ErrMediaType is the error for a body that Salt would not read either.
var ErrMediaType = errors.New("the Content-Type must be application/json, application/x-yaml, text/yaml, " +
	"text/plain or application/x-www-form-urlencoded")

// A CommandError says which command of a request is malformed.
type CommandError struct {
	Index int
	Err   error
}

func (e *CommandError) Error() string { return fmt.Sprintf("command %d: %v", e.Index, e.Err) }

// Decode reads a request's commands. The route's own choices, such as the
// client of /minions, are made by force, which may be nil.
func Decode(contentType string, body []byte, force func(*rewrite.Value) *rewrite.Value) ([]Command, error) {
	document, err := decodeBody(contentType, bytes.TrimPrefix(body, []byte("\uFEFF")))
	if err != nil {
		return nil, err
	}
	if document.Kind() < rewrite.KindList {
		return nil, errors.New("the body must hold a command or a list of commands")
	}
	written := pyyaml.Listed(document)
	commands, marks := make([]Command, len(written)), 0
	for i, command := range written {
		marks += marksIn(command.Get("arg"))
		if marks > pyyaml.MaxMarks {
			return nil, pyyaml.ErrTooLarge
		}
		if force != nil && command.Kind() == rewrite.KindObject {
			command = force(command)
		}
		if commands[i], err = Normalize(command); err != nil {
			return nil, &CommandError{i, err}
		}
	}
	return commands, nil
}

// marksIn measures the YAML that typing the arguments may have to parse.
func marksIn(arg *rewrite.Value) int {
	if strings.Contains(strings.TrimSuffix(arg.Text(), "\n"), "\n") {
		return 0 // text of several lines is never typed
	}
	marks := pyyaml.Marks(arg.Text())
	for _, item := range arg.Items() {
		marks += marksIn(item)
	}
	return marks
}

func decodeBody(contentType string, body []byte) (*rewrite.Value, error) {
	switch mediaType, _, _ := strings.Cut(contentType, ";"); strings.TrimSpace(mediaType) {
	case JSON, "text/plain":
		return rewrite.Parse(body, nil)
	case YAML, "text/yaml":
		return pyyaml.Load(string(body))
	case "application/x-www-form-urlencoded":
		return decodeForm(string(body))
	}
	return nil, ErrMediaType
}

// maxFields is far above any real form.
const maxFields = 10_000

// decodeForm differs from url.ParseQuery as Python does: `;` and a stray `%` are text, and blank values vanish.
func decodeForm(form string) (*rewrite.Value, error) {
	if strings.Count(form, "&") >= maxFields {
		return nil, fmt.Errorf("the form has more than %d fields", maxFields)
	}
	var keys []string
	marks := 0
	values := map[string][]*rewrite.Value{}
	for field := range strings.SplitSeq(form, "&") {
		key, text, _ := strings.Cut(field, "=")
		if text == "" {
			continue
		}
		key, text = unescape(key), unescape(text)
		if !utf8.ValidString(key) || !utf8.ValidString(text) {
			return nil, errors.New("the form is not UTF-8")
		}
		value := rewrite.String(text)
		if key == "arg" || key == "kwarg" {
			marks += marksIn(value)
			if marks > pyyaml.MaxMarks {
				return nil, pyyaml.ErrTooLarge
			}
			value = pyyaml.Argument(text)
		}
		if values[key] == nil {
			keys = append(keys, key)
		}
		values[key] = append(values[key], value)
	}
	members := make([]rewrite.Member, len(keys))
	for i, key := range keys {
		members[i] = rewrite.Member{Key: key, Value: values[key][0]}
		if len(values[key]) > 1 || key == "arg" {
			members[i].Value = rewrite.List(values[key]...)
		}
	}
	return rewrite.Object(members...), nil
}

var escapes = lazyregexp.New(`(\+|%[0-9a-fA-F]{2})+`)

func unescape(text string) string {
	return escapes().ReplaceAllStringFunc(text, func(escaped string) string {
		unescaped, _ := url.QueryUnescape(escaped) // the pattern admits no bad escape
		return unescaped
	})
}
