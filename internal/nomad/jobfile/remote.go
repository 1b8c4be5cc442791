package jobfile

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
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
	var found []diag.Diagnostic
	set := func(name, text string) {
		value, faults := valueOf(text, types[name])
		values[name] = ctyjson.SimpleJSONValue{Value: value}
		for _, fault := range faults {
			found = append(found, explainFault(job.Name, fmt.Sprintf("<value for var.%s>", name), fault)...)
		}
	}
	for name := range types {
		if text, given := os.LookupEnv("NOMAD_VAR_" + name); given {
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

// declaredTypes returns the type of each of a job's variables. Faults are left for Nomad to report.
func declaredTypes(job File) map[string]cty.Type {
	parsed, _ := hclsyntax.ParseConfig([]byte(job.Text), job.Name, hcl.InitialPos)
	body, _ := parsed.Body.(*hclsyntax.Body)
	types := map[string]cty.Type{}
	typeOf := func(fallback *hclsyntax.Attribute) cty.Type {
		if fallback == nil {
			return cty.String
		}
		value, _ := fallback.Expr.Value(nil)
		return value.Type()
	}
	for _, block := range body.Blocks {
		switch attributes := block.Body.Attributes; {
		case block.Type == "variables":
			for name, fallback := range attributes {
				types[name] = typeOf(fallback)
			}
		case block.Type != "variable" || len(block.Labels) != 1:
		case attributes["type"] != nil:
			types[block.Labels[0]], _ = typeexpr.TypeConstraint(attributes["type"].Expr)
		default:
			types[block.Labels[0]] = typeOf(attributes["default"])
		}
	}
	return types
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
	parsed, faults := hclsyntax.ParseConfig([]byte(file.Text), file.Name, hcl.InitialPos)
	if file.isJSON() {
		parsed, faults = hcljson.Parse([]byte(file.Text), file.Name)
	}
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
