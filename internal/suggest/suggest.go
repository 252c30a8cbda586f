// Package suggest finds the word that a user most likely meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to word, ignoring case, or "" if none is
// close enough to be a slip of the hand.
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	nearest, least := "", len(word)/3+2
	for _, candidate := range candidates {
		if gap := len(word) - len(candidate); gap >= least || -gap >= least {
			continue
		}
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if distance < least && distance < len(word) {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Hint returns "did you mean …?" for the nearest candidate, or else otherwise.
func Hint(word string, candidates []string, otherwise string) string {
	if nearest := Nearest(word, candidates); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	return otherwise
}
