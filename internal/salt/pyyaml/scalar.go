package pyyaml

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/rewrite"
)

var (
	integer = lazyregexp.New(`^[-+]?(0b[01_]+|0[0-7_]*|0x[0-9a-fA-F_]+|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	float   = lazyregexp.New(`^([-+]?[0-9][0-9_]*\.[0-9_]*([eE][-+][0-9]+)?|` +
		`\.[0-9][0-9_]*([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*)$`)
	endless = lazyregexp.New(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// longestNumber keeps a number's conversions, here and in Rego, cheap.
const longestNumber = 200

// plain types an unquoted scalar. It returns nil for a number that JSON cannot carry.
func plain(text string) *rewrite.Value {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return rewrite.Null()
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return rewrite.Bool(true)
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return rewrite.Bool(false)
	}
	switch {
	case !strings.Contains("+-.0123456789", text[:1]):
	case endless().MatchString(text):
		return nil
	case integer().MatchString(text):
		return wholeNumber(text)
	case float().MatchString(text):
		return fraction(text)
	}
	return rewrite.String(text)
}

func wholeNumber(text string) *rewrite.Value {
	if len(text) > longestNumber {
		return nil
	}
	base := 0
	if text[0] == '0' && !strings.ContainsAny(text, "bx") {
		base = 10 // Salt keeps file modes such as 0644 from being read as octal
	}
	sum := new(big.Int)
	for i, digits := range strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":") {
		if i > 0 {
			base = 10
		}
		part, ok := new(big.Int).SetString(digits, base)
		if !ok {
			return nil
		}
		sum.Add(sum.Mul(sum, big.NewInt(60)), part)
	}
	if text[0] == '-' {
		sum.Neg(sum)
	}
	return rewrite.Number(sum.String())
}

func fraction(text string) *rewrite.Value {
	var sum float64
	for digits := range strings.SplitSeq(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":") {
		part, _ := strconv.ParseFloat(digits, 64) // too large gives infinity
		sum = sum*60 + part
	}
	if math.IsInf(sum, 0) {
		return nil
	}
	if text[0] == '-' {
		sum = -sum
	}
	literal := strconv.FormatFloat(sum, 'g', -1, 64)
	if !strings.ContainsAny(literal, ".e") {
		literal += ".0"
	}
	return rewrite.Number(literal)
}

// Argument types a command-line argument as Salt does. What is not clearly
// a number, a boolean, null, a quoted string, [a list] or {a mapping} stays text.
func Argument(text string) *rewrite.Value {
	asText, trimmed := rewrite.String(text), strings.TrimSpace(text)
	switch {
	case text == "None":
		return rewrite.Null()
	case trimmed == "", trimmed == "---", trimmed == "...", text == "|", text == "!",
		strings.ContainsAny(text, "\t\r\n"),
		strings.Contains(text, "_") && strings.Trim(trimmed, "0123456789_") == "":
		return asText
	}
	value, err := load(text, 4*len(text))
	switch kind := value.Kind(); {
	case err != nil:
		return asText
	case strings.Contains(text, "#"):
		if kind == rewrite.KindString || kind == rewrite.KindNull {
			return asText
		}
	case kind == rewrite.KindObject && text[0] != '{', kind == rewrite.KindList && text[0] != '[':
		return asText
	}
	return value
}
