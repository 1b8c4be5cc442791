package jobfile

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/hashicorp/nomad/api"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/rewrite"
)

func (p Parser) parseRemotely(ctx context.Context, file File) (*rewrite.Value, error) {
	variables, err := p.variables(file)
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(api.JobsParseRequest{JobHCL: file.Text, Variables: variables})
	if err != nil {
		return nil, err
	}
	status, body, err := p.Remote(ctx, request)
	switch {
	case err != nil:
		return nil, err
	case status == http.StatusOK:
		return converted(body, "the upstream")
	case status != http.StatusBadRequest:
		return nil, fmt.Errorf("the upstream could not parse it: %d %.200q", status, body)
	}
	found := explainHCL(string(body), file, variables)
	for i, d := range found {
		if strings.HasPrefix(d.Hint, "the fault is in the variables") {
			found[i].Hint = "" // it would give a place in a text that the user never saw
		}
	}
	return nil, &InvalidError{found}
}

// variables returns the one text that the route takes. As in the nomad
// CLI, files override the environment, and flags override both.
func (p Parser) variables(job File) (string, error) {
	types, values := declaredTypes(job), map[string]ctyjson.SimpleJSONValue{}
	declared := func(name string) bool {
		_, ok := types[name]
		return ok
	}
	var found []diag.Diagnostic
	set := func(name, text string) {
		value, faults := valueOf(text, types[name])
		values[name] = ctyjson.SimpleJSONValue{Value: value}
		for _, fault := range faults {
			found = append(found, explainFault(job.Name, fmt.Sprintf("<value for var.%s>", name), fault)...)
		}
	}
	for _, setting := range p.Env {
		key, text, _ := strings.Cut(setting, "=")
		if name, ours := strings.CutPrefix(key, envPrefix); ours && declared(name) {
			set(name, text)
		}
	}
	for _, file := range p.VarFiles {
		given, faults := valuesIn(file)
		maps.Copy(values, given)
		for _, fault := range faults {
			found = append(found, explainFault(file.Name, "input.hcl"+strings.TrimPrefix(fault.Subject.String(), file.Name), fault)...)
		}
	}
	for _, setting := range p.Vars {
		name, text, _ := strings.Cut(setting, "=")
		set(name, text)
	}
	// The route passes over a misspelt name, which the CLI refuses.
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if types != nil && !p.Lenient && !declared(name) {
			found = append(found, explainFault(job.Name, "<nil>", &hcl.Diagnostic{
				Summary: "Undefined variable", Detail: fmt.Sprintf("A %q variable was set, but the job does not declare it", name),
			})...)
		}
	}
	if len(found) > 0 {
		return "", &InvalidError{found}
	} else if len(values) == 0 {
		return "", nil
	}
	text, err := json.Marshal(values)
	return string(text), err
}

func explainFault(file, place string, fault *hcl.Diagnostic) []diag.Diagnostic {
	return explainHCL(fmt.Sprintf("Failed to parse job: %s: %s; %s", place, fault.Summary, fault.Detail), File{Name: file}, "")
}

var (
	declarations = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "variables"}, {Type: "variable", LabelNames: []string{"name"}}}}
	declaration  = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "default"}}}
)

// declaredTypes returns the type of each of a job's variables, or nil for a malformed job. Faults are left for Nomad to report.
func declaredTypes(job File) map[string]cty.Type {
	parsed, faults := parseHCL(job)
	if faults.HasErrors() {
		return nil
	}
	content, _, faults := parsed.Body.PartialContent(declarations)
	if faults.HasErrors() {
		return nil
	}
	types := map[string]cty.Type{}
	for _, block := range content.Blocks {
		if block.Type == "variables" {
			fallbacks, _ := block.Body.JustAttributes()
			for name, fallback := range fallbacks {
				types[name] = typeOfDefault(fallback)
			}
			continue
		}
		variable, _, _ := block.Body.PartialContent(declaration)
		if given := variable.Attributes["type"]; given != nil {
			types[block.Labels[0]], _ = typeexpr.TypeConstraint(given.Expr)
		} else {
			types[block.Labels[0]] = typeOfDefault(variable.Attributes["default"])
		}
	}
	return types
}

func typeOfDefault(fallback *hcl.Attribute) cty.Type {
	if fallback == nil {
		return cty.String
	}
	value, _ := fallback.Expr.Value(nil)
	return value.Type()
}

func parseHCL(file File) (*hcl.File, hcl.Diagnostics) {
	if file.isJSON() {
		return hcljson.Parse([]byte(file.Text), file.Name)
	}
	return hclsyntax.ParseConfig([]byte(file.Text), file.Name, hcl.InitialPos)
}

// valueOf reads a value from a flag or the environment, where strings and numbers need no quotes.
func valueOf(text string, t cty.Type) (cty.Value, hcl.Diagnostics) {
	if t == cty.NilType || t.Equals(cty.String) || t.Equals(cty.Number) {
		return cty.StringVal(text), nil
	}
	expression, faults := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
	if faults.HasErrors() {
		return cty.NilVal, faults
	}
	return expression.Value(nil)
}

func valuesIn(file File) (map[string]ctyjson.SimpleJSONValue, hcl.Diagnostics) {
	parsed, faults := parseHCL(file)
	if faults.HasErrors() {
		return nil, faults[:1] // the rest follow from the first
	}
	attributes, faults := parsed.Body.JustAttributes()
	values := map[string]ctyjson.SimpleJSONValue{}
	for name, attribute := range attributes {
		value, more := attribute.Expr.Value(nil)
		values[name], faults = ctyjson.SimpleJSONValue{Value: value}, append(faults, more...)
	}
	return values, faults
}
