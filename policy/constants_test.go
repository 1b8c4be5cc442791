package policy_test

import (
	"testing"
	"time"
)

// Each of these could be mistaken for a constant, since it has a value even without any input.
func TestOnlyWhatIsTheSameForAllInputsOutlastsARequest(t *testing.T) {
	for name, source := range map[string]string{
		"a default":        "default x := \"none\"\nx := \"web\" if input.job.Name == \"web\"",
		"an else":          `x := input.job.Name if { data.on } else := "none"`,
		"a negation":       `x := "none" if { not input.job.Name } else := "web"`,
		"a comprehension":  `x := concat("", [name | data.on; name := input.job.Name])`,
		"its head":         `x := concat("", [input.job.Name | data.on])`,
		"every":            `x := "web" if every _ in [1] { input.job.Name }` + "\ndefault x := \"none\"",
		"a function":       "x := f(1)\nf(_) := input.job.Name\ndefault f(_) := \"none\"",
		"a set":            "x := concat(\"\", names)\nnames contains input.job.Name",
		"a key":            "x := concat(\"\", object.keys(names))\nnames[input.job.Name] := 1",
		"all of input":     `x := "web" if { is_object(input) } else := "none"`,
		"a whole package":  `x := concat("", object.keys(data.lib))`,
		"a template":       `x := $"{input.job.Name}"`,
		"replaced data":    "x := y if { y := name with data.name as \"web\" }\nname := data.name\nwarn contains name if false",
		"the clock":        `x := "web" if { time.now_ns() < 1000 } else := "none"`,
		"another's result": `x := "web" if { count(data.q.warn) == 0 } else := "none"`,
	} {
		t.Run(name, func(t *testing.T) {
			set := files{
				"p.rego": "deny contains x\n" + source, "lib.rego": "web if input.job.Name",
				"q.rego": `warn contains "no name" if not input.job.Name`, "data.yaml": "{on: true, name: none}",
			}.mustLoad(t)
			mustAdmit(t, set, subject(t, `{}`))
			s := subject(t, webJob)
			s.Now = time.Unix(0, 1)
			wantFindings(t, mustAdmit(t, set, s).Findings, "error policy.p p.rego:2 web")
		})
	}
}
