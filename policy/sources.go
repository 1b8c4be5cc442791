package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/admissiond/admissiond/internal/textfile"
)

const testSuffix = "_test.rego"

// sources are a folder's files, parsed.
type sources struct {
	files    fs.FS
	manifest *manifest
	modules  map[string]*ast.Module // by file, without the tests
	texts    map[string]moduleText  // what parseModules has read, by file
	data     ast.Object
	settings settings
	warnings loadWarnings
}

type moduleText struct {
	source  string
	allowV0 bool
}

func readSources(files fs.FS) (*sources, error) {
	read := &sources{files: files, texts: map[string]moduleText{}, data: ast.NewObject()}
	read.manifest = readManifest(files, &read.warnings)

	var regoErr error
	read.modules, regoErr = read.parseModules(func(name string) bool {
		return path.Ext(name) == ".rego" && !strings.HasSuffix(name, testSuffix)
	})
	if err := errors.Join(regoErr, read.eachFile(textfile.IsData, read.addData)); err != nil {
		return nil, err
	}
	read.manifest.warnOutsideRoots(read.modules, read.data, &read.warnings)
	return read, nil
}

// eachFile hands the text of every file that matches to parse, and joins the errors.
func (s *sources) eachFile(matches func(name string) bool, parse func(name string, text []byte) error) error {
	var mistakes []error
	err := fs.WalkDir(s.files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !matches(name) {
			return err
		}
		content, err := fs.ReadFile(s.files, name)
		if err != nil {
			return err
		}
		mistakes = append(mistakes, parse(name, textfile.Decode(content)))
		return nil
	})
	if err != nil {
		return err
	}
	return errors.Join(mistakes...)
}

func (s *sources) parseModules(matches func(name string) bool) (map[string]*ast.Module, error) {
	modules := map[string]*ast.Module{}
	err := s.eachFile(matches, func(name string, text []byte) (err error) {
		// A raw string would keep the carriage returns, and mean something else on Windows.
		source := strings.ReplaceAll(string(text), "\r\n", "\n")
		s.texts[name] = moduleText{source, s.manifest.isRegoV0(name)}
		modules[name], err = parseModule(name, source, s.texts[name].allowV0)
		return err
	})
	return modules, err
}

// parseModule reads Rego v1. With allowV0, it also reads the syntax and allows the builtins from before OPA 1.0.
func parseModule(name, source string, allowV0 bool) (*ast.Module, error) {
	options := ast.ParserOptions{ProcessAnnotation: true}
	// v1 goes first, because v0 would take the `if` of `x := 1 if {...}` for the name of a second rule.
	module, err := ast.ParseModuleWithOpts(name, source, options)
	if err != nil && allowV0 {
		options.RegoVersion = ast.RegoV0
		module, err = ast.ParseModuleWithOpts(name, source, options)
	}
	if err != nil {
		return nil, explainSyntax(name, err)
	}
	if allowV0 {
		module.SetRegoVersionSpan(ast.RegoVersionSpanOf(ast.RegoV0))
	}
	return module, nil
}

// explainSyntax adds the remedy to the parser's errors. OPA gives these no codes of their own.
func explainSyntax(name string, err error) error {
	list, isList := errors.AsType[ast.Errors](err)
	switch {
	case !isList && strings.HasSuffix(err.Error(), "empty module"):
		return fmt.Errorf("%s: the file is empty, or has only comments", name)
	case !isList:
		return err
	case strings.Contains(list[0].Message, "keyword is required"):
		return fmt.Errorf("%w\n(if this is Rego from before OPA 1.0, `opa fmt --v0-v1 -w %s` converts it)",
			explainAll(list), name)
	}
	return explainAll(list)
}
