package rewrite_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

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
		{"keys with escapes", `{"Meta":{"a":"1","\"\u00e9\n":"2"}}`, `{"Meta":{"a":"1","\"é\n":"2"}}`},
		{"a key that starts like the next field", `{"IDs":1}`, `{"IDs":1}`},
		{
			"a run of unset fields", `{"ID":"a","Weight":0,"Index":null,"Ratio":0.5,"Payload":null}`,
			`{"ID":"a","Weight":0,"Index":null,"Ratio":0.5,"Payload":null}`,
		},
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
		{"a field again in a run of unset ones", `{"Index":1,"ID":"","Weight":0,"Index":null,"Ratio":0}`, rewrite.FaultDuplicate, "/Index"},
		{"a field again after such a run", `{"ID":"","Weight":0,"Index":null,"weight":1}`, rewrite.FaultDuplicate, "/Weight"},
		{
			"too many unset fields", `{"Tasks":[` + strings.Repeat(`{"Name":"","User":"","Leader":false,"Config":null},`, rewrite.MaxValues/5) + `{}]}`,
			rewrite.FaultValues, "/Tasks/49999/Leader",
		},
		{"an unknown field twice", `{"New":1,"NEW":2}`, rewrite.FaultDuplicate, "twice"},
		{"an escaped twin", `{"Meta":{"a":"1","\u0061":"2"}}`, rewrite.FaultDuplicate, "/Meta/a"},
		{"a twin in free JSON", `{"Tasks":[{"Config":{"x":[{"y":1,"y":2}]}}]}`, rewrite.FaultDuplicate, "/Tasks/0/Config/x/0/y"},
		{"an unknown field again among many", `{` + manyKeys(40) + `"k3":0}`, rewrite.FaultDuplicate, "/k3"},
		{"a late key again in wide JSON", `{"N":{` + manyKeys(40) + `"k16":0}}`, rewrite.FaultDuplicate, "/N/k16"},
		{"an early key again in wide JSON", `{"N":{` + manyKeys(40) + `"k15":0}}`, rewrite.FaultDuplicate, "/N/k15"},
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

func manyKeys(n int) string {
	var members strings.Builder
	for i := range n {
		fmt.Fprintf(&members, `"k%d":"%s",`, i, strings.Repeat("v", i*5))
	}
	return members.String()
}

// A request's buffer is written over while its document is still in use.
func TestParseSharesNothingWithItsInputOrWithOtherDocuments(t *testing.T) {
	text := `{"a":{` + manyKeys(100) + `"n":[1.5,"\n"]},"b":{` + manyKeys(60) + `"":[]}}`
	data := []byte(text)
	value, err := rewrite.Parse(data, nil)
	clear(data)
	parse(t, strings.ToUpper(`{`+manyKeys(100)+`"n":0}`), nil)
	if err != nil || value.String() != text {
		t.Errorf("got %s, %v", value, err)
	}
}

func TestAKeyThatIsAddedLaterIsEscaped(t *testing.T) {
	got := parse(t, `{"a":1}`, nil).With(`"`, rewrite.Int(2)).With("a", rewrite.Int(3)).String()
	if want := `{"a":3,"\"":2}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The scanner must agree with the library on what is JSON, and on what it says.
func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"a":[1,-2.5e3,"\u00e9\n",null,true,{}],"":{"b":[]}}`))
	for text := range strings.FieldsSeq(`0 -0 01 - +1 1. .1 1.0 1e 1e+ 1E-2 1e2.0 nul nulll True tru falsey "a "\" "\\" "\x"
		"\u12" "\ud800" "\ud83d\ude00" "é" [,] [1,] [,1] [1:2] [1}  [[] []] {,} {"a"} {"a":} {"a",1} {"a":1,} {1:1} {"a":1"b":2}`) {
		f.Add([]byte(text))
	}
	for _, text := range []string{"[1 2]", " [ 1 ,\t{ \"a\" :\r\n2 } ] ", "\"\n\"", "\"\xc3\"", "1\x00", "[\x001]", "[1\v]"} {
		f.Add([]byte(text))
	}
	decode := func(t *testing.T, data []byte) (decoded any) {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&decoded); err != nil {
			t.Fatal(err)
		}
		return decoded
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := rewrite.Parse(data, nil)
		if fault, ok := errors.AsType[*rewrite.ParseError](err); ok && fault.Fault != rewrite.FaultSyntax {
			return
		}
		if isValid := jsontext.Value(data).IsValid(); isValid != (err == nil) {
			t.Fatalf("%q: valid is %v, but got %v", data, isValid, err)
		}
		if err == nil && !reflect.DeepEqual(decode(t, data), decode(t, value.AppendJSON(nil))) {
			t.Fatalf("%q came back as %s", data, value)
		}
	})
}

// The parser takes short cuts through fields that come in order and without white space.
func FuzzParseIgnoresWhiteSpace(f *testing.F) {
	full, _ := json.Marshal(job{Tasks: []*task{{Resources: &resources{}, Rules: []*rule{{}}}}})
	f.Add(full)
	f.Add([]byte(`{"Index":null,"ID":"","Weight":0,"Index":null,"Ratio":0,"Payload":null}`))
	f.Add([]byte(`{"ID":"","Weight":0,}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := rewrite.Parse(data, jobType)
		var spaced bytes.Buffer
		if json.Indent(&spaced, data, " ", "") != nil {
			if err == nil {
				t.Fatalf("%q is not JSON, but gave %s", data, got)
			}
			return
		}
		want, wantErr := rewrite.Parse(spaced.Bytes(), jobType)
		if (err == nil) != (wantErr == nil) || (err == nil && got.String() != want.String()) {
			t.Fatalf("%q gives %s, %v; with white space %s, %v", data, got, err, want, wantErr)
		}
	})
}
