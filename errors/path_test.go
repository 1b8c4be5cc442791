package errors_test

import (
	"slices"
	"testing"

	diag "github.com/admissiond/admissiond/errors"
)

func TestPathAndPointerConvertBothWays(t *testing.T) {
	for pointer, path := range map[string]diag.Path{
		"":              {},
		"/":             {""},
		"/Tasks/0":      {"Tasks", "0"},
		"/a~1b/c~0d//é": {"a/b", "c~d", "", "é"},
		"/~01":          {"~1"},
	} {
		if got, err := diag.ParsePath(pointer); err != nil || got == nil || !slices.Equal(got, path) {
			t.Errorf("ParsePath(%q) = %#v, %v", pointer, got, err)
		}
		if got := path.String(); got != pointer {
			t.Errorf("%#v is written %q, want %q", path, got, pointer)
		}
	}
}

func TestAPointerStartsWithASlash(t *testing.T) {
	var path diag.Path
	err := path.UnmarshalText([]byte("Meta/owner"))
	if want := `pointer "Meta/owner" does not start with a slash`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestSiblingPathsShareNothing(t *testing.T) {
	parent := append(make(diag.Path, 0, 8), "Tasks")
	first, second := parent.Index(0), parent.Child("1", "Name")
	first[0] = "changed"
	if got := parent.String() + " " + first.String() + " " + second.String(); got != "/Tasks /changed/0 /Tasks/1/Name" {
		t.Error(got)
	}
}

func TestHasPrefix(t *testing.T) {
	path := diag.Path{"Tasks", "10"}
	for pointer, want := range map[string]bool{"": true, "/Tasks": true, "/Tasks/10": true, "/Tasks/1": false, "/Tasks/10/Name": false} {
		if prefix, _ := diag.ParsePath(pointer); path.HasPrefix(prefix) != want {
			t.Errorf("HasPrefix(%q) is not %t", pointer, want)
		}
	}
}
