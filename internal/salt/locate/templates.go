package locate

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
)

// excerptFile returns the file of the excerpt if Salt names it, or if it is the SLS. Otherwise it returns nil.
func (s *search) excerptFile() *file {
	var f *file
	if path := s.Clue.Excerpt.Path; path != "" {
		f = s.read(s.Clue.Env, path, "")
	} else {
		f = s.namedSLS()
	}
	if f == nil || !f.shows(s.Clue.Excerpt) {
		return nil
	}
	return f
}

func (s *search) inJinja() {
	if f := s.excerptFile(); f != nil {
		s.placeJinja(f)
	}
}

// inTemplate finds which of a state's sources has the excerpt.
func (s *search) inTemplate() {
	if s.Clue.Excerpt.Path != "" {
		s.inJinja()
		return
	}
	states := s.findState()
	if len(states) == 0 {
		return
	}
	if only := states[0]; len(states) == 1 && argument(only.state, "contents") != nil && sourcesOf(only.state) == nil {
		s.place(only.file, only.at.number) // Salt's line counts within the contents
		return
	}
	showing := s.sourcesShowing(states)
	if len(showing) != 1 {
		if output := s.render(states[0].sls); output != nil {
			showing = s.sourcesShowing(best(s.matches(states[0].sls, output)))
		}
	}
	if len(showing) == 0 {
		showing = s.sourcesShowing(s.extensions())
	}
	if len(showing) == 0 {
		showing = s.mentionedFilesShowing(states[0].sls)
	}
	if len(showing) == 1 {
		s.placeJinja(showing[0])
	}
}

func (s *search) sourcesShowing(states []match) []*file {
	return slices.DeleteFunc(s.sourceFiles(states), func(f *file) bool { return !f.shows(s.Clue.Excerpt) })
}

var (
	saltURL         = lazyregexp.New(`salt://[^\s'"{},\])]+`)
	jinjaExpression = lazyregexp.New(`\{\{.*?\}\}`)
	// concatenated is what ~ joins in between two quoted texts.
	concatenated = lazyregexp.New(`['"]\s*~[^~,)]+~\s*['"]`)
)

// mentionedFilesShowing is for a source that a macro or a variable gives. It returns the files
// that have the excerpt, among all whose address is written in the SLS or in its libraries.
func (s *search) mentionedFilesShowing(sls *file) (showing []*file) {
	for _, f := range s.withLibraries(sls) {
		text := strings.Join(f.lines, "\n")
		addresses := slices.Concat(saltURL().FindAllString(concatenated().ReplaceAllString(text, placeholder), maxFiles),
			saltURL().FindAllString(jinjaExpression().ReplaceAllString(text, placeholder), maxFiles))
		for _, address := range addresses {
			for _, source := range s.sources(sls.env, address) {
				if source.shows(s.Clue.Excerpt) && !slices.Contains(showing, source) {
					showing = append(showing, source)
				}
			}
		}
	}
	return showing
}

// sourceFiles returns the files that the states' sources may stand for, each once.
func (s *search) sourceFiles(states []match) (files []*file) {
	for _, m := range states {
		for _, source := range sourcesOf(m.state) {
			for _, f := range s.sources(m.sls.env, source.value) {
				if !slices.Contains(files, f) {
					files = append(files, f)
				}
			}
		}
	}
	return files
}

func sourcesOf(state *node) (sources []element) {
	for n := range state.below() {
		if n.key == "source" || n.key == "sources" {
			sources = append(sources, n.elements()...)
		}
	}
	return sources
}

// sources returns the files that a state's source may stand for: those that fit its placeholders, or all in its folder.
func (s *search) sources(env, source string) []*file {
	pattern, isServed := strings.CutPrefix(source, "salt://")
	if !isServed {
		return nil
	}
	pattern, query, _ := strings.Cut(pattern, "?")
	options, _ := url.ParseQuery(query)
	env, pattern = cmp.Or(options.Get("saltenv"), env), strings.Trim(strings.TrimPrefix(pattern, "./"), "/")
	read := func(path string) *file { return s.read(env, path, "") }
	if s.Clue.Function == "file.recurse" {
		pattern += "/" + placeholder
	}
	prefix, _, hasPlaceholders := strings.Cut(pattern, placeholder)
	if !hasPlaceholders {
		return inParallel([]string{pattern}, read)
	}
	paths := slices.DeleteFunc(s.list(env, folderOf(prefix)), func(path string) bool { return fit(pattern, path) == 0 })
	if files := inParallel(paths, read); s.ctx.Err() == nil && len(paths) <= maxFiles {
		return files
	}
	return nil // the excerpt may be in an unread file too
}
