package locate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/jinja"
	"github.com/admissiond/admissiond/internal/salt/lowstate"
	"github.com/admissiond/admissiond/rewrite"
)

// The renderer is given the source with each line's number written into it,
// so the output says where its lines come from, whatever the loops and branches.
// Python takes \x1c to \x1f for space, so -%} would strip those.
const lineMark = "\x02%d\x03"

var (
	lineMarks = lazyregexp.New("\x02(\\d+)\x03")
	readsTest = lazyregexp.New(`\bopts\b.{1,6}\btest\b`)
	pillarGet = lazyregexp.New(`salt(\[['"]pillar\.get['"]\]|\.pillar\.get)\(`)
)

// A state run compiles the pillar anew, while slsutil.renderer has the minion's copy, which may be stale.
// So a template is given the fresh one. The files that it imports cannot be, so then nothing is rendered.
const (
	withFreshPillar = `{% set pillar = salt['pillar.items']() %}`
	onlyIfFresh     = `{% if salt['pillar.items']() != pillar %}{{ raise('stale pillar') }}{% endif %}`
)

// slsutil.renderer knows nothing of a call's pillar=, so the template merges it in.
const withCallPillar = `{% set pillar = salt['slsutil.merge'](pillar, admissiond_pillar) %}`

// mayRerun reports whether f has Jinja that would see what it saw in the call.
// Otherwise it might do what the call did not.
// That rules out the master, where salt.cmd has another ID and pillar than an orchestration.
func (s *search) mayRerun(f *file) bool {
	return s.mayRender && s.Minion != "" && f.hasJinja() && f.renderer() == "jinja" &&
		s.Call.Keyword("pillarenv") == nil &&
		(s.Call.Operation() != lowstate.Plan || !slices.ContainsFunc(f.lines, readsTest().MatchString))
}

// render runs the Jinja of f again on the finding's minion. It returns nil if it may not or cannot.
func (s *search) render(f *file) *view {
	// A parent's output has no marks, and would be taken for more of the child's.
	if !s.mayRerun(f) || f.extends() != nil {
		return nil
	}
	template, context := numbered(f), rewrite.Object()
	for _, name := range []string{"tplfile", "tpldir", "tpldot", "slspath", "slsdotpath", "sls_path", "slscolonpath"} {
		context = context.With(name, rewrite.String(f.variables()[name]))
	}
	template = pillarGet().ReplaceAllString(template, "pillar|traverse(")
	if pillar := s.Call.Keyword("pillar"); pillar.Kind() == rewrite.KindObject {
		context, template = context.With("admissiond_pillar", pillar), withCallPillar+template
	}
	if slices.ContainsFunc(s.libraries(f), (*file).mentionsPillar) {
		template = onlyIfFresh + template
	} else if f.mentionsPillar() {
		template = withFreshPillar + template
	}
	// A first line of #!jinja|yaml would pick the renderers, so the template never starts with one.
	kwargs := keywords("string", "{##}"+template, "default_renderer", "jinja",
		"sls", f.sls, "saltenv", cmp.Or(f.env, "base"))
	output := s.call(s.Minion, "slsutil.renderer", kwargs.With("context", context))
	if output.Kind() != rewrite.KindString || len(output.Text()) > 8*maxFileSize {
		return nil
	}
	var lines []line
	number := 0 // a line without a mark is more of the output of the last marked one
	for text := range strings.SplitSeq(output.Text(), "\n") {
		marks := lineMarks().FindAllStringSubmatch(text, -1)
		if marks != nil {
			number, _ = strconv.Atoi(marks[0][1])
		}
		lines = append(lines, line{
			text: lineMarks().ReplaceAllString(text, ""), number: number,
			joined: joinedTo(number, text), certain: true,
		})
		if marks != nil {
			number, _ = strconv.Atoi(marks[len(marks)-1][1])
		}
	}
	return newView(f, lines)
}

func (f *file) mentionsPillar() bool {
	return slices.ContainsFunc(f.pieces, func(tag jinja.Piece) bool {
		return tag.Kind != jinja.Text && strings.Contains(tag.Source, "pillar")
	})
}

var startsEntry = lazyregexp.New(`^(- |[\w./-]+:(\s|$))`)

// joinedTo returns the source line of a key or an item that is rendered after another line's text, or 0.
func joinedTo(number int, marked string) int {
	for _, at := range lineMarks().FindAllStringSubmatchIndex(marked, -1) {
		if other, _ := strconv.Atoi(marked[at[2]:at[3]]); other != number && startsEntry().MatchString(marked[at[1]:]) {
			return other
		}
	}
	return 0
}

// numbered marks the first output of each line. Marks go beside text that is not
// space, where they do not hinder {%- -%}, and stay out of blocks whose output is a value.
func numbered(f *file) string {
	var out strings.Builder
	var open blocks
	marked := 0
	mark := func(number int) {
		if number != marked && !open.within("set", "load_", "macro", "filter", "call") {
			fmt.Fprintf(&out, lineMark, number)
			marked = number
		}
	}
	for _, piece := range f.pieces {
		if piece.Kind != jinja.Text {
			open.follow(piece)
			if piece.Kind == jinja.Statement {
				marked = 0 // the branch with this line's mark may not be taken
			}
			if code, trims := strings.CutPrefix(piece.Source, "{{-"); trims {
				out.WriteString("{{- '' }}")
				piece.Source = "{{" + code
			}
			if piece.Kind == jinja.Expression ||
				piece.Keyword() == "include" && !strings.HasPrefix(piece.Source, "{%-") {
				mark(piece.Line + 1)
			}
			out.WriteString(piece.Source)
			continue
		}
		for i, text := range strings.SplitAfter(piece.Source, "\n") {
			content := strings.TrimLeft(text, " \t\n")
			out.WriteString(text[:len(text)-len(content)])
			if content != "" {
				mark(piece.Line + i + 1)
			}
			out.WriteString(content)
		}
	}
	return out.String()
}
