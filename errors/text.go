package errors

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Text returns the report as people read it: a headline that counts the
// diagnostics, then a paragraph for each. Those that differ in nothing but
// their minion share a paragraph, as do changes that differ only in place. It
// ends without a newline, and is empty for an empty report.
func (r Report) Text(style Style) string {
	if r.Empty() {
		return ""
	}
	var text strings.Builder
	const usualPlace = len("\n  group.frontend.task.server.resources.memory_max, line 10")
	text.Grow((1 + len(r.Errors) + len(r.Notices)) * usualPlace)
	text.WriteString(style.paint(bold, r.headline()))
	for _, f := range r.fold() {
		text.WriteString("\n\n")
		style.writeParagraph(&text, f)
	}
	// Done last, because markup can form where two harmless pieces meet.
	return style.disarm(text.String())
}

// each yields what [Report.All] returns, without the copy.
func (r Report) each(yield func(*Diagnostic) bool) {
	for _, list := range [...][]Diagnostic{r.Errors, r.Notices} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

func (r Report) headline() string {
	counts := map[Severity]int{}
	for d := range r.each {
		counts[d.Severity]++
	}
	var parts []string
	for _, severity := range []Severity{Error, Warning, Change} {
		if n := counts[severity]; n > 0 {
			parts = append(parts, strconv.Itoa(n)+" "+plural(string(severity), n))
		}
	}
	return strings.Join(parts, ", ")
}

func plural(noun string, n int) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// A folded diagnostic stands for count equal ones.
type folded struct {
	*Diagnostic
	count   int
	minions []string
	places  []string
}

// A likeness is what diagnostics have in common if they share a paragraph.
type likeness struct {
	severity                                     Severity
	code, detail, hint, pointer, place, injected string
	policy, context                              string
}

func (r Report) fold() []*folded {
	var list []*folded
	seen := map[likeness]*folded{}
	for d := range r.each {
		at := place(d)
		key := likeness{d.Severity, d.Code, d.Detail, d.Hint, "", "", d.InjectedBy, policyID(d), saltContext(d, nil)}
		if d.Severity != Change {
			key.pointer, key.place = d.Pointer.String(), at
		}
		f := seen[key]
		if f == nil {
			f = &folded{Diagnostic: d}
			seen[key] = f
			list = append(list, f)
		}
		f.count++
		if f.count == 1 || d.Severity == Change {
			f.places = append(f.places, at)
		}
		if d.Minion != "" {
			f.minions = append(f.minions, d.Minion)
		}
	}
	return list
}

func (s Style) writeParagraph(text *strings.Builder, f *folded) {
	color, label := severityColors[f.Severity], visible(string(f.Severity))+":"
	detail := hanging(f.Detail, len(label)+1)
	if id := policyID(f.Diagnostic); id != "" && !strings.Contains(f.Detail, "by policy "+id) {
		detail[0] += " " + s.paint(faint, "["+visible(id)+"]")
	}
	if f.count > len(f.places) {
		detail[0] += fmt.Sprintf(" (%d times)", f.count)
	}
	text.WriteString(s.paint(color, label) + " " + strings.Join(detail, "\n"))
	add := func(line string) {
		if line != "" {
			text.WriteString("\n  ")
			text.WriteString(line)
		}
	}

	add(visible(saltContext(f.Diagnostic, f.minions)))
	for _, at := range f.places {
		add(visible(at))
	}
	if f.Source != nil && f.Source.Snippet.Text != "" {
		code, carets := s.excerpt(*f.Source, color)
		add(code)
		add(carets)
	}
	if f.Hint != "" {
		add(s.paint(bold, "hint:") + " " + strings.Join(hanging(f.Hint, len("  hint: ")), "\n"))
	}
	for _, fix := range f.TextFixes() {
		label := "possible fix:"
		if fix.Safe {
			label = "fix:"
		}
		add(s.paint(bold, label) + " " + visible(fix.Title))
		for _, line := range fix.Corrected {
			code, _ := s.excerpt(line, color)
			add(code)
		}
	}
	if f.InjectedBy != "" {
		add("injected by policy " + visible(f.InjectedBy))
	}
}

// hanging splits text into at least one line. All but the first are indented
// behind a bar, so that none can pass for a line of the report's own.
func hanging(text string, indent int) []string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i, line := range lines {
		line = visible(expandTabs(strings.TrimRight(line, " \t\r")))
		if i > 0 {
			line = strings.TrimRight(fmt.Sprintf("%*s%s", indent, "| ", line), " ")
		}
		lines[i] = line
	}
	return lines
}

func policyID(d *Diagnostic) string {
	if d.Rule == nil {
		return ""
	}
	return d.Rule.ID
}

// place returns the field and the line, as in "group.web.count, web.hcl:12". Editors can open the second part.
func place(d *Diagnostic) string {
	var at Source
	if d.Source != nil {
		at = *d.Source
	}
	line := at.File
	switch {
	case at.Line > 0 && at.File != "":
		line += ":" + strconv.Itoa(at.Line)
		if at.Snippet.HidesColumn {
			line += ":" + strconv.Itoa(at.Column)
		}
	case at.Line > 0:
		line = "line " + strconv.Itoa(at.Line)
		if at.Snippet.HidesColumn {
			line += ", column " + strconv.Itoa(at.Column)
		}
	}
	if d.Field == "" {
		return commaList(d.Pointer.String(), line)
	}
	return commaList(d.Field, line)
}

func saltContext(d *Diagnostic, minions []string) string {
	minions = slices.Clone(minions)
	slices.Sort(minions)
	minions = slices.Compact(minions)
	return commaList(
		labelledNumber("command", d.Command),
		labelled(plural("minion", len(minions)), strings.Join(minions, " ")),
		labelled("sls", d.SLS),
		labelled("state", d.StateID),
		labelled("variable", d.Variable),
		labelledNumber("retcode", d.Retcode),
	)
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

func labelledNumber(label string, n *int) string {
	if n == nil {
		return ""
	}
	return labelled(label, strconv.Itoa(*n))
}

func commaList(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}
