package locate

import (
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/jinja"
)

// placeholder stands for the output of an expression. YAML takes it for a letter.
const placeholder = "\uE000"

// A line is one line of YAML, and where in the source it comes from.
type line struct {
	text   string
	number int
	// joined is a source line that whitespace control pulled onto this one, or 0.
	joined int
	// certain lines are rendered exactly once, and repeated ones are in a loop or a macro.
	certain, repeated bool
}

// blocks tracks the statements that are open at a point of a template.
type blocks []string

var capturingSet = lazyregexp.New(`^set\s+[\w.]+\s*(\|.*)?$`)

func (b *blocks) follow(tag jinja.Piece) {
	switch word := tag.Keyword(); {
	case word == "if", word == "for", word == "macro", word == "call", word == "filter",
		strings.HasPrefix(word, "load_"), word == "set" && capturingSet().MatchString(tag.Code()):
		*b = append(*b, word)
	case len(*b) > 0 && strings.HasPrefix(word, "end") && word != "end" &&
		strings.HasPrefix((*b)[len(*b)-1], word[len("end"):]):
		*b = (*b)[:len(*b)-1]
	}
}

func (b blocks) within(prefixes ...string) bool {
	for _, word := range b {
		for _, prefix := range prefixes {
			if strings.HasPrefix(word, prefix) {
				return true
			}
		}
	}
	return false
}

// stripJinja returns what a template would render if every block ran once and every expression gave a placeholder.
func stripJinja(f *file) []line {
	var open blocks
	lines, known := []line{{number: 1, certain: true}}, f.variables()
	// Both branches of a one-line `if` would run together, so the later ones are left out.
	skipFrom := 0
	write := func(text string) {
		last := &lines[len(lines)-1]
		if skipFrom == 0 && !open.within("set", "load_") {
			if strings.TrimSpace(last.text) == "" {
				last.certain, last.repeated = len(open) == 0, open.within("for", "macro")
			}
			last.text += text
		}
	}
	for _, piece := range f.pieces {
		switch piece.Kind {
		case jinja.Text:
			for i, text := range strings.Split(piece.Source, "\n") {
				if i > 0 {
					lines, skipFrom = append(lines, line{number: piece.Line + i + 1}), 0
				}
				if text != "" {
					write(text)
				}
			}
		case jinja.Expression:
			if value, isKnown := known[piece.Code()]; isKnown {
				write(value)
			} else {
				write(placeholder)
			}
		case jinja.Statement:
			word := piece.Keyword()
			if skipFrom == 0 && (word == "else" || word == "elif") &&
				strings.TrimSpace(lines[len(lines)-1].text) != "" {
				skipFrom = len(open)
			}
			open.follow(piece)
			if len(open) < skipFrom {
				skipFrom = 0
			}
		case jinja.Comment:
		}
		if last := &lines[len(lines)-1]; strings.TrimSpace(last.text) == "" {
			last.number = piece.Line + strings.Count(piece.Source, "\n") + 1
		}
	}
	for i := range lines {
		if strings.Trim(lines[i].text, " \t"+placeholder) == "" {
			lines[i].text = "" // it may be anything, such as a macro's states
		}
	}
	return lines
}
