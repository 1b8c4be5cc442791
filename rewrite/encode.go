package rewrite

import "github.com/go-json-experiment/json/jsontext"

// AppendJSON appends v as compact JSON. An absent value is written as null.
func (v *Value) AppendJSON(out []byte) []byte {
	if out == nil {
		size := v.unescapedSize()
		out = make([]byte, 0, size+size/16) // with room for the usual escapes
	}
	return v.appendJSON(out)
}

// unescapedSize returns about the length of v as JSON, if no string needs an escape.
func (v *Value) unescapedSize() int {
	size := max(len(v.Text())+len(`""`), len("null"))
	for i := range v.Len() {
		size += len(v.members[i].Key) + len(`"":,`) + v.members[i].Value.unescapedSize()
	}
	return size
}

func (v *Value) appendJSON(out []byte) []byte {
	switch v.Kind() {
	case KindNull:
		return append(out, "null"...)
	case KindString:
		return appendQuoted(out, v.text)
	case KindList:
		return append(v.appendMembers(append(out, '[')), ']')
	case KindObject:
		return append(v.appendMembers(append(out, '{')), '}')
	default:
		return append(out, v.text...)
	}
}

func (v *Value) appendMembers(out []byte) []byte {
	for i, m := range v.members {
		if i > 0 {
			out = append(out, ',')
		}
		if v.hasPlainKeys {
			out = append(append(append(out, '"'), m.Key...), `":`...)
		} else if v.kind == KindObject {
			out = append(appendQuoted(out, m.Key), ':')
		}
		out = m.Value.appendJSON(out)
	}
	return out
}

func appendQuoted(out []byte, s string) []byte {
	// The only error is invalid UTF-8, which is written as U+FFFD all the same.
	out, _ = jsontext.AppendQuote(out, s)
	return out
}

// isPlain reports whether s is ASCII that needs no escapes.
func isPlain(s string) bool {
	for i := range len(s) {
		if !plainBytes[s[i]] {
			return false
		}
	}
	return true
}

// MarshalJSON implements [encoding/json.Marshaler].
func (v *Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// String returns v as compact JSON.
func (v *Value) String() string { return string(v.AppendJSON(nil)) }

// UnmarshalJSON implements [encoding/json.Unmarshaler], for a value that nothing refers to yet.
func (v *Value) UnmarshalJSON(data []byte) error {
	parsed, err := ParseReply(data, nil)
	if err == nil {
		*v = *parsed
	}
	return err
}
