package report

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	diag "github.com/admissiond/admissiond/errors"
	"github.com/admissiond/admissiond/policy"
)

// Explanation says, for each rule of a policy, what it gave for a target or where it stopped.
// policyDir is the folder that the rules' files are named from, if any.
func Explanation(target string, rules []policy.Explanation, policyDir string) string {
	lines := []string{target + ":"}
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	for _, rule := range rules {
		heading := fmt.Sprintf("  %s at %s:%d", rule.Name, filepath.Join(policyDir, rule.Rule.File), rule.Rule.Line)
		switch failed := rule.Failed; {
		case !rule.Ran:
			add("%s did not run", heading)
		case len(rule.Results) > 0:
			add("%s fired", heading)
			for _, result := range rule.Results {
				add("    %s", result)
			}
		case failed == nil:
			add("%s did not fire: it gave no result", heading)
		default:
			add("%s did not fire, since this did not hold:", heading)
			text := strings.Join(strings.Fields(failed.Text), " ")
			add("    %s:%d: %s", filepath.Join(policyDir, failed.File), failed.Line, text)
			for _, value := range failed.Values {
				add("      %s is %s", value.Name, value.Value)
			}
		}
	}
	if len(rules) == 0 {
		add("  no rule ran")
	}
	for i, line := range lines {
		lines[i] = diag.Style{}.Clean(line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// A Cost is the time that one policy took.
type Cost struct{ Total, Longest time.Duration }

// Profile returns a table of what each policy cost over some targets, the dearest first, and notes below it.
func Profile(costs map[string]Cost, targets int, notes []string) string {
	names := slices.SortedFunc(maps.Keys(costs), func(a, b string) int {
		return cmp.Or(cmp.Compare(costs[b].Total, costs[a].Total), cmp.Compare(a, b))
	})
	var all time.Duration
	for _, cost := range costs {
		all += cost.Total
	}
	ms := func(took time.Duration) string { return fmt.Sprintf("%.2f ms", took.Seconds()*1000) }
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POLICY\tMEAN\tLONGEST\tSHARE")
	for _, name := range names {
		cost := costs[name]
		mean, share := cost.Total/time.Duration(max(targets, 1)), 100*cost.Total.Seconds()/all.Seconds()
		fmt.Fprintf(table, "%s\t%s\t%s\t%.0f%%\n", diag.Style{}.Clean(name), ms(mean), ms(cost.Longest), share)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	for _, note := range notes {
		fmt.Fprintln(&text, diag.Style{}.Clean(note))
	}
	return text.String()
}
