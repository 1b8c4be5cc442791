package salt

import (
	"encoding/json"
	"slices"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/proxy"
	"github.com/admissiond/admissiond/rewrite"
)

// A jsonBody is an object as Python writes it, which may hold NaN, half a surrogate pair or
// a key twice. It is cut up without parsing, so whatever a minion returned comes back byte for byte.
type jsonBody []byte

// A jsonPart is a member of an object or an item of a list.
type jsonPart struct {
	key      string // quoted
	from, to int
}

// parts returns what the object or list at whole holds, and nothing for other values.
func (b jsonBody) parts(whole jsonPart) (parts []jsonPart) {
	if whole.from >= whole.to || b[whole.from] != '{' && b[whole.from] != '[' {
		return nil
	}
	depth, part := 0, jsonPart{from: whole.from + 1}
	for i := part.from; i < whole.to; i++ {
		switch c := b[i]; {
		case c == '"':
			for i++; i < whole.to && b[i] != '"'; i++ {
				if b[i] == '\\' {
					i++
				}
			}
		case c <= ' ' && i == part.from:
			part.from++
		case c == '{' || c == '[':
			depth++
		case depth > 0:
			if c == '}' || c == ']' {
				depth--
			}
		case c == ':':
			part = jsonPart{key: string(b[part.from:i]), from: i + 1}
		case c == ',' || c == '}' || c == ']':
			if part.to = i; part.to > part.from {
				parts = append(parts, part)
			}
			part = jsonPart{from: i + 1}
		}
	}
	return parts
}

func (b jsonBody) member(object jsonPart, quotedKey string) (jsonPart, bool) {
	parts := b.parts(object)
	if i := slices.IndexFunc(parts, func(p jsonPart) bool { return p.key == quotedKey }); i >= 0 {
		return parts[i], true
	}
	return jsonPart{}, false
}

func (b jsonBody) value() *rewrite.Value {
	const deepestResult = 10 // a state's comment, in a step of an orchestration
	return b.valueOf(jsonPart{to: len(b)}, deepestResult)
}

// valueOf parses a part. What is not JSON becomes null, so that it hides nothing around it.
func (b jsonBody) valueOf(whole jsonPart, depthLeft int) *rewrite.Value {
	if value, err := rewrite.ParseReply(b[whole.from:whole.to], nil); err == nil {
		return value
	}
	parts := b.parts(whole)
	if depthLeft == 0 || len(parts) == 0 {
		return rewrite.Null()
	}
	items, members := make([]*rewrite.Value, len(parts)), make([]rewrite.Member, len(parts))
	for i, part := range parts {
		items[i] = b.valueOf(part, depthLeft-1)
		members[i].Value = items[i]
		_ = json.Unmarshal([]byte(part.key), &members[i].Key) // an item has none
	}
	if b[whole.from] == '[' {
		return rewrite.List(items...)
	}
	return rewrite.Object(members...)
}

func (b jsonBody) edited(unwrap map[int]bool, report diag.Report) []byte {
	out, copied := make([]byte, 0, len(b)), 0
	returns, _ := b.member(jsonPart{to: len(b)}, `"return"`)
	for i, item := range b.parts(returns) {
		if !unwrap[i] {
			continue
		}
		for _, minion := range b.parts(item) {
			if b[minion.from] != '{' {
				continue // the false of a silent minion
			}
			out, copied = append(out, b[copied:minion.from]...), minion.to
			if ret, ok := b.member(minion, `"ret"`); ok {
				out = append(out, b[ret.from:ret.to]...)
			} else {
				out = append(out, "{}"...)
			}
		}
	}
	out = append(out, b[copied:]...)
	if returns.to == 0 {
		return out
	}
	return proxy.WithReport(out, report)
}
