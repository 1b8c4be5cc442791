package source

import (
	"slices"
	"testing"
)

func FuzzScanAgreesWithHCLsScannerOnTheWholeText(f *testing.F) {
	for _, text := range []string{
		"job \"a\" {\r\n  count = 1 # one\r\n  /* a\n b */\n  x = [\n1,\n]\n}",
		"a = <<-EOT\n  ${f(\n\"}\n\")} %{ if a ~}\n  EOT\nb = 2\n\n",
		"a = \"${{\nb = \"c\"\n}.b}\"\n\uFEFFb = \"open\nc = 1\n/* open\nd = 2\n",
		"a = \xff\n}\n~}\nb = <<EOT\nnever closed\n\n",
		"# a\n// b\n\ta_1 \"\" b-c { d = [1, x.y, f(2)] } # e\n# é\n# f\r\n\uFEFFa = 1\n\uFEFF",
		"a = <<-EOT\n  \"b\\\n\n  EOT c\n\t EOT \nd = <<E\n$\nE\ne = <<E \nE\nf = <<1\n1\ng = <<E\nE\n",
		"a = 1.5\na = 1e3\na = 1.b\na == b\na => b\na...\na = \"\\\"\"\na = \"$\"\na = \"%{b}\"\naé = \"é\"\na / b\n\x00\n\n",
	} {
		for end := range len(text) {
			f.Add(text[:end+1])
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, got := scanPart(nil, text, span{0, len(text)}), scan(nil, text)
		if !slices.Equal(want, got) {
			t.Errorf("%q in parts: %v\nat once: %v", text, got, want)
		}
	})
}
