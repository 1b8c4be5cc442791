package locate

import (
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/jinja"
)

// Salt reports a fault inside a {% block %} at the line that opens the block in the
// outermost parent, although the code that ran is usually a child's.

// A lineage is a template, the one that it extends, and so on.
type lineage []*file

// A spot is a line of a file, and the code of the tags that start on it.
type spot struct {
	file *file
	line int
	code string
}

// blockName returns the name of the block that a tag opens, or "".
func blockName(tag jinja.Piece) string {
	if words := strings.Fields(tag.Code()); tag.Keyword() == "block" && len(words) > 1 {
		return words[1]
	}
	return ""
}

func (f *file) opensBlock(line int) bool {
	return slices.ContainsFunc(f.pieces, func(tag jinja.Piece) bool { return tag.Line+1 == line && blockName(tag) != "" })
}

// extends returns the tag that names the file's parent, or nil.
func (f *file) extends() *jinja.Piece {
	if i := slices.IndexFunc(f.pieces, func(tag jinja.Piece) bool { return tag.Keyword() == "extends" }); i >= 0 {
		return &f.pieces[i]
	}
	return nil
}

// inBlock places a fault that Salt gives at a line of parent which opens a block.
func (s *search) inBlock(parent *file, given int) {
	s.Source = nil
	run := blockRun{lineage: s.lineageTo(parent), entered: map[*jinja.Piece]bool{}}
	if run.lineage == nil {
		return
	}
	run.follow(len(run.lineage)-1, "", slices.DeleteFunc(slices.Clone(parent.pieces), func(tag jinja.Piece) bool { return tag.Line+1 != given }))

	suspects := slices.DeleteFunc(slices.Clone(run.lines), func(at spot) bool { return s.ctx.Err() == nil && !s.mayFailAt(at) })
	if len(suspects) == 0 {
		suspects = run.lines
	}
	switch {
	case len(suspects) == 1:
		s.placeCulprit(suspects[0].file, suspects[0].line)
	case len(suspects) > 1 && !slices.ContainsFunc(suspects, func(at spot) bool { return at.file != suspects[0].file }):
		s.place(suspects[0].file, 0)
	}
}

// mayFailAt reports whether a line's code has an expression that fits the error, or a variable that stores one.
func (s *search) mayFailAt(at spot) bool {
	expression, _ := explain.Culprit(s.Detail, at.file.excerpt(at.line))
	return expression != "" && (uses(at.code, expression) || at.file.lineOf(expression, at.line) != at.line)
}

// lineageTo returns the templates that led to parent, or nil unless there is just one way.
func (s *search) lineageTo(parent *file) (found lineage) {
	if s.Clue.Excerpt.Path == "" {
		return lineage{parent}
	}
	var ways []lineage
	for _, root := range s.renderedFiles() {
		for _, f := range append([]*file{root}, s.libraries(root)...) {
			if way := s.lineageOf(f); way[len(way)-1].path == parent.path {
				ways = append(ways, way)
			}
		}
	}
	for _, way := range ways {
		if len(way) > len(found) {
			found = way
		}
	}
	if slices.ContainsFunc(ways, func(way lineage) bool { return !slices.Contains(found, way[0]) }) {
		return nil
	}
	return found
}

// renderedFiles returns the files that Salt may have begun to render when it failed.
func (s *search) renderedFiles() (files []*file) {
	if s.Clue.Part != explain.Template {
		if f := s.namedSLS(); f != nil {
			files = append(files, f)
		}
		return files
	}
	for _, m := range s.findState() {
		for _, source := range sourcesOf(m.state) {
			files = append(files, s.sources(m.sls.env, source.value)...)
		}
	}
	return files
}

func (s *search) lineageOf(f *file) (l lineage) {
	for f != nil && !slices.Contains(l, f) && len(l) < maxFiles {
		l = append(l, f)
		tag := f.extends()
		if tag == nil {
			break
		}
		f = s.imported(f, *tag)
	}
	return l
}

// A blockRun collects the lines of code that blocks run, in the versions that override the others.
type blockRun struct {
	lineage lineage
	entered map[*jinja.Piece]bool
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
			r.add(spot{r.lineage[generation], tag.Line + 1, tag.Code()})
			if jinja.Parse(tag.Code()).Uses("super") {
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
