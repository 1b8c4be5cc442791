package explain

import (
	"slices"
	"strings"

	diag "github.com/admissiond/admissiond/errors"
)

// A claim stands for the leaves that say the same thing under the same prefixes.
type claim struct {
	frame   *frame
	message *message
	pattern *pattern
	key     string
}

// settle returns the place of each of the claim's leaves. Nomad goes through a job in order, so if
// as many blocks have the fault as there are leaves, they pair up. If not, the leaves get only the
// place that all those blocks share.
func (c claim) settle(leaves int) []diag.Path {
	m, suspects := c.message, c.suspects()
	if len(suspects) != leaves && m.section.reports == firstPerBlock {
		if first := where(suspects, m.isFirstFault); len(first) == leaves {
			suspects = first
		}
	}
	if len(suspects) > leaves && m.section.reports == once {
		suspects = suspects[:1]
	}
	fields := make([]*node, len(suspects))
	for i, suspect := range suspects {
		fields[i] = m.fieldOf(suspect)
	}
	shared := c.frame.place
	if common := commonPath(fields); common != nil {
		shared = common
	}
	places := make([]diag.Path, leaves)
	for i := range places {
		if places[i] = slices.Clone(shared); len(fields) == leaves {
			places[i] = fields[i].path()
		}
	}
	return places
}

// suspects returns the blocks that fit both the words of the leaf and the fault that it stands for.
func (c claim) suspects() []*node {
	f, m := c.frame, c.message
	if m.among == nil && len(f.scopes) == 1 {
		return f.scopes
	}
	suspects := where(f.roster(rosterID{pattern: c.pattern}, m.among)[c.key], m.fits)
	if len(suspects) == 0 && m.otherwise != nil {
		return f.roster(rosterID{pattern: c.pattern, fallback: true}, m.otherwise)[c.key]
	}
	return suspects
}

func (m *message) fits(block *node) bool {
	return (m.when == nil || m.when(block)) && (m.value == nil || m.value(m.fieldOf(block)))
}

func (m *message) isFirstFault(block *node) bool {
	for i := range m.section.messages {
		if earlier := &m.section.messages[i]; earlier.fits(block) {
			return earlier == m
		}
	}
	return false
}

// fieldOf picks, of the fields that take part in the fault, the first that the author chose a value for.
func (m *message) fieldOf(block *node) *node {
	if m.blame != nil {
		if field := m.blame(block); field != nil {
			return field
		}
	}
	var fallback *node
	for path := range strings.SplitSeq(m.field, " or ") {
		field := block.get(path)
		if field.written && !isUsual(field) {
			return field
		}
		if fallback == nil || (field.written && !fallback.written) {
			fallback = field
		}
	}
	return fallback
}

// usual holds the defaults of fields that can conflict with others. Jobs from the web UI arrive with
// every default filled in, and there the author's own value is the better one to point at.
var usual = map[string][]string{
	"UpdateStrategy.MaxParallel":      {"1"},
	"UpdateStrategy.MinHealthyTime":   {"10000000000"},
	"UpdateStrategy.HealthyDeadline":  {"300000000000"},
	"UpdateStrategy.ProgressDeadline": {"600000000000"},
	"MigrateStrategy.MinHealthyTime":  {"10000000000"},
	"RestartPolicy.Attempts":          {"2", "3"},
	"RestartPolicy.Interval":          {"1800000000000", "86400000000000"},
	"ReschedulePolicy.Interval":       {"86400000000000"},
	"ReschedulePolicy.MaxDelay":       {"3600000000000"},
	"LogConfig.MaxFiles":              {"10"},
	"LogConfig.MaxFileSizeMB":         {"10"},
	"Task.KillTimeout":                {"5000000000"},
}

func isUsual(field *node) bool {
	return field.parent != nil && field.parent.typ != nil &&
		slices.Contains(usual[field.parent.typ.Name+"."+field.step], field.value.Text())
}
