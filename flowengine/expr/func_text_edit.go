package expr

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// longestText bounds the results of the functions that can multiply a text's size.
const longestText = 64 << 20

var errLongText = errors.New("the result is longer than 64 MiB")

func textEditFunctions() []function {
	return []function{
		{
			name: "replace", usage: "replace(s, from, to)", summary: "s with each from replaced by to.",
			forms: []form{takes(bindReplace, aText, aText, aText)},
		},
		{
			name: "translate", usage: "translate(s, from, to)",
			summary: "s with each character of from replaced by the one at its place in to, or removed if there is none.",
			forms:   []form{takes(eachText(appendTranslated).gives(textType), aText, aText, aText)},
		},
		{
			name: "lpad", usage: "lpad(s, length[, fill])",
			summary: "s cut to a length, or brought to it with spaces or fill at the start.", forms: padding(true),
		},
		{name: "rpad", usage: "rpad(s, length[, fill])", summary: "`lpad`, with the fill at the end.", forms: padding(false)},
		{
			name: "repeat", usage: "repeat(s, n)", summary: "s, n times over.",
			forms: []form{takes(tryText(func(dst []byte, r row) ([]byte, error) {
				return appendRepeated(dst, r.text(0), r.int(1), longestText)
			}).swelling().gives(textType), aText, anInteger)},
		},
		{
			name: "reverse", usage: "reverse(s)", summary: "The characters in reverse order.",
			forms: []form{takes(eachText(appendReversed).gives(textType), aText)},
		},
	}
}

func bindReplace(_ *binder, args []*Expr) *Expr {
	from, to := args[1], args[2]
	shrinks := from.isKnown() && to.isKnown() && len(to.value.Bytes) <= len(from.value.Bytes)
	return tryText(appendReplaced).swelling().safeIf(shrinks).apply(textType, args...)
}

func appendReplaced(dst []byte, r row) ([]byte, error) {
	s, from, to := r.text(0), r.text(1), r.text(2)
	if len(from) == 0 {
		return append(dst, s...), nil
	}
	if growth := len(to) - len(from); growth > 0 && len(s)+growth*bytes.Count(s, from) > longestText {
		return nil, errLongText
	}
	for {
		before, after, found := bytes.Cut(s, from)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		dst, s = append(dst, to...), after
	}
}

func appendTranslated(dst []byte, r row) []byte {
	from, to := r.text(1), r.text(2)
	for c := range characters(r.text(0)).all {
		if at := bytes.IndexRune(from, c); at < 0 {
			dst = utf8.AppendRune(dst, c)
		} else {
			rest := to[characterOffset(to, countCharacters(from[:at])):]
			dst = append(dst, rest[:characterOffset(rest, 1)]...)
		}
	}
	return dst
}

// appendRepeated appends n copies of s, if they take no more than room bytes.
func appendRepeated(dst, s []byte, n int64, room int) ([]byte, error) {
	if len(s) == 0 {
		return dst, nil
	}
	if n > int64(room/len(s)) {
		return nil, errLongText
	}
	for range n {
		dst = append(dst, s...)
	}
	return dst, nil
}

func padding(atStart bool) []form {
	k := tryText(func(dst []byte, r row) (_ []byte, err error) {
		s, length, fill := r.text(0), max(r.int(1), 0), []byte(" ")
		if r.has(2) {
			fill = r.text(2)
		}
		s = s[:characterOffset(s, length)]
		if len(fill) == 0 {
			return append(dst, s...), nil
		}
		if !atStart {
			dst = append(dst, s...)
		}
		missing, step := length-countCharacters(s), countCharacters(fill)
		rest := fill[:characterOffset(fill, missing%step)]
		if dst, err = appendRepeated(dst, fill, missing/step, longestText-len(s)-len(rest)); err != nil {
			return nil, err
		}
		if dst = append(dst, rest...); atStart {
			dst = append(dst, s...)
		}
		return dst, nil
	})
	bind := func(_ *binder, args []*Expr) *Expr {
		short := args[1].is(func(length int64) bool { return length <= longestText/utf8.UTFMax })
		return k.swelling().safeIf(short).apply(textType, args...)
	}
	return []form{takes(bind, aText, anInteger, aText).orOneFewer()}
}

func appendReversed(dst []byte, r row) []byte {
	for s := r.text(0); len(s) > 0; {
		last := characterOffset(s, -1)
		dst, s = append(dst, s[last:]...), s[:last]
	}
	return dst
}
