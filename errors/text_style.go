package errors

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Style says where text will be shown. The zero Style is plain text.
type Style struct {
	// Color adds ANSI colours, for a terminal.
	Color bool
	// Inert is for readers that act on markup: Nomad's UI shows warnings as
	// HTML, and its CLI swallows colour tags. "<" becomes "‹", the "&" of a
	// character reference "⅋", and "[red]" becomes "(red)".
	Inert bool
}

// Clean makes foreign text safe to show as part of one line. Control
// characters, newlines among them, and invisible ones become Go escapes.
func (s Style) Clean(text string) string { return s.disarm(visible(text)) }

func visible(text string) string {
	if isPrintableASCII(text) {
		return text
	}
	var shown strings.Builder
	shown.Grow(len(text))
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if invalid := r == utf8.RuneError && size == 1; invalid || !harmless(r) {
			shown.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			shown.WriteString(text[:size])
		}
		text = text[size:]
	}
	return shown.String()
}

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func harmless(r rune) bool {
	const nonJoiner, joiner = '\u200c', '\u200d' // ordinary spelling in Persian and in emoji
	return unicode.IsGraphic(r) || r == nonJoiner || r == joiner
}

var (
	// colorTag matches the tags of mitchellh/colorstring, which leaves other bracketed words alone.
	colorTag = regexp.MustCompile(`\[(_?(?:(?:light_|dark_)?` +
		`(?:default|black|red|green|yellow|blue|magenta|cyan|gray|white))_?` +
		`|bold|dim|underline|blink_slow|blink_fast|invert|hidden|reset|reset_bold)\]`)
	characterReference = regexp.MustCompile(`&(#|[[:alnum:]]+;)`)
)

// disarm takes out commands for CI systems, and applies Inert.
// Each stand-in is as wide as what it replaces, so carets stay in line.
func (s Style) disarm(text string) string {
	text = withoutCICommands(text)
	if !s.Inert {
		return text
	}
	text = strings.ReplaceAll(text, "<", "‹")
	if strings.Contains(text, "&") {
		text = characterReference.ReplaceAllString(text, "⅋$1")
	}
	if strings.Contains(text, "[") {
		text = colorTag.ReplaceAllString(text, "($1)")
	}
	return text
}

// An ansiStyle is the parameters of an ANSI colour sequence.
type ansiStyle string

const (
	bold  ansiStyle = "1"
	faint ansiStyle = "2"
)

var severityColors = map[Severity]ansiStyle{Error: "1;31", Warning: "1;33", Change: "1;36"}

func (s Style) paint(color ansiStyle, text string) string {
	if !s.Color {
		return text
	}
	return "\x1b[" + string(color) + "m" + text + "\x1b[0m"
}
