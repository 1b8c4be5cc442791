package lowstate

import (
	"errors"
	"slices"
	"strings"

	"github.com/admissiond/admissiond/internal/lazyregexp"
	"github.com/admissiond/admissiond/internal/salt/pyyaml"
	"github.com/admissiond/admissiond/rewrite"
)

// A Target says which minions a call is for.
type Target struct {
	// Expression is tgt: text, or a list of texts. It is nil for a call that runs on the master.
	Expression *rewrite.Value
	Type       string
	// Delimiter parts the keys in a grain or pillar expression. It is nil for Salt's default.
	Delimiter *rewrite.Value
}

// ListTarget returns the target of exactly these minions.
func ListTarget(minions []string) Target {
	items := make([]*rewrite.Value, len(minions))
	for i, minion := range minions {
		items[i] = rewrite.String(minion)
	}
	return Target{Expression: rewrite.List(items...), Type: "list"}
}

// Target returns the call's target.
func (c Call) Target() Target {
	return Target{c.Document.Get("tgt"), c.Document.Get("tgt_type").Text(), c.Option("delimiter")}
}

// WithTarget returns the call with another target.
func (c Call) WithTarget(target Target) Call {
	c.Document = c.Document.With("tgt", target.Expression).With("tgt_type", rewrite.String(target.Type)).
		With("options", c.Document.Get("options").With("delimiter", target.Delimiter))
	return c
}

// WithTarget returns the command with another target.
func (c Command) WithTarget(target Target) Command {
	c.Calls = slices.Clone(c.Calls)
	for i, call := range c.Calls {
		c.Calls[i] = call.WithTarget(target)
	}
	return c
}

// String is the same for equal targets.
func (t Target) String() string { return t.Type + " " + t.Expression.String() + t.Delimiter.Text() }

// Names returns the minions of a list target, and nil for any other.
func (t Target) Names() (minions []string) {
	if t.Type != "list" {
		return nil
	}
	for _, item := range t.Expression.Items() {
		minions = append(minions, item.Text())
	}
	return minions
}

// In a compound target, a letter and @ choose a matcher. E and L go by name.
var (
	dataMatcher   = lazyregexp.New(`\b[GPIJSNR]\S?@`)
	pillarMatcher = lazyregexp.New(`\b[IJ]\S?@`)
)

// ByName reports whether the minions' names alone decide what the target matches.
func (t Target) ByName() bool {
	return t.Type == "glob" || t.Type == "pcre" || t.Type == "list" ||
		t.Type == "compound" && !dataMatcher().MatchString(t.Expression.String())
}

// ReadsPillar reports whether the target goes by pillar data.
func (t Target) ReadsPillar() bool {
	return strings.Contains(t.Type, "pillar") ||
		t.Type == "compound" && pillarMatcher().MatchString(t.Expression.String())
}

// clientAndTarget returns the start of the normal form: the client and, unless it runs on the master, the target.
func clientAndTarget(client Client, written *rewrite.Value) (*rewrite.Value, error) {
	head := rewrite.Object().With("client", written.Get("client"))
	if client.isRunner() || client.isWheel() {
		return head, nil
	}
	tgt, tgtType := written.Get("tgt"), written.Get("tgt_type")
	if tgtType.IsNull() {
		tgtType = rewrite.String("glob")
	}
	isNotText := func(value *rewrite.Value) bool { return value.Kind() != rewrite.KindString }
	switch {
	case isNotText(tgtType):
		return nil, errors.New("tgt_type must be text")
	case tgt == nil || slices.ContainsFunc(pyyaml.Listed(tgt), isNotText):
		return nil, errors.New("tgt must be text, or a list of texts, that says which minions to call")
	case tgtType.Text() == "list" && tgt.Kind() == rewrite.KindString:
		var minions []*rewrite.Value
		for minion := range strings.FieldsFuncSeq(tgt.Text(), func(r rune) bool { return r == ',' }) {
			minions = append(minions, rewrite.String(minion))
		}
		tgt = rewrite.List(minions...)
	}
	return head.With("tgt", tgt).With("tgt_type", tgtType), nil
}
