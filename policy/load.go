package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	diag "github.com/admissiond/admissiond/errors"
)

// Load compiles the .rego files and reads the data files under files, without
// the tests. Its error lists every mistake found, one per line, with file and line.
func Load(files fs.FS, options Options) (*Set, error) {
	read, err := readSources(files)
	if err != nil {
		return nil, err
	}
	set := &Set{
		options:    options,
		store:      inmem.NewFromObjectWithOpts(read.data, inmem.OptReturnASTValuesOnRead(true)),
		fieldNames: options.Model.fieldNames(),
	}
	if set.compiler = set.compile(read.modules, nil); set.compiler.Failed() {
		return nil, explainAll(set.compiler.Errors)
	}
	if err := set.findPolicies(); err != nil {
		return nil, err
	}
	if err := errors.Join(set.checkTypes(read.modules), read.settings.applyTo(set.policies)); err != nil {
		return nil, err
	}
	for d := range dialects {
		set.demands[d], set.inputNames[d] = &demand{}, slices.Sorted(maps.Keys(options.Model.inputs(d)))
	}
	for _, p := range set.policies {
		if p.mode == disabled {
			continue
		}
		for _, r := range slices.Concat(p.rules[:]...) {
			set.demands[p.dialect].include(r.demand)
		}
	}
	return set, nil
}

// sources are a folder's files, parsed.
type sources struct {
	modules  map[string]*ast.Module
	data     map[string]any
	settings settings
}

func readSources(files fs.FS) (*sources, error) {
	read := &sources{modules: map[string]*ast.Module{}, data: map[string]any{}}
	var mistakes []error
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		var parse func(string, []byte) error
		switch base := path.Base(name); {
		case path.Ext(base) == ".rego" && !strings.HasSuffix(base, "_test.rego"):
			parse = read.addModule
		case base == "data.yaml" || base == "data.yml" || base == "data.json":
			parse = read.addData
		default:
			return nil
		}
		content, err := fs.ReadFile(files, name)
		if err == nil {
			mistakes = append(mistakes, parse(name, content))
		}
		return err
	})
	return read, cmp.Or(err, errors.Join(mistakes...))
}

func (s *sources) addModule(name string, content []byte) error {
	module, err := parseModule(name, content)
	s.modules[name] = module
	return err
}

func parseModule(name string, content []byte) (*ast.Module, error) {
	// A raw string would keep the carriage returns, and mean something else on Windows.
	text := strings.ReplaceAll(strings.TrimPrefix(string(content), "\uFEFF"), "\r\n", "\n")
	module, err := ast.ParseModuleWithOpts(name, text, ast.ParserOptions{ProcessAnnotation: true})
	if list, ok := errors.AsType[ast.Errors](err); ok {
		return nil, explainAll(list)
	}
	return module, err
}

// compile checks modules against the input schema, if there is one.
func (s *Set) compile(modules map[string]*ast.Module, input *schema) *ast.Compiler {
	ctx := context.Background()
	txn := storage.NewTransactionOrDie(ctx, s.store)
	defer s.store.Abort(ctx, txn)

	compiler := ast.NewCompiler().SetErrorLimit(0).
		WithCapabilities(capabilities(s.options.AllowNet)).
		WithPathConflictsCheck(storage.NonEmpty(ctx, s.store, txn))
	if input != nil {
		compiler = compiler.WithSchemas(input.forCompiler())
	}
	compiler.Compile(modules)
	return compiler
}

var networkBuiltins = []string{ast.HTTPSend.Name, ast.NetLookupIPAddr.Name}

func capabilities(allowNet []string) *ast.Capabilities {
	all := ast.CapabilitiesForThisVersion()
	all.AllowNet = append([]string{}, allowNet...) // nil would allow every host
	if len(allowNet) == 0 {
		all.Builtins = slices.DeleteFunc(slices.Clone(all.Builtins), func(b *ast.Builtin) bool {
			return slices.Contains(networkBuiltins, b.Name)
		})
	}
	return all
}

// findPolicies sorts the compiled packages into policies and libraries.
func (s *Set) findPolicies() error {
	packages := map[string][]*ast.Rule{}
	for _, name := range slices.Sorted(maps.Keys(s.compiler.Modules)) {
		module := s.compiler.Modules[name]
		packages[packageID(module)] = append(packages[packageID(module)], module.Rules...)
	}
	var mistakes []error
	for _, id := range slices.Sorted(maps.Keys(packages)) {
		found, err := s.newPolicy(id, packages[id])
		if found != nil {
			s.policies = append(s.policies, found)
		}
		mistakes = append(mistakes, err, s.checkNames(packages[id]))
	}
	if err := errors.Join(mistakes...); err != nil {
		return err
	}
	if len(s.policies) == 0 {
		return errors.New("no policy found: no .rego file defines deny, warn or mutate")
	}
	return nil
}

func packageID(module *ast.Module) string {
	var steps []string
	for _, step := range module.Package.Path[1:] {
		name, _ := step.Value.(ast.String)
		steps = append(steps, string(name))
	}
	return strings.Join(steps, ".")
}

func nameOf(r *ast.Rule) string { return r.Head.Ref()[0].String() }

// newPolicy returns nil for a library.
func (s *Set) newPolicy(id string, all []*ast.Rule) (*policy, error) {
	var found *policy
	for d, names := range ruleNames {
		for v, name := range names {
			definitions := slices.DeleteFunc(slices.Clone(all), func(r *ast.Rule) bool {
				return nameOf(r) != name || len(r.Head.Args) > 0
			})
			if len(definitions) == 0 {
				continue
			}
			if found == nil {
				found = &policy{id: id, dialect: dialect(d), mode: enforce}
			}
			if err := s.checkDefinitions(found, dialect(d), definitions); err != nil {
				return nil, err
			}
			found.rules[v] = s.newRules(id, definitions, dialect(d) == nacp && verb(v) == mutate)
		}
	}
	if found != nil && found.dialect == native {
		return found, checkMutators(found.rules[mutate])
	}
	return found, nil
}

// newRules makes a query of each definition's own body, unless the results only
// make sense together: a JSON patch has an order, and `:=` may have a default.
func (s *Set) newRules(id string, definitions []*ast.Rule, ordered bool) []*rule {
	at := func(r *ast.Rule) diag.Rule { return diag.Rule{ID: id, File: r.Location.File, Line: r.Location.Row} }
	result := ast.NewTerm(resultVar)

	if first := definitions[0]; ordered || first.Head.RuleKind() != ast.MultiValue {
		query := ast.NewBody(ast.Equality.Expr(result, ast.NewTerm(first.Ref())))
		return []*rule{{at: at(first), query: query, whole: true, demand: s.demandOf(definitions)}}
	}
	rules := make([]*rule, len(definitions))
	for i, definition := range definitions {
		query := slices.Clone(definition.Body)
		query.Append(ast.Equality.Expr(result, definition.Head.Key))
		rules[i] = &rule{at: at(definition), query: query, demand: s.demandOf(definitions[i : i+1])}
	}
	return rules
}

// withDependencies returns rules and all that they use, however indirectly.
func (s *Set) withDependencies(rules []*ast.Rule) []*ast.Rule {
	all, seen := slices.Clone(rules), map[*ast.Rule]bool{}
	for i := 0; i < len(all); i++ {
		for branch := all[i]; branch != nil; branch = branch.Else {
			for node := range s.compiler.Graph.Dependencies(branch) {
				if used, ok := node.(*ast.Rule); ok && !seen[used] {
					seen[used] = true
					all = append(all, used)
				}
			}
		}
	}
	return all
}

func mistakeAt(at *ast.Location, format string, args ...any) error {
	if at == nil {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s:%d: %s", at.File, at.Row, fmt.Sprintf(format, args...))
}
