package source

import (
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/admissiond/admissiond/internal/nomad/jobspec"
	"github.com/admissiond/admissiond/rewrite"
)

// hclName returns the word under which a field is written. One that HCL cannot
// set gets the word that it would have.
func hclName(field *rewrite.Field) string { return hclTagOf(field).name }

// An hclTag is what a field's struct tag says.
type hclTag struct {
	name    string
	isLabel bool
}

// hclTags holds the tags of a job's fields, since a large job asks for each thousands of times.
var hclTags = sync.OnceValue(func() map[*rewrite.Field]hclTag {
	tags := map[*rewrite.Field]hclTag{}
	var walk func(*rewrite.Type)
	walk = func(t *rewrite.Type) {
		for ; t != nil; t = t.Elem {
			for _, field := range t.Fields {
				if _, seen := tags[field]; !seen {
					tags[field] = readHCLTag(field)
					walk(field.Type)
				}
			}
		}
	}
	walk(jobspec.Job)
	return tags
})

func hclTagOf(field *rewrite.Field) hclTag {
	if tag, known := hclTags()[field]; known {
		return tag
	}
	return readHCLTag(field)
}

func readHCLTag(field *rewrite.Field) hclTag {
	name, kind, _ := strings.Cut(field.Tag.Get("hcl"), ",")
	switch {
	case field.Name == "ReservedPorts":
		name = "port"
	case name == "":
		name = strings.ToLower(wordBoundary.ReplaceAllString(field.Name, "${1}_$2"))
	}
	return hclTag{name, kind == "label"}
}

var wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)

// isLabel reports whether a field is written in its block's header.
func isLabel(field *rewrite.Field) bool { return hclTagOf(field).isLabel }

// nameKey returns the field that people call a block of type t by, or "".
func nameKey(t *rewrite.Type) string {
	if !t.Is(rewrite.ShapeStruct) {
		return ""
	}
	for _, field := range t.Fields {
		if field.Name == "Name" || isLabel(field) {
			return field.Name
		}
	}
	return ""
}

// durations holds the types of the fields that people write as "30s".
var durations = sync.OnceValue(func() map[*rewrite.Type]bool {
	found := map[*rewrite.Type]bool{}
	var walk func(reflect.Type, *rewrite.Type)
	walk = func(declared reflect.Type, t *rewrite.Type) {
		switch _, seen := found[t]; {
		case seen || t == nil:
		case declared.Kind() == reflect.Pointer:
			walk(declared.Elem(), t)
		case t.Elem != nil:
			walk(declared.Elem(), t.Elem)
		default:
			found[t] = declared == reflect.TypeFor[time.Duration]()
			for _, field := range t.Fields {
				if inner, ok := declared.FieldByName(field.Name); ok {
					walk(inner.Type, field.Type)
				}
			}
		}
	}
	walk(reflect.TypeFor[api.Job](), jobspec.Job)
	return found
})
