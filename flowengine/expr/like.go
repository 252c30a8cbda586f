package expr

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

var (
	errLongEscape = errors.New("the escape of LIKE is more than one character")
	errLastEscape = errors.New("the pattern of LIKE ends with its escape character")
)

func likeOperators() []function {
	return []function{
		{
			name: "like", usage: "s [NOT] LIKE pattern [ESCAPE c]",
			summary: "Whether all of s matches: `%` is any text and `_` any character, unless a backslash or c comes before.",
			forms:   []form{takes(bindLike, aText, aText, aText).orOneFewer()},
		},
		{
			name: "ilike", usage: "s [NOT] ILIKE pattern [ESCAPE c]", summary: "`LIKE`, ignoring case.",
			forms: []form{takes(bindILike, aText, aText, aText).orOneFewer()},
		},
	}
}

func bindILike(b *binder, args []*Expr) *Expr {
	for i, arg := range args {
		args[i] = b.call("lower", arg)
	}
	return bindLike(b, args)
}

func bindLike(b *binder, args []*Expr) *Expr {
	if len(args) == 2 {
		args = append(args, String(`\`))
	}
	if !args[1].isKnown() || !args[2].isKnown() {
		return try(likeRow).apply(boolType, args...)
	}
	marked, err := markWildcards(nil, args[1].value.Text(0), args[2].value.Text(0))
	if err != nil {
		return b.fail(err.Error(), `an escape is one character, and is doubled to match itself, as in '%\\'`)
	}
	pattern := splitPattern(nil, marked)
	return each(func(r row) int64 { return bit(pattern.matches(r.text(0))) }).apply(boolType, args[0])
}

func likeRow(r row) (matches int64, err error) {
	if r.n.scratch, err = markWildcards(r.n.scratch[:0], r.text(1), r.text(2)); err != nil {
		return 0, err
	}
	var buffer [8]segment
	return bit(splitPattern(buffer[:0], r.n.scratch).matches(r.text(0))), nil
}

// The marks for % and _ are bytes that UTF-8 never uses.
const (
	anyText      = 0xff
	anyCharacter = 0xfe
)

// markWildcards appends pattern with its wildcards marked and its escapes removed.
func markWildcards(dst, pattern, escape []byte) ([]byte, error) {
	if countCharacters(escape) > 1 {
		return dst, errLongEscape
	}
	for ; len(pattern) > 0; pattern = pattern[1:] {
		switch {
		case len(escape) > 0 && bytes.HasPrefix(pattern, escape):
			if pattern = pattern[len(escape):]; len(pattern) == 0 {
				return dst, errLastEscape
			}
			dst = append(dst, pattern[0])
		case pattern[0] == '%':
			dst = append(dst, anyText)
		case pattern[0] == '_':
			dst = append(dst, anyCharacter)
		default:
			dst = append(dst, pattern[0])
		}
	}
	return dst, nil
}

// likePattern is the parts of a pattern before, between and after its % signs.
type likePattern []segment

type segment struct {
	text []byte
	wild bool // whether it has a _
}

func splitPattern(dst likePattern, marked []byte) likePattern {
	for more := true; more; {
		var text []byte
		text, marked, more = bytes.Cut(marked, []byte{anyText})
		dst = append(dst, segment{text, bytes.IndexByte(text, anyCharacter) >= 0})
	}
	return dst
}

// matches never backtracks: the earliest place for a segment leaves the most room
// for those after it.
func (p likePattern) matches(s []byte) bool {
	s, ok := p[0].cutPrefix(s)
	if !ok || len(p) == 1 {
		return ok && len(s) == 0
	}
	for _, middle := range p[1 : len(p)-1] {
		if s, ok = middle.cutFirst(s); !ok {
			return false
		}
	}
	return p[len(p)-1].ends(s)
}

func (g segment) cutPrefix(s []byte) (rest []byte, ok bool) {
	if !g.wild {
		return bytes.CutPrefix(s, g.text)
	}
	for _, want := range g.text {
		switch {
		case len(s) == 0:
			return nil, false
		case want == anyCharacter:
			s = s[characterOffset(s, 1):]
		case want == s[0]:
			s = s[1:]
		default:
			return nil, false
		}
	}
	return s, true
}

func (g segment) cutFirst(s []byte) (rest []byte, ok bool) {
	if !g.wild {
		_, rest, ok = bytes.Cut(s, g.text)
		return rest, ok
	}
	for i, b := range s {
		if utf8.RuneStart(b) {
			if rest, ok = g.cutPrefix(s[i:]); ok {
				break
			}
		}
	}
	return rest, ok
}

func (g segment) ends(s []byte) bool {
	if !g.wild {
		return bytes.HasSuffix(s, g.text)
	}
	_, ok := g.cutPrefix(s[characterOffset(s, -countCharacters(g.text)):])
	return ok
}
