package errors

import (
	"bytes"
	"encoding/json"
	"strconv"
)

// WithReport adds the report's lists to a JSON object, whose own text stays as it is.
func (v JSONVersion) WithReport(object []byte, report Report) []byte {
	if report.Empty() {
		return object
	}
	const usualDiagnostic = 320
	out := make([]byte, 0, len(object)+(len(report.Errors)+len(report.Notices))*usualDiagnostic)
	out = append(out, bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimSpace(object), []byte("}")))...)
	out = v.appendList(out, `"errors":[`, report.Errors)
	out = v.appendList(out, `"notices":[`, report.Notices)
	return append(out, '}')
}

func (v JSONVersion) appendList(object []byte, opening string, list []Diagnostic) []byte {
	if len(list) == 0 {
		return object
	}
	if len(object) != len("{") {
		object = append(object, ',')
	}
	object = append(object, opening...)
	for i := range list {
		if i > 0 {
			object = append(object, ',')
		}
		if d := &list[i]; d.isSimple() {
			object = d.appendSimple(object)
		} else {
			object = appendMarshalled(object, &v.Diagnostics(list[i : i+1])[0])
		}
	}
	return append(object, ']')
}

// isSimple reports whether d has no more than a notice of a change has. Most replies list many of those.
func (d *Diagnostic) isSimple() bool {
	return d.Kind == "" && d.Hint == "" && d.Source == nil && d.InjectedBy == "" && d.Fixes == nil && !d.Deprecation &&
		d.Command == nil && d.Minion == "" && d.Retcode == nil && d.SLS == "" && d.StateID == "" && d.Variable == ""
}

// appendSimple writes what [encoding/json] would, in a third of the time.
func (d *Diagnostic) appendSimple(out []byte) []byte {
	out = appendText(out, `{"severity":`, string(d.Severity))
	out = appendText(out, `,"origin":`, string(d.Origin))
	out = appendText(out, `,"code":`, d.Code)
	out = appendText(out, `,"detail":`, d.Detail)
	if d.Pointer != nil {
		out = appendText(out, `,"pointer":`, d.Pointer.String())
	}
	if d.Field != "" {
		out = appendText(out, `,"field":`, d.Field)
	}
	if d.Rule != nil {
		out = appendText(out, `,"rule":{"id":`, d.Rule.ID)
		if d.Rule.File != "" {
			out = appendText(out, `,"file":`, d.Rule.File)
		}
		if d.Rule.Line != 0 {
			out = strconv.AppendInt(append(out, `,"line":`...), int64(d.Rule.Line), 10)
		}
		out = append(out, '}')
	}
	return append(out, '}')
}

// appendText writes before as it is, and text as a JSON string.
func appendText(out []byte, before, text string) []byte {
	out = append(out, before...)
	for i := range len(text) {
		if !unescaped[text[i]] {
			return appendMarshalled(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}

// unescaped are the bytes that [encoding/json] always writes as they are.
var unescaped = func() (table [256]bool) {
	for c := ' '; c <= '~'; c++ {
		table[c] = c != '"' && c != '\\' && c != '<' && c != '>' && c != '&'
	}
	return table
}()

func appendMarshalled(out []byte, value any) []byte {
	text, _ := json.Marshal(value) // plain data, which cannot fail
	return append(out, text...)
}
