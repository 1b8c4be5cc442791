package policy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	diag "github.com/admissiond/admissiond/errors"
)

// Load compiles the .rego files and reads the data files under files, without
// the tests. Its error lists every mistake found, one per line, with file and line.
// What is only likely to be a mistake is left for [Set.LoadWarnings].
func Load(files fs.FS, options Options) (*Set, error) {
	loadsRunning.Add(1)
	defer loadsRunning.Add(-1)
	read, err := readSources(files)
	if err != nil {
		return nil, err
	}
	set, err := newSet(read, options)
	if err != nil {
		return nil, err
	}
	set.compileQueries()
	if len(set.Interpreted()) == 0 {
		set.dropSyntax(read)
	}
	return set, nil
}

func newSet(read *sources, options Options) (*Set, error) {
	set := &Set{
		options:    options,
		store:      inmem.NewFromASTObject(read.data),
		data:       read.data,
		fieldNames: options.Model.fieldNames(),
		httpCache:  newHTTPCache(),

		loadWarnings: read.warnings,
	}
	if set.compiler = set.compile(read.modules, nil); set.compiler.Failed() {
		return nil, read.manifest.explain(explainAll(set.compiler.Errors))
	}
	if err := set.findPolicies(read.settings.webhooks); err != nil {
		return nil, read.manifest.explain(err)
	}
	set.applyDefaultModes()
	if err := errors.Join(set.checkTypes(read.modules), read.settings.applyTo(set)); err != nil {
		return nil, read.manifest.explain(err)
	}
	if err := errors.Join(set.checkWebhookHosts(), set.prepareVerifier(read.settings.signatures)); err != nil {
		return nil, err
	}
	set.warnOfOldLibrary()
	set.warnOfAbsentData()
	set.warnOfQuotedNumbers()
	set.warnOfIdleMutators()
	set.warnOfEmptyInputs()
	set.gatherDemands()
	return set, nil
}

// compile checks modules against the input schema, if there is one.
func (s *Set) compile(modules map[string]*ast.Module, input *schema) *ast.Compiler {
	ctx := context.Background()
	txn := storage.NewTransactionOrDie(ctx, s.store)
	defer s.store.Abort(ctx, txn)

	compiler := ast.NewCompiler().SetErrorLimit(0).
		WithCapabilities(capabilities(s.options.AllowNet)).
		WithEnablePrintStatements(s.options.Print != nil).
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

func mistakeIn(at diag.Rule, format string, args ...any) error {
	return mistakeAt(&ast.Location{File: at.File, Row: at.Line}, format, args...)
}

func mistakeAt(at *ast.Location, format string, args ...any) error {
	if at == nil {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s:%d: %s", at.File, at.Row, fmt.Sprintf(format, args...))
}
