package drivers

import (
	"strings"
	"testing"

	"github.com/distribution/reference"
)

func FuzzAPlainImageMatchesThePattern(f *testing.F) {
	for image := range strings.FieldsSeq(`redis r.io/a-b/c_d:1.2-x a: :1 a/ /a a//b a..b -a a- A a:b:c a:5000/b a:.1 a@b é`) {
		f.Add(image)
	}
	f.Add("a:" + strings.Repeat("1", 128))
	f.Add("a:" + strings.Repeat("1", 129))
	f.Fuzz(func(t *testing.T, image string) {
		if isPlainImage(image) && !reference.ReferenceRegexp.MatchString(image) {
			t.Errorf("%q passes for plain", image)
		}
	})
}
