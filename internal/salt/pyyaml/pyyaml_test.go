package pyyaml

import (
	"strings"
	"testing"

	"github.com/admissiond/admissiond/rewrite"
)

func TestArgument(t *testing.T) {
	for text, want := range map[string]string{
		"yes": "true", "off": "false", "None": "null", "~": "null", "010": "10", "-010": "-8", "0x10": "16", "0b11": "3",
		"1:30": "90", "1.50": "1.5", "2.": "2.0", "1.0e+3": "1000.0", `"1"`: `"1"`, "[1, no]": "[1,false]", "{a: 1} # b": `{"a":1}`,
		"20261225192907209550": "20261225192907209550",
	} {
		if got := Argument(text).String(); got != want {
			t.Errorf("Argument(%q) = %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", " ", "y", "tRue", "1e3", "09", "1_000", "a: b", "- a", "x #c", "#", "|", "*", "[1", "2020-01-02", "1\n", "{a: 1, a: 2}"} {
		if got := Argument(text); !got.Equal(rewrite.String(text)) {
			t.Errorf("Argument(%q) = %s, want it as text", text, got)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	bomb := []string{"a: &a [x, x, x, x, x, x, x, x, x, x]"}
	for _, pair := range []string{"ba", "cb", "dc", "ed", "fe", "gf"} {
		bomb = append(bomb, pair[:1]+": &"+pair[:1]+" ["+strings.Repeat("*"+pair[1:]+",", 10)+"]")
	}
	for text, want := range map[string]string{
		"a: 1\na: 2":                    `line 2: key "a" is given twice`,
		"a: 1\n---\na: 2":               "more than one document",
		"a: !!python/object/new:os.x 1": "tag is not supported",
		"a: !!binary /w==":              "UTF-8",
		"a: .inf":                       "out of range",
		"[a]: 1":                        "a key cannot be",
		"&a [*a]":                       "levels deep",
		"<<: 1":                         "only mappings",
		strings.Join(bomb, "\n"):        "too large",
		strings.Repeat("1,", 2e6):       "more than 1000000",
	} {
		if _, err := Load(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Load(%.40q): got %v, want %q", text, err, want)
		}
	}
}

func TestTextSurvivesWriting(t *testing.T) {
	value, err := rewrite.Parse([]byte(`{"on": ["no", "1:30", "010", "", "~", "=", "<<", "a\n b ", "\u0085\u2028\u007f😀", 1, 1.5, null, {}]}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	block, err := Dump(Node(value))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range [][]byte{block, AppendFlow(nil, value)} {
		if got, err := Load(string(text)); err != nil || !got.Equal(value) {
			t.Errorf("%s\nreads as %s, %v", text, got, err)
		}
	}
	if got := string(AppendFlow(nil, rewrite.Number("1e3"))); got != "1.0e+3" {
		t.Errorf("1e3 is written as %s, which YAML 1.1 takes for text", got)
	}
}
