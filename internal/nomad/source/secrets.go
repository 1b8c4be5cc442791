package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// secretNames are the blocks and keys, in HCL's and JSON's spelling, whose values no snippet shows.
var secretNames = []string{
	"env", "template", "templates", "auth", "variable", "variables", "locals",
	"header", "headers", "getterheaders", "mount_flags", "mountflags",
	"vault_token", "vaulttoken", "consul_token", "consultoken", "secretid", "submission",
}

var secretWord = regexp.MustCompile(`(?i)\b(` + strings.Join(secretNames, "|") + `)\b`)

func isSecretName(name string) bool {
	return slices.ContainsFunc(secretNames, func(secret string) bool { return strings.EqualFold(name, secret) })
}

// A masker gathers the parts of a text that may be secret, for whoever reads it.
type masker struct {
	text  string
	spans []span
	// inSecret is true while the reader is under a secret name.
	inSecret bool
	// understood is the offset before which all secrets have been found.
	understood int
}

// enter notes that the reader goes under name, and returns what inSecret must be set back to.
func (m *masker) enter(name string) (wasInSecret bool) {
	wasInSecret = m.inSecret
	m.inSecret = m.inSecret || isSecretName(name)
	return wasInSecret
}

func (m *masker) hide(secret span) {
	if secret.from < secret.to {
		m.spans = append(m.spans, secret)
	}
}

// giveUp hides what follows a syntax error, where nothing tells a secret from
// the rest. The faulty line is spared as far as it cannot hold one.
func (m *masker) giveUp(fault int) {
	from := m.understood
	if !m.inSecret {
		const spared = 4096
		rest := m.text[from:min(from+spared, len(m.text))]
		faultAt := min(max(fault-from, 0), len(rest))
		if lineEnd := strings.IndexByte(rest[faultAt:], '\n'); lineEnd >= 0 {
			rest = rest[:faultAt+lineEnd]
		}
		if word := secretWord.FindStringIndex(rest); word != nil {
			rest = rest[:word[1]]
		}
		from = runeStart(m.text, from+len(rest))
	}
	m.hide(span{from, len(m.text)})
}

// secrets returns the spans in order, with those that touch joined.
func (m *masker) secrets() []span {
	slices.SortFunc(m.spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var joined []span
	for _, s := range m.spans {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}
