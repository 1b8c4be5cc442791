package locate

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/explain"
	"github.com/admissiond/admissiond/internal/salt/jinja"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

const (
	// maxFileSize is far above any SLS or template that people write.
	maxFileSize = 1 << 20
	// maxFiles bounds one search's reading.
	maxFiles = 200

	byteOrderMark = "\uFEFF"
)

// A file is a source on Salt's file server.
type file struct {
	env, path string
	// sls is the name of the SLS. It is empty for any other file, such as a template.
	sls    string
	lines  []string
	pieces []jinja.Piece
	// stripped is the file with its Jinja left out.
	stripped func() *view
}

// text returns a file's text, false if there is no such file, or nil if Salt did not say.
func (s *search) text(env, filePath string) *rewrite.Value {
	return s.call(s.scope(env), "cp.get_file_str", keywords("path", "salt://"+filePath, "saltenv", env))
}

// read returns a file, or nil.
func (s *search) read(env, filePath, sls string) *file {
	return s.server.files.get(strings.Join([]string{s.scope(env), env, filePath, sls}, "\x00"), func() *file {
		text := s.text(env, filePath)
		if text.Kind() != rewrite.KindString || len(text.Text()) > maxFileSize {
			return nil
		}
		return newFile(env, filePath, sls, text.Text())
	})
}

func newFile(env, filePath, sls, text string) *file {
	text = strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
	f := &file{env: env, path: filePath, sls: sls, lines: strings.Split(text, "\n"), pieces: jinja.Split(text)}
	f.stripped = sync.OnceValue(func() *view { return newView(f, stripJinja(f)) })
	return f
}

func (s *search) readSLS(env, sls string) *file {
	stem := strings.ReplaceAll(sls, ".", "/")
	if s.text(env, stem+".sls").Kind() == rewrite.KindBool {
		stem += "/init"
	}
	return s.read(env, stem+".sls", sls)
}

// namedSLS returns the SLS that the finding names, or nil.
func (s *search) namedSLS() *file {
	if s.SLS == "" {
		return nil
	}
	return s.readSLS(s.env(), s.SLS)
}

// inWholeFile names the SLS's file without reading it.
func (s *search) inWholeFile() {
	stem := strings.ReplaceAll(s.SLS, ".", "/")
	paths := s.list(s.env(), folderOf(stem))
	for _, filePath := range []string{stem + ".sls", stem + "/init.sls"} {
		if slices.Contains(paths, filePath) {
			s.place(&file{env: s.env(), path: filePath}, 0)
			return
		}
	}
}

// list returns the paths of env that start with prefix.
func (s *search) list(env, prefix string) (paths []string) {
	listed := s.call(s.scope(env), "cp.list_master", keywords("saltenv", env, "prefix", prefix))
	for _, item := range pyyaml.Listed(listed) {
		paths = append(paths, item.Text())
	}
	return paths
}

// inParallel maps items to files, and leaves out those that cannot be read.
func inParallel[T any](items []T, read func(T) *file) (files []*file) {
	all := make([]*file, min(len(items), maxFiles))
	var reading sync.WaitGroup
	for i := range all {
		reading.Go(func() {
			defer logPanic()
			all[i] = read(items[i])
		})
	}
	reading.Wait()
	for _, f := range all {
		if f != nil {
			files = append(files, f)
		}
	}
	return files
}

// line returns a line by its number, or "".
func (f *file) line(number int) string {
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return f.lines[number-1]
}

func (f *file) hasJinja() bool {
	return len(f.pieces) > 1 || len(f.pieces) == 1 && f.pieces[0].Kind != jinja.Text
}

// renderer returns the first renderer that Salt gives the file to.
func (f *file) renderer() string {
	if parts := shebang().FindStringSubmatch(f.line(1)); parts != nil {
		return parts[1]
	}
	return "jinja"
}

var shebang = lazyregexp.New(`^#!\s*(\w+)`)

// variables returns what Salt tells a template about its own place.
func (f *file) variables() map[string]string {
	folder := folderOf(f.path)
	dotted := strings.ReplaceAll(folder, "/", ".")
	known := map[string]string{"tplfile": f.path, "tpldir": cmp.Or(folder, "."), "tpldot": dotted}
	if f.sls != "" {
		known["sls"], known["slspath"], known["slsdotpath"] = f.sls, folder, dotted
		known["sls_path"] = strings.ReplaceAll(folder, "/", "_")
		known["slscolonpath"] = strings.ReplaceAll(folder, "/", ":")
	}
	return known
}

// imported returns the file that a tag of f imports, includes or extends, or nil.
func (s *search) imported(f *file, tag jinja.Piece) *file {
	if !jinja.Parse(tag.Code()).Imports() {
		return nil
	}
	known := f.variables()
	known["tplroot"], _, _ = strings.Cut(f.path, "/") // formulas set it so
	for _, earlier := range f.pieces {
		if earlier.Kind != jinja.Statement || earlier.Line >= tag.Line {
			continue
		}
		// A name that is set twice may have either value.
		if name, value := jinja.Parse(earlier.Code()).Assignment(); name != "" && name != "tplroot" {
			if _, twice := known[name]; twice {
				known[name] = placeholder
			} else {
				known[name] = cmp.Or(jinja.Parse(value).Concatenation(known), placeholder)
			}
		}
	}
	name := jinja.Parse(tag.Code()).Template(known)
	if name == "" || strings.Contains(name, placeholder) {
		return nil
	}
	if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		name = path.Join(path.Dir(f.path), name)
	}
	return s.read(f.env, strings.TrimPrefix(path.Clean(name), "/"), "")
}

// shows reports whether the file has the excerpt at its line.
func (f *file) shows(excerpt *explain.Excerpt) bool {
	for i, line := range excerpt.Lines {
		own := f.line(excerpt.Number - excerpt.Marked + i)
		if strings.TrimSpace(strings.TrimPrefix(line, byteOrderMark)) != strings.TrimSpace(own) {
			return false
		}
	}
	return true
}

// folderOf returns what comes before the last slash.
func folderOf(filePath string) string { return filePath[:max(0, strings.LastIndex(filePath, "/"))] }
