package rebalance_test

import (
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/weirstream/weir/rebalance"
)

func TestTheGuardHoldsAfterAMassFailureUntilAllIsCalm(t *testing.T) {
	// A letter is a member. A capital one has a second lease, and one after a dash is leaving.
	type step struct {
		second  int64
		members string
		hold    bool
	}
	for name, steps := range map[string][]step{
		"one of six":           {{1, "abcde", false}},
		"two at once":          {{1, "abcd", true}, {10, "abcd", true}, {11, "abcd", false}},
		"two close together":   {{1, "abcde", false}, {11, "abcd", true}},
		"two far apart":        {{1, "abcde", false}, {12, "abcd", false}},
		"two that restart":     {{1, "abcdEF", true}},
		"two that said so":     {{1, "abcd-ef", false}, {2, "abcd", false}},
		"joins":                {{1, "abcdefghijkl", false}},
		"a change prolongs it": {{1, "abcd", true}, {9, "abcdE", true}, {18, "abcdE", true}, {19, "abcdE", false}},
		"a change afterwards":  {{1, "abcd", true}, {12, "abcdE", false}},
	} {
		var guard rebalance.Guard
		for _, s := range append([]step{{0, "abcdef", false}}, steps...) {
			members := map[string]rebalance.Member{}
			staying, leaving, _ := strings.Cut(s.members, "-")
			for i, letter := range staying + leaving {
				members[string(unicode.ToLower(letter))] = rebalance.Member{Lease: int64(letter), Leaving: i >= len(staying)}
			}
			if guard.Observe(time.Unix(s.second, 0), members) != s.hold {
				t.Errorf("%s: wrong at %+v", name, s)
			}
		}
	}
}
