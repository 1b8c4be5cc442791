package policies_test

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/open-policy-agent/opa/v1/rego"
	"go.yaml.in/yaml/v3"

	"github.com/admissiond/admissiond/internal/nomad/review"
	saltreview "github.com/admissiond/admissiond/internal/salt/review"
	"github.com/admissiond/admissiond/policies"
	"github.com/admissiond/admissiond/policy"
)

func TestUnknownLibrary(t *testing.T) {
	for _, name := range []string{"", "kubernetes", "../nomad", "nomad/lib"} {
		if _, err := policies.Library(name); err == nil {
			t.Errorf("Library(%q) gave no error", name)
		}
	}
}

// data.yaml doubles as the list of parameters, so it must show the defaults that the policies have.
func TestNomadSettingsShowTheDefaults(t *testing.T) {
	var settings struct {
		Admissiond struct {
			Policies map[string]struct {
				Params map[string]any
			}
		}
	}
	// This entry is a comment, since the policy does not load without keys.
	text := regexp.MustCompile(`\n    # signed_images:(\n    #.*)*`).ReplaceAllStringFunc(
		nomadLibrary(t)["data.yaml"], strings.NewReplacer("\n    # ", "\n    ").Replace)
	if err := yaml.Unmarshal([]byte(text), &settings); err != nil {
		t.Fatal(err)
	}
	shown := map[string]any{}
	for name, entry := range settings.Admissiond.Policies {
		if entry.Params != nil {
			shown[name] = entry.Params
		}
	}

	query := []func(*rego.Rego){rego.Query(`yaml.marshal({name: defaults | defaults := data[name].defaults})`)}
	for name, text := range nomadLibrary(t) {
		if strings.HasSuffix(name, ".rego") && !strings.HasSuffix(name, "_test.rego") {
			query = append(query, rego.Module(name, text))
		}
	}
	results, err := rego.New(query...).Eval(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var defaults map[string]any
	if err := yaml.Unmarshal([]byte(results[0].Expressions[0].String()), &defaults); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(defaults, shown); diff != "" {
		t.Errorf("-policies +data.yaml:\n%s", diff)
	}
}

// A policy that drops out of data.yaml must not start to refuse jobs.
func TestNomadPoliciesKeepTheirModesWithoutSettings(t *testing.T) {
	files := nomadLibrary(t)
	shipped := load(t, files)
	if warnings := shipped.LoadWarnings(); len(warnings) > 0 {
		t.Errorf("the library has load warnings: %q", warnings)
	}
	files["data.yaml"] = "{}"
	if diff := cmp.Diff(shipped.Modes(), load(t, files).Modes()); diff != "" {
		t.Errorf("-data.yaml +METADATA:\n%s", diff)
	}
}

// One line that only OPA's interpreter can run would make each policy that uses it several times slower.
func TestNoPolicyIsInterpreted(t *testing.T) {
	for orchestrator, model := range map[string]*policy.Model{"nomad": review.Model, "salt": saltreview.Model} {
		files := library(t, orchestrator)
		files["data.yaml"] = strings.ReplaceAll(files["data.yaml"], "mode: disabled", "mode: warn")
		if lines := loadFor(t, model, files).Interpreted(); len(lines) > 0 {
			t.Errorf("%s: %q", orchestrator, lines)
		}
	}
}

func load(t testing.TB, files map[string]string) *policy.Set {
	t.Helper()
	return loadFor(t, review.Model, files)
}

func loadFor(t testing.TB, model *policy.Model, files map[string]string) *policy.Set {
	t.Helper()
	folder := fstest.MapFS{}
	for name, text := range files {
		folder[name] = &fstest.MapFile{Data: []byte(text)}
	}
	set, err := policy.Load(folder, policy.Options{Model: model})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func nomadLibrary(t testing.TB) map[string]string {
	t.Helper()
	return library(t, "nomad")
}

// library returns the text of each file, by its path.
func library(t testing.TB, orchestrator string) map[string]string {
	t.Helper()
	library, err := policies.Library(orchestrator)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	err = fs.WalkDir(library, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(library, name)
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
