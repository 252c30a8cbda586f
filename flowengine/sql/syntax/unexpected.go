package syntax

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/weirstream/weir/internal/suggest"
)

// symbolHints says what to write for a symbol that the grammar has nowhere.
var symbolHints = map[string]string{
	"==":  "write =",
	"<=>": "write IS NOT DISTINCT FROM",
	"&&":  "write AND",
	"!":   "write NOT",
	"#":   "a comment begins with --",
	"//":  "a comment begins with --, and / divides",
	"=>":  "give arguments by position, without names",
	"?":   "write the value, or in a prepared statement $1, $2 and so on",
	"$":   "write the value, in single quotes if it is text; a parameter is $1, $2 and so on",
}

// takenForAlias holds the keywords whose misspellings pass for an alias, so that
// the parser stumbles only on the token after.
var takenForAlias = strings.Fields("FROM WHERE GROUP HAVING JOIN ON AS AND OR LIKE BETWEEN ORDER LIMIT")

// unexpected fails because the next token is not what was wanted. It gives hint
// only if it cannot find the slip that led here.
func (p *parser) unexpected(wanted, hint string) {
	if p.err != nil {
		return
	}
	t, previous := p.tok, p.peek(-1)
	if previous == p.bareAlias {
		if keyword := misspelt(previous, takenForAlias); keyword != "" {
			p.failMisspelt(previous, keyword)
			return
		}
	}
	if keyword := misspelt(t, p.tried); keyword != "" {
		hint = "did you mean " + keyword + "?"
	} else if instead, ok := symbolHints[t.key]; ok && hint == "" {
		hint = instead
	} else if narrow := width.Fold.String(t.key); t.kind == symbolToken && narrow != t.key {
		hint = "this is a full-width character: write " + narrow
	} else if previous.kind == stringToken && previous.To == t.From && t.isWord() {
		hint = "is a quote missing before this? Inside a string, write ' as ''"
	}
	p.failf(t, hint, "expected %s, found %s", wanted, describe(t))
}

func (p *parser) failMisspelt(t token, keyword string) {
	p.failf(t, "did you mean "+keyword+"?", "unexpected %s", describe(t))
}

// misspelt returns the keyword that t is a slip for, if any. Keywords are so short
// that most words are a few edits from one, so a slip must also keep to the
// keyword's letters.
func misspelt(t token, keywords []string) string {
	if t.kind != wordToken || reserved[t.key] || slices.Contains(keywords, t.key) {
		return ""
	}
	return suggest.Nearest(t.key, slices.DeleteFunc(slices.Clone(keywords), func(keyword string) bool {
		mayLack := min(len(keyword)/3, 1)
		return lettersNotIn(keyword, t.key) > mayLack || lettersNotIn(t.key, keyword) > 1
	}))
}

func lettersNotIn(word, other string) int {
	n := 0
	for _, r := range word {
		if !strings.ContainsRune(other, r) {
			n++
		}
	}
	return n
}

func describe(t token) string {
	switch t.kind {
	case endToken:
		return "the end of the script"
	case stringToken:
		return "a string"
	default:
		return quote(t.text)
	}
}

// quote makes a token's text fit to stand in a message, however long or strange.
func quote(text string) string {
	const longest = 60
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	return strconv.Quote(text)
}

func quoteHint(t token) string {
	return fmt.Sprintf("%s is a reserved word; as a name, write %q", t.key, t.text)
}
