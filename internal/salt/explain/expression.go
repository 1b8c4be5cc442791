package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/jinja"
)

var (
	undefinedName = lazyregexp.New(`^Jinja variable (?:'([^']+)' is undefined|` +
		`parameter '(\w+)' was not provided|the template .* does not export the requested name '(\w+)')`)
	missingMember = lazyregexp.New(`^Jinja variable '?(?:[\w.]*\.)?(\w+)(?: object)?'? ` +
		`has no (?:attribute|element) '?(.*?)'?$`)
	badOperands = lazyregexp.New(`unsupported operand type\(s\) for (\S+?):|` +
		`'(\S+)' not supported between|can only concatenate`)
	badInput = lazyregexp.New(`^Jinja error: (?:'\w+' object (?:has no attribute 'items'|` +
		`is not iterable)|object of type '\w+' has no len)`)
	badLoop = lazyregexp.New(`object is not iterable|values to unpack|cannot unpack non-iterable`)
)

// plainTypes have a fixed set of attributes, so a missing one means that the value has the wrong type.
var plainTypes = map[string]string{
	"list": "a list", "MaskedList": "a list", "ListProxy": "a list", "tuple": "a list", "set": "a set",
	"str": "text", "bytes": "text", "Markup": "text", "int": "a number",
	"float": "a number", "bool": "a boolean", "None": "null",
}

var (
	// mappings are the variables that Salt gives every template.
	mappings = []string{"grains", "opts", "pillar", "salt"}
	// listFilters take a list or a mapping.
	listFilters = []string{
		"batch", "count", "dictsort", "first", "groupby", "join", "last", "length", "list", "map", "max", "min",
		"reject", "rejectattr", "reverse", "select", "selectattr", "slice", "sort", "sum", "unique",
	}
)

// FailingExpression returns the undefined or wrong-typed expression behind a Jinja error,
// as written, and a hint. The expression is empty unless just one fits.
func FailingExpression(message string, excerpt *Excerpt) (expression, hint string) {
	if parts := undefinedName().FindStringSubmatch(message); parts != nil {
		return parts[1] + parts[2] + parts[3],
			"set, pass or import it first; a template gets variables through the state's context"
	}
	marked, earlier := tagsOf(excerpt)
	if parts := missingMember().FindStringSubmatch(message); parts != nil {
		return missing(parts[1], parts[2], marked, earlier, excerpt != nil && excerpt.Marked+1 == excerpt.Number)
	}
	var suspects []string
	operator := badOperands().FindStringSubmatch(message)
	for _, code := range marked {
		switch {
		case operator != nil:
			suspects = append(suspects, variableOperands(code, cmp.Or(operator[1], operator[2], "+"))...)
			hint = "convert with |int or |string, or join text with ~"
		case strings.Contains(message, "argument of type '"):
			for _, sides := range code.Operations("in") {
				if !sides[1].Literal {
					suspects = append(suspects, sides[1].Text)
				}
			}
			hint = "`in` takes a list, a mapping or text: give the value a default"
		case strings.Contains(message, "cannot be interpreted as an integer"):
			suspects = append(suspects, code.Arguments("range")...)
			hint = "convert with |int"
		case strings.Contains(message, "dictionary update sequence"):
			suspects = append(suspects, code.Arguments("update")...)
			hint = ".update() takes a mapping"
		case badLoop().MatchString(message) && code.Iterated() != "":
			suspects = append(suspects, code.Iterated())
			hint = "a loop takes a list, or a mapping's .items() for pairs"
		case badInput().MatchString(message):
			suspects = append(suspects, code.Filtered(listFilters)...)
		case strings.Contains(message, "object is not callable"):
			suspects = append(suspects, code.Callees()...)
		}
	}
	return only(suspects), hint
}

// tagsOf returns the tags that touch the marked line, and those before them.
func tagsOf(excerpt *Excerpt) (marked, earlier []jinja.Code) {
	const longest = 64 << 10 // far beyond what people write, and keeps the search for operands cheap
	if excerpt == nil {
		return nil, nil
	}
	for _, piece := range jinja.Split(strings.Join(excerpt.Lines, "\n")) {
		switch {
		case piece.Kind == jinja.Text || piece.Kind == jinja.Comment ||
			len(piece.Source) > longest || piece.Line > excerpt.Marked:
		case excerpt.Marked <= piece.Line+strings.Count(piece.Source, "\n"):
			marked = append(marked, jinja.Parse(piece.Code()))
		default:
			earlier = append(earlier, jinja.Parse(piece.Code()))
		}
	}
	return marked, earlier
}

// missing finds what lacks key. Jinja fails where an undefined value is used, which may be far
// below where it was read, so a computed key is blamed only if earlier goes back to the file's start.
func missing(pythonType, key string, marked, earlier []jinja.Code, fromStart bool) (expression, hint string) {
	accesses := append(accessesOf(marked, key), storedAccesses(earlier, marked, key)...)
	if len(accesses) == 0 && fromStart && len(accessesOf(earlier, key)) == 0 {
		accesses = accessesOf(marked, "")
	}
	actual, isPlain := plainTypes[pythonType]
	isIndex := key != "" && strings.Trim(key, "-0123456789") == ""
	var suspects []string
	for _, access := range accesses {
		switch {
		case isPlain && slices.Contains(mappings, access.Object):
		// A mapping may lack a key, but one that lacks a method is not what the template expects.
		case isPlain && !isIndex,
			access.Called && strings.Contains(strings.ToLower(pythonType), "dict") && access.Object != "salt":
			suspects = append(suspects, access.Object)
		default:
			suspects = append(suspects, access.Whole)
		}
	}
	if !slices.ContainsFunc(marked, func(code jinja.Code) bool { return code.Plucks(key) }) {
		expression = only(suspects)
	}
	switch subject := cmp.Or(expression, "the value"); {
	case actual == "a list" && slices.Contains([]string{"items", "keys", "values", "get"}, key):
		hint = fmt.Sprintf("%s is a list, and .%s() needs a mapping: remove the dashes in the data, "+
			"or loop over the list", subject, key)
	case isPlain && !isIndex:
		hint = fmt.Sprintf("%s is %s, which has no %q", subject, actual, key)
	case key == "iteritems":
		hint = "Python 3 has .items() instead"
	case strings.Contains(pythonType, "Loader"):
		hint = "the minion has no such function"
	default:
		hint = "check the name, or give a default with .get() or |default()"
	}
	return expression, hint
}

func accessesOf(tags []jinja.Code, key string) (accesses []jinja.Access) {
	for _, code := range tags {
		for _, access := range code.Accesses() {
			if access.Key == key && !access.Guarded {
				accesses = append(accesses, access)
			}
		}
	}
	return accesses
}

// storedAccesses returns the reads of key that earlier tags stored in a variable which the marked tags use.
func storedAccesses(earlier, marked []jinja.Code, key string) (accesses []jinja.Access) {
	for _, code := range earlier {
		name, value := code.Assignment()
		for _, access := range accessesOf([]jinja.Code{code}, key) {
			if access.Whole == value &&
				slices.ContainsFunc(marked, func(user jinja.Code) bool { return user.Uses(name) }) {
				accesses = append(accesses, access)
			}
		}
	}
	return accesses
}

// variableOperands returns the operands that are not literals.
// One that cannot be quoted is empty, as is a pair of literals.
func variableOperands(code jinja.Code, operator string) (operands []string) {
	for _, sides := range code.Operations(operator) {
		if sides[0].Literal && sides[1].Literal {
			operands = append(operands, "")
		}
		for _, side := range sides {
			if !side.Literal {
				operands = append(operands, side.Text)
			}
		}
	}
	return operands
}

func only(suspects []string) string {
	suspects = slices.Compact(suspects)
	if len(suspects) == 1 {
		return suspects[0]
	}
	return ""
}
