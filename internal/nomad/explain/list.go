package explain

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/admissiond/admissiond/rewrite"
)

// An item is one bullet of Nomad's text: a leaf, or a list with the prefix before its heading.
type item struct {
	text  string
	items []*item // nil for a leaf
}

const (
	errorBullet   = "\n\t* "
	warningBullet = "\n* "
	headingEnd    = " occurred:"
)

var (
	errorBullets   = regexp.MustCompile(`\n\t\* `)
	warningBullets = regexp.MustCompile(`\n\t?\* `)
	heading        = regexp.MustCompile(`(\d{1,9}) (?:errors? occurred:|warnings?:\n)$`)
)

// parseLists splits text into its items. Every bullet looks the same however deep it is, so only the
// counts in the headings give the nesting; sound reports whether they add up.
func parseLists(text string, job *rewrite.Value, warnings bool) (items []*item, sound bool) {
	bullets := errorBullets
	if warnings {
		bullets = warningBullets
	}
	if masks := appendMasks(nil, job); masks != nil {
		if items, sound = nest(text, strings.NewReplacer(masks...).Replace(text), bullets); sound {
			return items, true
		}
	}
	return nest(text, text, bullets)
}

// appendMasks pairs each of the job's strings that looks like list syntax with a blank of its length.
// Nomad prints names and values raw.
func appendMasks(masks []string, v *rewrite.Value) []string {
	masks = appendMask(masks, v.Text())
	for _, element := range v.Items() {
		masks = appendMasks(masks, element)
	}
	for key, member := range v.Members() {
		masks = appendMasks(appendMask(masks, key), member)
	}
	return masks
}

func appendMask(masks []string, s string) []string {
	const longest = 256 // bounds the replacer's work for each byte of text
	if len(s) > longest || !(strings.Contains(s, errorBullet) || strings.Contains(s, warningBullet) || strings.HasSuffix(s, headingEnd)) {
		return masks
	}
	return append(masks, s, strings.Repeat("_", len(s)))
}

// nest reads the structure from masked, and takes the words from the same offsets of text.
func nest(text, masked string, bullets *regexp.Regexp) (items []*item, sound bool) {
	type openList struct {
		*item
		missing int
	}
	top := &item{}
	open := []openList{{top, 1}}
	start := 0
	for _, bullet := range append(bullets.FindAllStringIndex(masked, -1), []int{len(text), len(text)}) {
		for len(open) > 1 && open[len(open)-1].missing == 0 {
			open = open[:len(open)-1]
		}
		next, parent := &item{text: trimClosers(text[start:bullet[0]])}, &open[len(open)-1]
		parent.items = append(parent.items, next)
		parent.missing--
		if at, count := findHeading(masked[start:bullet[0]]); count > 0 && bullet[0] < len(text) {
			next.text = text[start : start+at]
			open = append(open, openList{next, count})
		}
		start = bullet[1]
	}
	sound = true
	for _, list := range open {
		sound = sound && list.missing == 0
	}
	return top.items, sound
}

// findHeading returns where the heading at the end of line starts, and how many items it announces.
func findHeading(line string) (at, count int) {
	if !strings.HasSuffix(line, headingEnd) && !strings.HasSuffix(line, ":\n") {
		return 0, 0
	}
	tail := max(0, len(line)-len("999999999 errors occurred:"))
	found := heading.FindStringSubmatchIndex(line[tail:])
	if found == nil {
		return 0, 0
	}
	count, _ = strconv.Atoi(line[tail+found[2] : tail+found[3]])
	return tail + found[0], count
}

// trimClosers drops the ends of the lists that close after a leaf. A volume mount's list is in quotes.
func trimClosers(leaf string) string {
	return strings.Trim(strings.TrimSuffix(strings.TrimRight(leaf, "\n"), "\n\n\""), "\n")
}
