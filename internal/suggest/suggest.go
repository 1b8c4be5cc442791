// Package suggest finds the name that someone probably meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the name that given is a likely slip for, or "".
func Closest(given string, names []string) string {
	const lettersPerSlip = 4
	best, least := "", min(len(given)/lettersPerSlip+1, 3)+1
	for _, name := range names {
		if slips := levenshtein.ComputeDistance(strings.ToLower(given), strings.ToLower(name)); slips < least {
			best, least = name, slips
		}
	}
	return best
}

// Question returns `; did you mean "name"?`, to end a message with, or "".
func Question(given string, names []string) string {
	if name := Closest(given, names); name != "" {
		return fmt.Sprintf("; did you mean %q?", name)
	}
	return ""
}
