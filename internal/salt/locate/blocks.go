package locate

import (
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/jinja"
)

// Salt reports a fault inside a {% block %} at the line that opens the block in the
// outermost parent, although the code that ran is usually a child's.

// A spot is a line of a file, and the code of the tags that start on it.
type spot struct {
	file *file
	line int
	code string
	// certain lines run whenever their block does.
	certain bool
}

// calledBlocks returns the blocks that a tag prints again, as in {{ self.title() }}.
func calledBlocks(tag jinja.Piece) (names []string) {
	if tag.Kind == jinja.Comment {
		return nil
	}
	for _, callee := range jinja.Parse(tag.Code()).Callees() {
		if name, isBlock := strings.CutPrefix(callee, "self."); isBlock {
			names = append(names, name)
		}
	}
	return names
}

func (f *file) runsBlock(line int) bool {
	return slices.ContainsFunc(f.pieces, func(tag jinja.Piece) bool {
		return tag.Line+1 == line && (blockName(tag) != "" || calledBlocks(tag) != nil)
	})
}

// inBlock places a fault that Salt gives at a line of parent which runs a block.
func (s *search) inBlock(parent *file, given int) {
	s.Source = nil
	run := blockRun{lineage: s.lineageTo(parent), entered: map[*jinja.Piece]bool{}}
	if run.lineage == nil {
		return
	}
	run.follow(len(run.lineage)-1, "", slices.DeleteFunc(slices.Clone(parent.pieces), func(tag jinja.Piece) bool { return tag.Line+1 != given }))

	suspects := narrow(run.lines, func(at spot) bool { return at.line == s.Clue.BlockLine })
	suspects = narrow(suspects, func(at spot) bool { return s.ctx.Err() != nil || s.mayFailAt(at) })
	switch {
	case len(suspects) == 1,
		// Jinja stops at the first line that prints an undefined name.
		len(suspects) > 1 && suspects[0].certain && suspects[0].code == s.Variable:
		s.placeCulprit(suspects[0].file, suspects[0].line)
	case len(suspects) > 1 && !slices.ContainsFunc(suspects, func(at spot) bool { return at.file != suspects[0].file }):
		s.place(suspects[0].file, 0)
	}
}

// narrow returns the spots that fit, or all of them if none does.
func narrow(spots []spot, fits func(spot) bool) []spot {
	if fitting := slices.DeleteFunc(slices.Clone(spots), func(at spot) bool { return !fits(at) }); len(fitting) > 0 {
		return fitting
	}
	return spots
}

// mayFailAt reports whether a line's code has an expression that fits the error, or a variable that stores one.
func (s *search) mayFailAt(at spot) bool {
	computed := func(access jinja.Access) bool { return access.Key == "" && !access.Guarded }
	if strings.Contains(s.Detail, " has no ") && slices.ContainsFunc(jinja.Parse(at.code).Accesses(), computed) {
		return true // the key may be any
	}
	expression, _ := explain.Culprit(s.Detail, at.file.excerpt(at.line))
	return expression != "" && (uses(at.code, expression) || at.file.lineOf(expression, at.line) != at.line)
}

// A blockRun collects the lines of code that blocks run, in the versions that override the others.
type blockRun struct {
	lineage lineage
	entered map[*jinja.Piece]bool
	open    blocks
	lines   []spot
}

// enter follows a block in the first template that has it, from the given generation up.
func (r *blockRun) enter(name string, from int) {
	for generation := from; generation < len(r.lineage); generation++ {
		f := r.lineage[generation]
		if i := slices.IndexFunc(f.pieces, func(tag jinja.Piece) bool { return blockName(tag) == name }); i >= 0 {
			if opener := &f.pieces[i]; !r.entered[opener] {
				r.entered[opener] = true
				r.follow(generation, name, f.pieces[i+1:])
			}
			return
		}
	}
}

// follow reads tags up to the end of the block that they are in. The text of an inner block runs only if nothing overrides it.
func (r *blockRun) follow(generation int, block string, tags []jinja.Piece) {
	depth := 0
	for _, tag := range tags {
		if depth == 0 {
			r.open.follow(tag)
		}
		switch word := tag.Keyword(); {
		case word == "block":
			if depth++; depth == 1 {
				r.enter(blockName(tag), 0)
			}
		case word == "endblock" && depth > 0:
			depth--
		case word == "endblock" && block != "":
			return
		case depth > 0, tag.Kind == jinja.Text, tag.Kind == jinja.Comment, word == "else", strings.HasPrefix(word, "end"):
		default:
			r.add(spot{r.lineage[generation], tag.Line + 1, tag.Code(), len(r.open) == 0})
			for _, name := range calledBlocks(tag) {
				r.enter(name, 0)
			}
			if callsSuper(tag) {
				r.enter(block, generation+1)
			}
		}
	}
}

func (r *blockRun) add(at spot) {
	if last := len(r.lines) - 1; last >= 0 && r.lines[last].file == at.file && r.lines[last].line == at.line {
		r.lines[last].code += "\n" + at.code
		return
	}
	r.lines = append(r.lines, at)
}
