package syntax

import "strings"

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // "name" or `name`
	stringToken
	numberToken
	paramToken
	symbolToken
)

type token struct {
	Span
	kind tokenKind
	// text is the token less its quotes and escapes.
	text string
	// key is what the grammar matches: a word in upper case, or a symbol. Other
	// tokens have none, so that quoting hides a keyword.
	key string
}

// reserved holds the words that are names only when quoted, after AS or after a
// dot. Every other keyword is told from a name by the tokens around it.
var reserved = setOf(`ALL AND AS CASE CURRENT_DATE CURRENT_TIMESTAMP DISTINCT ELSE FALSE FROM HAVING
	IN IS JOIN NOT NULL ON OR SELECT THEN TRUE WHEN WHERE`)

// QuoteName spells a name so that it is read back as one.
func QuoteName(name string) string {
	tokens, err := lex(&Script{Text: name})
	if t := tokens[0]; err == nil && t.kind == wordToken && t.text == name && !reserved[t.key] && t.key != "IF" && t.key != "CONCURRENTLY" {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

func (t token) isWord() bool { return t.kind == wordToken || t.kind == quotedToken }

func (t token) isName() bool { return t.isWord() && !reserved[t.key] }

func (t token) name() Name { return Name{t.Span, t.text} }

// keyOf folds ASCII alone: Unicode's rules would make a keyword of the Turkish "ın".
func keyOf(word string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, word)
}

func setOf(keys string) map[string]bool {
	set := map[string]bool{}
	for key := range strings.FieldsSeq(keys) {
		set[key] = true
	}
	return set
}
