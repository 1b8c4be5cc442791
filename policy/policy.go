// Package policy loads, checks and evaluates Rego policies, under the modes
// and exemptions that are set beside them.
package policy

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/cache"

	"github.com/admissiond/admissiond/internal/fastrego"
	"github.com/admissiond/admissiond/internal/signatures"
	"github.com/admissiond/admissiond/internal/suggest"
	"github.com/admissiond/admissiond/internal/webhook"
	"github.com/admissiond/admissiond/rewrite"
)

// A Model is what an orchestrator offers to policies.
type Model struct {
	// Document describes what mutate patches.
	Document rewrite.Model
	// Inputs has the type of each member of input. A nil type is arbitrary JSON.
	Inputs map[string]*rewrite.Type
	// Choices has all the values of each string that can only take a few, by its reference, such as "input.operation".
	Choices map[string][]string
	// KnownValues is like Choices, but a comparison with another value is only a load warning.
	KnownValues map[string][]string
	// WhenMutated has the members of input that are the same for every subject that is not frozen.
	// An empty value means that the member is absent.
	WhenMutated map[string]string
	// Warnings offers input.warnings, which [Subject.Warnings] supplies.
	Warnings bool
	// Preflight offers input.preflight, which [Subject.Preflight] supplies. Only a rule that names it gets it.
	Preflight bool
	// OnlyByName lists the inputs that only a rule that names them gets: see [Set.Names].
	// A new input belongs here, or every stored policy that passes input whole would start to fetch it.
	OnlyByName []string
	// AfterMutation lists the inputs that describe the final document, as warnings and preflight do.
	// They are built once, and mutate cannot read them.
	AfterMutation []string
	// ReadLast, if set, is an input that holds up other requests from the moment it is read.
	// Among the enforced policies, those that name it judge last.
	ReadLast string

	// DocumentInput is the input that the paths of findings lead into. Ratchet mode compares values there.
	DocumentInput string
	// RequestInputs are the inputs that describe the request or its surroundings, and not the document.
	// Ratchet mode never waives the findings of a rule that reads one.
	RequestInputs []string

	// NACPInputs is Inputs for NACP's dialect. Nil does not offer that dialect.
	NACPInputs map[string]*rewrite.Type
}

// The inputs that are lists of diagnostics, which a result can upgrade.
const (
	warningsInput  = "warnings"
	preflightInput = "preflight"
)

func (m *Model) isOnlyByName(input string) bool {
	return slices.Contains(m.OnlyByName, input) || (m.Preflight && input == preflightInput)
}

func (m *Model) isAfterMutation(input string) bool {
	return slices.Contains(m.AfterMutation, input) ||
		(m.Warnings && input == warningsInput) || (m.Preflight && input == preflightInput)
}

// Options configure [Load].
type Options struct {
	Model *Model
	// Timeout bounds the evaluation of one subject, without its look-ups. Zero means none.
	Timeout time.Duration
	// AllowNet lists the hosts that policies may reach. Without any, there are no network builtins.
	AllowNet []string
	// EmptyInputs has, for each input that the settings of this run leave empty, the reason.
	// An enabled policy that names one gets a load warning.
	EmptyInputs map[string]string
	// NoCalls is for a command that never calls a webhook or a registry, and has at most their recorded
	// answers. The set then loads without AllowNet for them, and without reading the keys for signatures.
	NoCalls bool
	// Revision names this version of the policies. [Set.Revision] returns it.
	Revision string
	// Print gets the output of Rego's print, one Write for each line, possibly from several goroutines.
	// If it is nil, calls of print are dropped.
	Print io.Writer
	// StartSpan, if set, is called around each phase of an admission and each policy within it.
	StartSpan SpanStarter
}

// A SpanStarter starts the span of a phase ("mutate", "judge" or "advise"), or of one policy within
// it. For the phase itself, policy is empty. end gets the error, if any, whose text may quote values.
type SpanStarter func(ctx context.Context, phase, policy string) (_ context.Context, end func(error))

// A Set is one revision of the policies, compiled. It never changes, and is safe for concurrent use.
type Set struct {
	options  Options
	compiler *ast.Compiler // nil after [Set.dropSyntax]
	store    storage.Store
	data     ast.Object // what store holds
	policies []*policy  // by ID
	// ignoredPreflight has the patterns of admissiond.preflight.ignore.
	ignoredPreflight []pattern
	// demands holds, for each dialect and phase, all that the enabled policies read.
	demands [dialects][phases]demand
	// read and named have the members of input that an enabled policy
	// reads and names. They spare most requests a search of all rules.
	read, named map[string]bool
	// fieldNames has a ready term for each key that the model knows.
	fieldNames map[string]*ast.Term
	// program has the queries that run without OPA's interpreter.
	program *fastrego.Program
	// withSyntax is set by [Set.dropSyntax]. It returns the same policies, with the compiler and the rules' queries.
	withSyntax func() (*Set, error)
	// httpCache keeps the answers that http.send was asked to cache.
	httpCache cache.InterQueryCache
	// verifier is nil unless an enabled policy asks about signatures, and the set may make calls.
	verifier *signatures.Verifier
	// tracer is nil unless the set is a [Suite]'s.
	tracer   topdown.QueryTracer
	observer Observer

	loadWarnings loadWarnings
}

// Revision returns [Options.Revision].
func (s *Set) Revision() string { return s.options.Revision }

// IgnoresPreflight reports whether the settings drop the preflight findings that have this code.
func (s *Set) IgnoresPreflight(code string) bool {
	return slices.ContainsFunc(s.ignoredPreflight, func(p pattern) bool { return p.matches(code) })
}

// policyNamed returns the policy with the given ID, or an error that suggests one.
func (s *Set) policyNamed(id string) (*policy, error) {
	if i, found := slices.BinarySearchFunc(s.policies, id, compareID); found {
		return s.policies[i], nil
	}
	return nil, fmt.Errorf("there is no policy %q%s", id, suggest.Question(id, slices.Sorted(maps.Keys(s.Modes()))))
}

// A policy is a package with at least one rule that the engine asks for, or a webhook.
type policy struct {
	id      string
	dialect dialect
	rules   [verbs][]*rule
	// webhook is nil for a package.
	webhook *webhook.Endpoint

	// mode and enforceFrom hold wherever no entry of namespaces does.
	mode        mode
	enforceFrom time.Time
	namespaces  []namespaceMode
	overridable bool
	exemptions  []exemption
}

func compareID(p *policy, id string) int { return strings.Compare(p.id, id) }

type dialect uint8

const (
	native dialect = iota
	nacp
	dialects
)

type verb uint8

const (
	deny verb = iota
	warn
	mutate
	verbs
)

type phase uint8

const (
	judging phase = iota
	mutating
	phases
)

var ruleNames = [dialects][verbs]string{
	native: {deny: "deny", warn: "warn", mutate: "mutate"},
	nacp:   {deny: "errors", warn: "warnings", mutate: "patch"},
}
