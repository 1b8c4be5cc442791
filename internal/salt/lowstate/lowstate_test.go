package lowstate

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/admissiond/admissiond/rewrite"
)

const form = "application/x-www-form-urlencoded"

func decodeOne(t *testing.T, contentType, body string) Command {
	t.Helper()
	commands, err := Decode(contentType, []byte(body), nil)
	if err != nil || len(commands) != 1 {
		t.Fatalf("%s: got %d commands, %v", body, len(commands), err)
	}
	return commands[0]
}

func parse(t *testing.T, text string) *rewrite.Value {
	t.Helper()
	value, err := rewrite.Parse([]byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

var spellings = [][2]string{
	{JSON, `[{"client": "local", "tgt": "a,b", "tgt_type": "list", "fun": "state.sls", "arg": ["web", "test=True"], "password": "x"}]`},
	{"text/plain", `{"client": "local", "tgt": ["a", "b"], "tgt_type": "list", "fun": "state.sls", "arg": "web", "kwarg": {"test": true}}`},
	{JSON + "; charset=utf-8", "\uFEFF" + `{"client": "local", "tgt": "a,,b", "tgt_type": "list", "fun": "state.sls", "arg": ["web", true]}`},
	{JSON, `{"client": "local", "tgt": "a,b", "tgt_type": "list", "fun": "state.sls", "arg": ["test=no", "web", {"__kwarg__": true, "test": true}]}`},
	{JSON, `{"client": "local", "tgt": "a,b", "tgt_type": "list", "fun": ["state.sls"], "arg": [["web", "test=on\n"]], "kwarg": {"test": false}}`},
	{YAML, "- <<: {client: local, fun: cmd.run}\r\n  tgt: [a, b]\r\n  tgt_type: list\r\n  fun: !!binary c3RhdGUuc2xz\r\n  arg: [web]\r\n  kwarg: {test: yes}\r\n"},
	{form, "client=local&tgt=a&tgt=b&tgt_type=list&fun=state%2Esls&arg=web&arg=&kwarg={test:+yes}&token=1"},
}

func TestEverySpellingHasOneNormalForm(t *testing.T) {
	want := parse(t, `{"client": "local", "tgt": ["a", "b"], "tgt_type": "list", "fun": "state.sls", "args": ["web"], "kwargs": {"test": true}, "options": {}}`)
	for _, spelling := range spellings {
		if got := decodeOne(t, spelling[0], spelling[1]).Calls[0].Document; !got.Equal(want) {
			t.Errorf("%s\ngives %s", spelling[1], got)
		}
	}
}

var masterCommands = map[string]string{
	`{"client": "wheel", "fun": "key.delete", "match": "a", "kwarg": {"match": "*"}}`:                                `[] {"match":"a"} {}`,
	`{"client": "wheel", "fun": "key.delete", "arg": ["*"]}`:                                                         `[] {"arg":["*"]} {}`,
	`{"client": "runner", "fun": "a.b", "arg": ["1", "'1'", "\"x=2\"", "y=3"], "y": "4", "timeout": 5, "user": "u"}`: `[1,"1"] {"x":2,"y":"4"} {"timeout":5}`,
	`{"client": "runner_async", "fun": "a.b", "arg": ["a #b", "{80: c}"], "timeout": 5}`:                             `["a #b",{"80":"c"}] {"timeout":5} {}`,
	`{"client": "wheel", "fun": "key.delete", "match": "*", "key": "k"}`:                                             `[] {"match":"*","key":"k"} {}`,
	`{"client": "wheel", "fun": "key.delete", "match": "ignored", "arg": ["a=1"], "kwarg": {"token": "t"}}`:          `["a=1"] {"token":"t"} {}`,
}

func TestRunnersAndWheels(t *testing.T) {
	for body, want := range masterCommands {
		call := decodeOne(t, JSON, body).Calls[0].Document
		if got := call.Get("args").String() + " " + call.Get("kwargs").String() + " " + call.Get("options").String(); got != want {
			t.Errorf("%s\ngives %s, want %s", body, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	const start = `{"client": "local", "tgt": "a", `
	for body, want := range map[string]string{
		`"text"`:                                    "must hold a command",
		`[[]]`:                                      "command 0: expected an object",
		`{"client": "Local"}`:                       "client must be one of",
		`{"client": "local", "fun": "a.b"}`:         "tgt must be",
		start + `"Fun": "a.b"}`:                     "fun must name",
		start + `"fun": "a", "fun": "b"}`:           "given twice",
		start + `"fun": ["a", "b"], "arg": [[]]}`:   "one list of arguments for each",
		start + `"fun": "a", "kwarg": "test=True"}`: "kwarg must be a mapping",
		start + `"fun": "a", "kwarg": {"test": true, "__kwarg__": 1}}`:        "cannot be a keyword",
		start + `"fun": "a", "arg": ["p={1: a, '1': b}"]}`:                    "given twice",
		start + `"fun": "a", "arg": "p=[` + strings.Repeat("1,", 2e6) + `]"}`: "more than 1000000",
	} {
		if _, err := Decode(JSON, []byte(body), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", body, err, want)
		}
	}
	if _, err := Decode("Application/JSON", []byte(`[]`), nil); !errors.Is(err, ErrMediaType) {
		t.Errorf("got %v for a media type that Salt refuses", err)
	}
}

func TestOperation(t *testing.T) {
	for query, want := range map[string]Operation{
		"fun=test.ping&arg=test=True":                       Other,
		"fun=state.show_sls&arg=a":                          Other,
		"fun=state.apply":                                   Apply,
		"fun=state.apply&test=True":                         Apply,
		"fun=state.apply&arg=test=0.0":                      Apply,
		"fun=state.apply&arg=test=0&arg=Test=1":             Apply,
		"fun=state.apply&arg=Test='no'":                     Apply,
		"fun=state.apply&arg=teſt=True":                     Apply,
		"fun=state.low&arg=test=True":                       Apply,
		"fun=state.apply&arg=test=None&arg=TEST=1":          Plan,
		"fun=state.apply&arg=test='False'":                  Plan,
		"fun=state.highstate&arg=yes&arg=no":                Plan,
		"fun=state.single&arg=a.b&arg=c&arg=yes":            Plan,
		"fun=state.test&arg=test=False":                     Plan,
		"client=runner&fun=state.orch&test=True":            Apply,
		"client=runner&fun=salt.cmd&arg=state.sls&test=yes": Apply,
		"client=runner&fun=salt.execute&kwarg={fun: a.b}":   Other,
	} {
		if !strings.HasPrefix(query, "client=") {
			query = "client=local&tgt=a&" + query
		}
		if got := decodeOne(t, form, query).Calls[0].Operation(); got != want {
			t.Errorf("%s is %s, want %s", query, got, want)
		}
	}
}

func TestEdited(t *testing.T) {
	command := decodeOne(t, JSON, `{"client": "local", "tgt": "a", "fun": ["a.b", "c.d"], "arg": [["p={80: x}"], []]}`)
	first, second := command.Calls[0].Document, command.Calls[1].Document

	edited, err := command.Edited([]*rewrite.Value{first.With("kwargs", parse(t, `{"p": {"80": "x", "81": "y"}}`)), second})
	if contentType, body := Encode([]Command{edited}); err != nil || contentType != YAML || !strings.Contains(string(body), `{? 80 : "x",? "81" : "y",}`) {
		t.Errorf("got %s %s, %v", contentType, body, err)
	}
	for key, value := range map[string]string{
		"tgt": `"b"`, "args": `["test=False"]`, "options": `{"username": "root"}`, "fun": `["a.b"]`, "client": `"runner"`,
	} {
		if _, err := command.Edited([]*rewrite.Value{first.With(key, parse(t, value)), second}); err == nil {
			t.Errorf("%s: %s is accepted, though Salt would not get what was judged", key, value)
		}
	}
}

// FuzzDecode checks that what is forwarded reads as what was judged.
func FuzzDecode(f *testing.F) {
	types := []string{JSON, YAML, form}
	for _, spelling := range spellings {
		for i := range types {
			f.Add(uint8(i), spelling[1])
		}
	}
	for body := range masterCommands {
		f.Add(uint8(0), body)
	}
	f.Fuzz(func(t *testing.T, choice uint8, body string) {
		judged, err := Decode(types[int(choice)%len(types)], []byte(body), nil)
		if err != nil {
			return
		}
		contentType, forwarded := Encode(judged)
		reread, err := Decode(contentType, forwarded, nil)
		if err != nil || !reflect.DeepEqual(plainCalls(t, judged), plainCalls(t, reread)) {
			t.Fatalf("judged %v, but %s reads as %v, %v", plainCalls(t, judged), forwarded, plainCalls(t, reread), err)
		}
	})
}

// plainCalls returns the calls and credentials as data in which 1e3 equals 1000.0.
func plainCalls(t *testing.T, commands []Command) (calls []any) {
	t.Helper()
	for _, command := range commands {
		for _, call := range command.Calls {
			var data any
			if err := json.Unmarshal(rewrite.List(call.Document, command.Credentials).AppendJSON(nil), &data); err != nil {
				t.Fatal(err)
			}
			calls = append(calls, data)
		}
	}
	return calls
}
