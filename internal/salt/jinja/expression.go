package jinja

import (
	"regexp"
	"slices"
	"strings"
)

// Code is the inside of a tag, cut into names, literals and operators.
type Code struct {
	source string
	tokens []token
}

type token struct {
	text  string
	start int
	// partner is the index of a bracket's other half, or -1.
	partner int
}

var lexeme = regexp.MustCompile(`(?s)[\pL_][\pL\pN_]*|\d+(\.\d+)?|'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|\*\*|//|[<>=!]=|\S`)

// Parse reads the inside of a tag.
func Parse(source string) Code {
	code := Code{source: source}
	var open []int
	for i, at := range lexeme.FindAllStringIndex(source, -1) {
		code.tokens = append(code.tokens, token{source[at[0]:at[1]], at[0], -1})
		switch code.tokens[i].text {
		case "(", "[", "{":
			open = append(open, i)
		case ")", "]", "}":
			if last := len(open) - 1; last >= 0 {
				code.tokens[i].partner, code.tokens[open[last]].partner = open[last], i
				open = open[:last]
			}
		}
	}
	return code
}

// An Access reads an attribute or an item.
type Access struct {
	// Object is what is read from, and Whole the same with the access: `a.b` and `a.b['c']`.
	Object, Whole string
	// Key is the attribute or the item. It is empty if the template computes it.
	Key    string
	Called bool
	// Guarded is set if a default or a test follows, which an undefined value passes.
	Guarded bool
}

// Accesses returns every access in the code.
func (c Code) Accesses() []Access {
	var accesses []Access
	for i, t := range c.tokens {
		if t.text != "." && t.text != "[" {
			continue
		}
		first, last := c.operandStart(i-1), max(i+1, t.partner)
		if first < 0 || last >= len(c.tokens) {
			continue
		}
		access := Access{Object: c.text(first, i-1), Whole: c.text(first, last), Called: c.at(last+1) == "("}
		if key := c.at(i + 1); t.text == "." || (last == i+2 && isLiteral(key)) {
			access.Key = strings.Trim(key, `'"`)
		}
		switch c.at(last+1) + " " + c.at(last+2) {
		case "| default", "| d", "is defined", "is undefined":
			access.Guarded = true
		case "is not":
			access.Guarded = strings.HasSuffix(c.at(last+3), "defined")
		}
		accesses = append(accesses, access)
	}
	return accesses
}

// Plucks reports whether a filter reads key from each item, as in `map(attribute='key')`.
func (c Code) Plucks(key string) bool {
	for i, t := range c.tokens {
		if isLiteral(t.text) && slices.Contains(strings.Split(strings.Trim(t.text, `'"`), "."), key) &&
			slices.Contains([]string{"attribute=", "attr(", "selectattr(", "rejectattr(", "groupby("}, c.at(i-2)+c.at(i-1)) {
			return true
		}
	}
	return false
}

// Assignment returns both sides of `set name = value`, or nothing.
func (c Code) Assignment() (name, value string) {
	if c.at(0) != "set" || c.at(2) != "=" || c.at(3) == "" {
		return "", ""
	}
	return c.at(1), c.text(3, len(c.tokens)-1)
}

// Uses reports whether the code reads a variable.
func (c Code) Uses(name string) bool {
	for i, t := range c.tokens {
		if t.text == name && c.at(i-1) != "." && c.at(i-1) != "|" && c.at(i+1) != "=" {
			return true
		}
	}
	return false
}

// Filtered returns the input of each use of the filters. One that is another filter's output is empty.
func (c Code) Filtered(filters []string) (inputs []string) {
	for i, t := range c.tokens {
		if t.text == "|" && slices.Contains(filters, c.at(i+1)) {
			inputs = append(inputs, c.before(i).Text)
		}
	}
	return inputs
}

// An Operand is one side of an operator. Its text is empty if it is more than a variable, a call or a literal.
type Operand struct {
	Text    string
	Literal bool
}

// Operations returns both sides of each use of a binary operator.
func (c Code) Operations(operator string) [][2]Operand {
	var operations [][2]Operand
	for i, t := range c.tokens {
		if t.text != operator {
			continue
		}
		sides := [2]Operand{c.before(i)}
		if last := c.operandEnd(i + 1); last >= 0 && c.at(last+1) != "|" {
			sides[1] = Operand{c.text(i+1, last), last == i+1 && isLiteral(c.at(last))}
		}
		operations = append(operations, sides)
	}
	return operations
}

// before returns the operand to the left of a token.
func (c Code) before(i int) Operand {
	if first := c.operandStart(i - 1); first >= 0 && c.at(first-1) != "|" {
		return Operand{c.text(first, i-1), first == i-1 && isLiteral(c.at(first))}
	}
	return Operand{}
}

// Iterated returns what a for statement loops over, if that is a plain variable or call.
func (c Code) Iterated() string {
	if loops := c.Operations("in"); c.at(0) == "for" && len(loops) > 0 && !loops[0][1].Literal {
		return loops[0][1].Text
	}
	return ""
}

// Arguments returns the positional arguments of each call of a function or method, other than literals.
// One that is more than a variable or a call is empty.
func (c Code) Arguments(callee string) (arguments []string) {
	for i, t := range c.tokens {
		if t.text != "(" || c.at(i-1) != callee {
			continue
		}
		for first := i + 1; first < t.partner; {
			last := c.operandEnd(first)
			if last < 0 || last+1 != t.partner && c.at(last+1) != "," {
				return append(arguments, "")
			}
			if last > first || !isLiteral(c.at(first)) {
				arguments = append(arguments, c.text(first, last))
			}
			first = last + 2
		}
	}
	return arguments
}

// Callees returns what the code calls, other than filters.
func (c Code) Callees() []string {
	var callees []string
	for i, t := range c.tokens {
		if t.text == "(" && c.before(i).Text != "" {
			callees = append(callees, c.before(i).Text)
		}
	}
	return callees
}

// Imports reports whether the code is an import, an include or an extends.
func (c Code) Imports() bool {
	return slices.Contains([]string{"from", "import", "include", "extends", "import_yaml", "import_json"}, c.at(0))
}

// Template returns the file that such a tag names, as [Code.Concatenation] does.
func (c Code) Template(known map[string]string) string {
	if !c.Imports() {
		return ""
	}
	return Code{c.source, c.tokens[1:]}.Concatenation(known)
}

// Concatenation returns the text that literals and known variables add up to. It is empty if the code does more.
func (c Code) Concatenation(known map[string]string) string {
	var name strings.Builder
	for _, t := range c.tokens {
		switch value, isKnown := known[t.text]; {
		case slices.Contains([]string{"import", "as", "with", "without", "ignore"}, t.text):
			return name.String()
		case isLiteral(t.text):
			name.WriteString(strings.Trim(t.text, `'"`))
		case isKnown:
			name.WriteString(value)
		case !strings.Contains("~+()", t.text):
			return ""
		}
	}
	return name.String()
}

// operandStart returns the first token of the operand that ends at last, or -1.
func (c Code) operandStart(last int) int {
	for i := last; i >= 0; {
		switch t := c.tokens[i]; {
		case t.partner >= 0 && t.partner < i:
			if i = t.partner; !c.endsOperand(i - 1) {
				return i
			}
			i--
		case c.at(i-1) == ".":
			i -= 2
		case isName(t.text) || isLiteral(t.text):
			return i
		default:
			return -1
		}
	}
	return -1
}

// operandEnd returns the last token of the operand that starts at first, or -1.
func (c Code) operandEnd(first int) int {
	if !isName(c.at(first)) && !isLiteral(c.at(first)) {
		return -1
	}
	for last := first; ; {
		switch next := c.at(last + 1); {
		case next == "." && c.at(last+2) != "":
			last += 2
		case (next == "(" || next == "[") && c.tokens[last+1].partner > last:
			last = c.tokens[last+1].partner
		default:
			return last
		}
	}
}

func (c Code) endsOperand(i int) bool {
	return isName(c.at(i)) || c.at(i) == ")" || c.at(i) == "]" || c.at(i-1) == "."
}

func (c Code) at(i int) string {
	if i < 0 || i >= len(c.tokens) {
		return ""
	}
	return c.tokens[i].text
}

func (c Code) text(first, last int) string {
	return c.source[c.tokens[first].start : c.tokens[last].start+len(c.tokens[last].text)]
}

var (
	nameStart = regexp.MustCompile(`^[\pL_]`)
	reserved  = []string{"and", "do", "elif", "else", "for", "if", "in", "is", "not", "or", "set"}
)

func isName(text string) bool { return nameStart.MatchString(text) && !slices.Contains(reserved, text) }

func isLiteral(text string) bool { return text != "" && strings.Contains(`'"0123456789`, text[:1]) }
