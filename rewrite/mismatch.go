package rewrite

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
)

const nanoseconds = "a number of nanoseconds (10000000000 for 10s)"

var kindOf = [...]Kind{
	ShapeBool: KindBool, ShapeInt: KindNumber, ShapeUint: KindNumber, ShapeFloat: KindNumber,
	ShapeString: KindString, ShapeBytes: KindString,
	ShapeList: KindList, ShapeMap: KindObject, ShapeStruct: KindObject,
}

// mismatch says why the upstream could not decode v into t, or returns "".
// It looks at a list's or an object's kind only.
func (t *Type) mismatch(v *Value) string {
	if t == nil {
		if v.kind == KindNumber && !fitsFloat(v.text) {
			return "the number is out of range"
		}
		return ""
	}
	if t.isDuration && v.kind != KindNumber {
		return fmt.Sprintf("expected %s, got %s", nanoseconds, v.kind)
	}
	if wanted := kindOf[t.Shape]; v.kind != wanted {
		return fmt.Sprintf("expected %s, got %s", wanted, v.kind)
	}
	switch t.Shape {
	case ShapeInt:
		if _, err := strconv.ParseInt(v.text, 10, t.bits); err != nil && t.isDuration {
			return fmt.Sprintf("expected %s, whole and in plain digits", nanoseconds)
		} else if err != nil {
			return fmt.Sprintf("expected a whole number that fits in %d bits, in plain digits", t.bits)
		}
	case ShapeUint:
		if _, err := strconv.ParseUint(v.text, 10, t.bits); err != nil {
			return fmt.Sprintf("expected a whole number from 0 that fits in %d bits, in plain digits", t.bits)
		}
	case ShapeFloat:
		return (*Type)(nil).mismatch(v)
	case ShapeBytes:
		if _, err := base64.StdEncoding.DecodeString(v.text); err != nil {
			return "expected base64"
		}
	default:
	}
	return ""
}

// fitsFloat refuses the likes of 1e-999999999, which Rego would expand digit by digit.
func fitsFloat(literal string) bool {
	const longest, widestExponent = 400, len("-308")
	_, exponent, _ := strings.Cut(strings.ToLower(literal), "e")
	_, err := strconv.ParseFloat(literal, 64)
	return err == nil && len(literal) <= longest && len(exponent) <= widestExponent
}
