package expr

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"
)

var errSimilarEscape = errors.New("the escape of SIMILAR TO is more than one character")

// similarToRegexp translates a pattern of SIMILAR TO.
func similarToRegexp(pattern, escape string) (string, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return "", errSimilarEscape
	}
	var out strings.Builder
	escaped, brackets, classStart := false, 0, 0
	for _, r := range pattern {
		c := string(r)
		switch {
		case escaped && r < utf8.RuneSelf:
			escaped, c = false, `\`+c
		case escaped:
			escaped = false
		case c == escape:
			escaped, c = true, ""
		case r == '\\':
			c = `\\`
		case r == '[' && brackets == 0:
			brackets, classStart = 1, out.Len()+1
		case brackets > 0:
			// A ] that comes first in a class is one of its members.
			if members := out.String()[classStart:]; r == ']' && members != "" && members != "^" {
				brackets--
			} else if r == ':' && strings.HasSuffix(members, "[") {
				brackets++
			}
		case r == '%':
			c = ".*"
		case r == '_':
			c = "."
		case r == '.', r == '^', r == '$':
			c = regexp.QuoteMeta(c)
		}
		out.WriteString(c)
	}
	return "^(?:" + out.String() + ")$", nil
}
