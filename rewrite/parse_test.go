package rewrite_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/admissiond/admissiond/rewrite"
)

func TestParseKeepsMeaningAndRespellsFields(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"any case", `{"id":"a","TASKS":[{"nAmE":"t"}]}`, `{"ID":"a","Tasks":[{"Name":"t"}]}`},
		{"Unicode folding", `{"Ta\u017f\u212as":[]}`, `{"Tasks":[]}`},
		{"map keys keep their case", `{"meta":{"a":"1","A":"2"}}`, `{"Meta":{"a":"1","A":"2"}}`},
		{"unknown fields", `{"Future":{"x":[1,null],"X":2},"Hidden":3}`, `{"Future":{"x":[1,null],"X":2},"Hidden":3}`},
		{"64 bits", `{"Index":18446744073709551615,"N":9007199254740993}`, `{"Index":18446744073709551615,"N":9007199254740993}`},
		{"null for a string", `{"Meta":{"a":null},"Tags":[null]}`, `{"Meta":{"a":""},"Tags":[""]}`},
		{"minus zero", `{"Weight":-0,"N":-0}`, `{"Weight":0,"N":-0}`},
		{"white space and escapes", " {\r\n\"ID\" : \"\\u0041<\\n\" }\n", `{"ID":"A<\n"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := parse(t, c.in, jobType).String(); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct {
		name, in string
		fault    rewrite.Fault
		message  string
	}{
		{"nothing", " ", rewrite.FaultSyntax, "empty"},
		{"a byte-order mark", "\uFEFF{}", rewrite.FaultSyntax, "byte-order mark"},
		{"a cut", `{"Tasks":[{"Name":"a`, rewrite.FaultSyntax, "/Tasks/0/Name: the JSON ends too early"},
		{"a second value", `{} {}`, rewrite.FaultSyntax, "more text"},
		{"a stray comma", `{"Tags":["a",]}`, rewrite.FaultSyntax, "invalid JSON at byte"},
		{"the wrong bracket", `{"Tags":["a"}}`, rewrite.FaultSyntax, "invalid JSON at byte"},
		{"invalid UTF-8", "{\"ID\":\"\xff\"}", rewrite.FaultSyntax, "UTF-8"},
		{"a field twice", `{"ID":"a","id":"b"}`, rewrite.FaultDuplicate, `/ID: key "ID" is given twice`},
		{"an unknown field twice", `{"New":1,"NEW":2}`, rewrite.FaultDuplicate, "twice"},
		{"an escaped twin", `{"Meta":{"a":"1","\u0061":"2"}}`, rewrite.FaultDuplicate, "/Meta/a"},
		{"a twin in free JSON", `{"Tasks":[{"Config":{"x":[{"y":1,"y":2}]}}]}`, rewrite.FaultDuplicate, "/Tasks/0/Config/x/0/y"},
		{"a null struct", `{"Tasks":[{},null]}`, rewrite.FaultType, "/Tasks/1: expected an object, got null"},
		{"a list for the root", `[]`, rewrite.FaultType, "expected an object, got a list"},
		{"a number in a string map", `{"Meta":{"a/b":1}}`, rewrite.FaultType, "/Meta/a~1b: expected a string"},
		{"an exponent", `{"Weight":1e1}`, rewrite.FaultType, "plain digits"},
		{"overflow", `{"Weight":128}`, rewrite.FaultType, "8 bits"},
		{"a negative index", `{"Index":-1}`, rewrite.FaultType, "from 0"},
		{"a number too small to expand", `{"N":1e-999999999}`, rewrite.FaultType, "out of range"},
		{"a number too large", `{"Ratio":1e400}`, rewrite.FaultType, "out of range"},
		{"bad base64", `{"Payload":"!"}`, rewrite.FaultType, "base64"},
		{"depth", `{"N":` + strings.Repeat("[", rewrite.MaxDepth), rewrite.FaultDepth, "100 levels"},
		{"too many values", `{"N":[` + strings.Repeat("0,", rewrite.MaxValues) + `0]}`, rewrite.FaultValues, "250000 values"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := rewrite.Parse([]byte(c.in), jobType)
			fault, ok := errors.AsType[*rewrite.ParseError](err)
			if !ok || fault.Fault != c.fault || !strings.Contains(fault.Error(), c.message) {
				t.Errorf("got %#v (%v), want %s with %q", fault, err, c.fault, c.message)
			}
		})
	}
}

func TestParseReplyHasNoLimitOnValues(t *testing.T) {
	list, err := rewrite.ParseReply([]byte(`[`+strings.Repeat("0,", rewrite.MaxValues)+`0]`), nil)
	if err != nil || list.Len() != rewrite.MaxValues+1 {
		t.Errorf("got %d values, %v", list.Len(), err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,"\u00e9\n",null,true,{}],"":{"b":[]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := rewrite.Parse(data, nil)
		if err != nil {
			return
		}
		if !json.Valid(data) {
			t.Fatalf("accepted invalid JSON %q", data)
		}
		if again := parse(t, value.String(), nil); !again.Equal(value) {
			t.Fatalf("%s came back as %s", value, again)
		}
	})
}
