package syntax

import (
	"regexp"
	"slices"
)

// secretName matches the options that hold a secret, with their likely misspellings and
// the names that other clients have for them.
const secretName = `(?:[\w.]*(?:password|secret)|(?:properties\.)?(?:sasl\.[pj]|ssl\.key\.p))[\w.]*`

// An error may be in the very option that has a secret, so these cannot lean on the parser.
var (
	secretKey = regexp.MustCompile(`(?i)^` + secretName + `$`)
	// secretOption ends where a secret begins. A bare name needs a prefix, or it could be a column's.
	secretOption = regexp.MustCompile(`(?i)(?:['"]` + secretName + `(?:'|"\s*[=:])|\b(?:sasl|ssl)[._][\w.]*(?:pas|jaas|pem)[\w.]*\s*[=:])(?:\s|[=:]|/\*.*?\*/)*`)
	// A value that is not a wholeValue is taken to go on to the end of its line.
	wholeValue  = regexp.MustCompile(`^('(?:[^']|'')*'|"[^"]*"|[^\s,)'"]*)\s*[,)]`)
	brokenValue = regexp.MustCompile(`^((?:'[^']*')?.*)`)
	variable    = regexp.MustCompile(`^'?\$\{\w+\}'?$`)
)

// IsSecret reports whether an option's value must not be shown.
func IsSecret(key, value string) bool {
	return secretKey.MatchString(key) && !variable.MatchString(value)
}

// hideSecrets returns SQL, which may be malformed, with a * for each byte of its secrets.
func hideSecrets(sql string) string {
	hidden := []byte(sql)
	for rest := hidden; ; {
		option := secretOption.FindIndex(rest)
		if option == nil {
			return string(hidden)
		}
		rest = rest[option[1]:]
		match := wholeValue.FindSubmatch(rest)
		if match == nil {
			match = brokenValue.FindSubmatch(rest)
		}
		value := match[1]
		if rest = rest[len(value):]; variable.Match(value) {
			continue
		}
		for i, c := range value {
			if !slices.Contains([]byte(lineBreaks), c) && (c != '\'' || 0 < i && i < len(value)-1) {
				value[i] = '*'
			}
		}
	}
}
