package expr

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr/regex"
)

var errNoGroup = errors.New("the pattern has no such group")

func regexpFunctions() []function {
	withFlags := func(use regexpUse, params ...param) []form {
		use.flags = len(params) + 2
		f := takes(use.bind, append(append([]param{aText, aText}, params...), aText)...)
		if f.optional = 1; use.group {
			f.optional = 2
		}
		return []form{f}
	}
	matching := regexpUse{result: boolType, kernel: matchKernel}
	return []function{
		{name: "~", usage: "s ~ pattern", summary: "Whether any part of s matches; `!~` is the opposite.", forms: []form{takes(calling("regexp_like"), aText, aText)}},
		{
			name: "~*", usage: "s ~* pattern", summary: "The same, ignoring case; `!~*` is the opposite.",
			forms: []form{takes(func(b *binder, args []*Expr) *Expr { return b.call("regexp_like", args[0], args[1], String("i")) }, aText, aText)},
		},
		{
			name: "similar to", usage: "s [NOT] SIMILAR TO pattern [ESCAPE c]",
			summary: "`LIKE`, with the `| * + ? {m,n} ( ) [ ]` of regular expressions.",
			forms:   []form{takes(regexpUse{result: boolType, kernel: matchKernel, flags: 2, similar: true}.bind, aText, aText, aText).orOneFewer()},
		},
		{
			name: "regexp_like", aliases: []string{"regexp_matches", "regexp"}, usage: "regexp_like(s, pattern[, flags])",
			summary: "`~`. The flags are `i` to ignore case, and `n` or `m` to keep `.` within a line and let `^` and `$` match at each.", forms: withFlags(matching),
		},
		{
			name: "regexp_extract", usage: "regexp_extract(s, pattern[, group[, flags]])", summary: "The first match or one of its groups, or the empty text if there is none.",
			forms: withFlags(regexpUse{result: textType, kernel: textKernel(appendExtract), group: true}, anInteger),
		},
		{
			name: "regexp_extract_all", usage: "regexp_extract_all(s, pattern[, group[, flags]])", summary: "An array of the same for each match.",
			forms: withFlags(regexpUse{result: textsType, kernel: textKernel(appendExtracts), group: true}, anInteger),
		},
		{
			name: "regexp_match", usage: "regexp_match(s, pattern[, flags])", summary: "An array of the first match's groups, or of all of it if there are none; NULL with no match.",
			forms: withFlags(regexpUse{result: textsType, kernel: textKernel(appendGroups)}),
		},
		{
			name: "regexp_replace", usage: "regexp_replace(s, pattern, replacement[, flags])",
			summary: "s with the first match replaced, or each with the flag `g`. In the replacement, `\\1` to `\\9` are groups and `\\&` is the match.",
			forms:   withFlags(regexpUse{result: textType, kernel: textKernel(appendReplacements), global: true}, aText),
		},
		{
			name: "regexp_split_to_array", aliases: []string{"string_split_regex"}, usage: "regexp_split_to_array(s, pattern[, flags])", summary: "An array of the parts between matches.",
			forms: withFlags(regexpUse{result: textsType, kernel: textKernel(appendBetweenMatches)}),
		},
		{
			name: "regexp_count", usage: "regexp_count(s, pattern)", summary: "The number of matches.",
			forms: []form{takes(regexpUse{result: intType, kernel: countKernel, flags: 2}.bind, aText, aText)},
		},
	}
}

// regexpUse is a function of a text and a pattern.
type regexpUse struct {
	result column.Type
	kernel func(prepare func(row) (search, error)) kernel
	// flags is the position of the argument that has them, or that has the escape of SIMILAR TO.
	flags   int
	similar bool
	// group is set if the third argument is one, and global if the flag g is allowed.
	group, global bool
}

// search is what a kernel needs for one row.
type search struct {
	*regex.Matcher
	pattern *regex.Pattern
	text    []byte
	group   int
}

type regexpMemory struct {
	matcher regex.Matcher
	// patterns has the latest that were not constants, under their flags and text.
	patterns map[string]*regex.Pattern
	key      []byte
}

const keptPatterns = 128

const regexpHint = "patterns have RE2's syntax, with no back-references or look-around; put a backslash before any of \\.+*?()|[]{}^$ to match it"

func (use regexpUse) compile(pattern, flags string) (_ *regex.Pattern, err error) {
	if use.similar {
		if pattern, err = similarToRegexp(pattern, flags); err != nil {
			return nil, err
		}
		flags = ""
	}
	letters, lines := "", "(?s)"
	for _, flag := range flags {
		switch {
		case flag == 'i', flag == 'c':
			letters = map[rune]string{'i': "(?i)"}[flag]
		case flag == 's':
			lines = "(?s)"
		case flag == 'n', flag == 'm':
			lines = "(?m)"
		case flag != 'g' || !use.global:
			return nil, fmt.Errorf("%q is not one of the flags i, c, n, m, s and, to replace, g", flag)
		}
	}
	compiled, err := regex.Compile(letters + lines + pattern)
	if e, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("invalid regular expression: %s in `%.60s`", e.Code, strings.TrimPrefix(e.Expr, letters+lines))
	}
	return compiled, err
}

func (use regexpUse) bind(b *binder, args []*Expr) *Expr {
	if use.group && len(args) == 2 {
		args = append(args, bigint(0))
	}
	if len(args) == use.flags && use.similar {
		args = append(args, String(`\`))
	} else if len(args) == use.flags {
		args = append(args, String(""))
	}
	var known *regex.Pattern
	if args[1].isKnown() && args[use.flags].isKnown() {
		var err error
		if known, err = use.compile(string(args[1].value.Text(0)), string(args[use.flags].value.Text(0))); err != nil {
			return b.fail(err.Error(), regexpHint)
		} else if use.group && args[2].is(func(group int64) bool { return !hasGroup(known, group) }) {
			return b.fail(errNoGroup.Error(), fmt.Sprintf("write a group from 0, for the whole match, to %d", known.Groups()))
		}
	}
	k := use.kernel(func(r row) (s search, err error) {
		m := memory[regexpMemory](r.n)
		if s = (search{Matcher: &m.matcher, pattern: known, text: r.text(0)}); known == nil {
			s.pattern, err = m.pattern(use, r.text(1), r.text(use.flags))
		}
		if err == nil && use.group {
			if s.group = int(r.int(2)); !hasGroup(s.pattern, r.int(2)) {
				err = errNoGroup
			}
		}
		return s, err
	})
	if use.global {
		return k.swelling().apply(use.result, args...)
	}
	return k.safeIf(known != nil && (!use.group || args[2].isKnown())).apply(use.result, args...)
}

func hasGroup(p *regex.Pattern, group int64) bool { return 0 <= group && group <= int64(p.Groups()) }

func (m *regexpMemory) pattern(use regexpUse, pattern, flags []byte) (*regex.Pattern, error) {
	m.key = append(column.PackText(m.key[:0], flags), pattern...)
	if p, ok := m.patterns[string(m.key)]; ok {
		return p, nil
	}
	p, err := use.compile(string(pattern), string(flags))
	if err != nil {
		return nil, err
	}
	if m.patterns == nil || len(m.patterns) == keptPatterns {
		m.patterns = map[string]*regex.Pattern{}
	}
	m.patterns[string(m.key)] = p
	return p, nil
}
