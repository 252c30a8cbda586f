package syntax

import "regexp"

// secretName matches the options that hold a secret, with their likely misspellings and
// the names that other clients have for them.
const secretName = `(?i)(?:sasl[._][pj]|ssl[._]key[._]p|\w\.(?:password|secret))[\w.]*`

var (
	secretKey = regexp.MustCompile(secretName)
	// secretOption also matches a value whose quotes are wrong, or that has none.
	secretOption = regexp.MustCompile(secretName + "['\"`]?" + `\s*[=:]*\s*((?:'[^']*'?|"[^"]*"?|[^\s,)'"]+)+)`)
	variable     = regexp.MustCompile(`^'?\$\{\w+\}'?$`)
)

// IsSecret reports whether an option's value must not be shown.
func IsSecret(key, value string) bool {
	return secretKey.MatchString(key) && !variable.MatchString(value)
}

// hideSecrets returns SQL, which may be malformed, with a * for each byte of its secrets.
func hideSecrets(sql string) string {
	hidden := []byte(sql)
	for _, match := range secretOption.FindAllSubmatchIndex(hidden, -1) {
		value := hidden[match[2]:match[3]]
		if variable.Match(value) {
			continue
		}
		for i, c := range value {
			if c != '\n' && c != '\r' && (c != '\'' || 0 < i && i < len(value)-1) {
				value[i] = '*'
			}
		}
	}
	return string(hidden)
}
