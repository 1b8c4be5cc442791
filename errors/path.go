package errors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Path leads to a place in a JSON document, one unescaped key or decimal
// index per step. Its text form is an RFC 6901 pointer.
type Path []string

var unescapeStep = strings.NewReplacer("~1", "/", "~0", "~")

// ParsePath reads an RFC 6901 pointer.
func ParsePath(pointer string) (Path, error) {
	if pointer == "" {
		return Path{}, nil
	}
	if pointer[0] != '/' {
		return nil, fmt.Errorf("pointer %q does not start with a slash", pointer)
	}
	path := strings.Split(pointer[1:], "/")
	for i, step := range path {
		if strings.Contains(step, "~") {
			path[i] = unescapeStep.Replace(step)
		}
	}
	return path, nil
}

// Child returns p extended by keys. It shares no memory with p.
func (p Path) Child(keys ...string) Path {
	return append(append(make(Path, 0, len(p)+len(keys)), p...), keys...)
}

// Index returns p extended by a list index.
func (p Path) Index(i int) Path { return p.Child(strconv.Itoa(i)) }

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// String returns the RFC 6901 pointer.
func (p Path) String() string {
	var room [96]byte // enough for nearly all
	pointer := room[:0]
	for _, step := range p {
		pointer = append(pointer, '/')
		for _, c := range []byte(step) {
			switch c {
			case '~':
				pointer = append(pointer, "~0"...)
			case '/':
				pointer = append(pointer, "~1"...)
			default:
				pointer = append(pointer, c)
			}
		}
	}
	return string(pointer)
}

// MarshalText implements [encoding.TextMarshaler].
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}
