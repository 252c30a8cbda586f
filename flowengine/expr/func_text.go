package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

var errCodePoint = errors.New("no character has that code")

func textFunctions() []function {
	measure := func(f func(s []byte) int64) []form {
		return []form{takes(each(func(r row) int64 { return f(r.text(0)) }).gives(intType), aText)}
	}
	test := func(f func(s, part []byte) bool) []form {
		return []form{takes(each(func(r row) int64 { return bit(f(r.text(0), r.text(1))) }).gives(boolType), aText, aText)}
	}
	convert := func(k kernel) []form { return []form{takes(k.gives(textType), aText)} }
	hash := func(k kernel) []form { return append(convert(k), takes(k.gives(textType), someBytes)) }
	countBytes := each(func(r row) int64 { return int64(len(r.text(0))) }).gives(intType)
	join := asTexts(eachText(appendPair))
	return []function{
		{
			name: "||", usage: "a || b",
			summary: "a followed by b, or NULL if either is. One of them may be of another type. It also joins two BYTEAs, two arrays, or an array and an element.",
			forms:   slices.Concat(arrayJoins(), bytesJoins(), []form{takes(join, aText, anything), takes(join, anything, aText)}),
		},
		{
			name: "concat", usage: "concat(a, …)", summary: "The arguments as text, one after another, less the NULLs.",
			forms: []form{takes(bindConcat, anything).orMore()},
		},
		{
			name: "concat_ws", usage: "concat_ws(separator, a, …)", summary: "`concat` with a separator between the values.",
			forms: []form{takes(asTexts(joinPresent()), aText, anything).orMore()},
		},
		{
			name: "length", aliases: []string{"char_length", "character_length"}, usage: "length(s)",
			summary: "The number of characters, or of bytes in a BYTEA.", forms: append(measure(countCharacters), takes(countBytes, someBytes)),
		},
		{
			name: "octet_length", usage: "octet_length(s)", summary: "The number of bytes in UTF-8, or in a BYTEA.",
			forms: []form{takes(countBytes, aText), takes(countBytes, someBytes)},
		},
		{name: "upper", usage: "upper(s)", summary: "s in upper case.", forms: convert(upperCase.kernel())},
		{name: "lower", usage: "lower(s)", summary: "s in lower case.", forms: convert(lowerCase.kernel())},
		{
			name: "initcap", usage: "initcap(s)", summary: "s with each word in lower case, but for its first letter.",
			forms: convert(eachText(appendCapitalised)),
		},
		{name: "starts_with", usage: "starts_with(s, prefix)", summary: "Whether s begins with prefix.", forms: test(bytes.HasPrefix)},
		{name: "ends_with", usage: "ends_with(s, suffix)", summary: "Whether s ends with suffix.", forms: test(bytes.HasSuffix)},
		{name: "contains", usage: "contains(s, part)", summary: "Whether part occurs in s.", forms: test(bytes.Contains)},
		{name: "ascii", usage: "ascii(s)", summary: "The Unicode code of the first character, or 0.", forms: measure(firstCode)},
		{
			name: "chr", usage: "chr(code)", summary: "The character with a Unicode code.",
			forms: []form{takes(tryText(appendCharacter).gives(textType), anInteger)},
		},
		{name: "md5", usage: "md5(s)", summary: "The MD5 hash of a text or a BYTEA, in hexadecimal.", forms: hash(eachText(appendMD5))},
		{name: "sha256", usage: "sha256(s)", summary: "The SHA-256 hash of a text or a BYTEA, in hexadecimal.", forms: hash(eachText(appendSHA256))},
		{
			name: "to_hex", usage: "to_hex(n)", summary: "An integer in hexadecimal; a negative one in two's complement.",
			forms: []form{takes(eachText(appendHex).gives(textType), anyInteger), takes(eachText(appendHex).gives(textType), anInteger)},
		},
	}
}

// asTexts returns the rule that runs k on the text of each argument.
func asTexts(k kernel) rule {
	return func(b *binder, args []*Expr) *Expr { return k.apply(textType, b.castAll(args, textType)...) }
}

func appendPair(dst []byte, r row) []byte { return append(append(dst, r.text(0)...), r.text(1)...) }

func bindConcat(b *binder, args []*Expr) *Expr {
	return b.call("concat_ws", append([]*Expr{String("")}, args...)...)
}

func joinPresent() kernel {
	k := eachText(func(dst []byte, r row) []byte {
		var separator []byte
		first := r.n.inherit(r.i, 0)
		for _, arg := range r.n.args[1:] {
			if !arg.isNull(r.i) {
				dst = append(append(dst, separator...), arg.text(r.i)...)
				separator = first.text(r.i)
			}
		}
		return dst
	})
	k.readsNulls = true
	return k
}

func appendCapitalised(dst []byte, r row) []byte {
	inWord := false
	for c := range characters(r.text(0)).all {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(c))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToUpper(c))
		}
		inWord = unicode.IsLetter(c) || unicode.IsDigit(c)
	}
	return dst
}

func firstCode(s []byte) int64 {
	for c := range characters(s).all {
		return int64(c)
	}
	return 0
}

func appendCharacter(dst []byte, r row) ([]byte, error) {
	code := r.int(0)
	if code <= 0 || code > utf8.MaxRune || !utf8.ValidRune(rune(code)) {
		return nil, errCodePoint
	}
	return utf8.AppendRune(dst, rune(code)), nil
}

func appendMD5(dst []byte, r row) []byte {
	sum := md5.Sum(r.text(0))
	return hex.AppendEncode(dst, sum[:])
}

func appendSHA256(dst []byte, r row) []byte {
	sum := sha256.Sum256(r.text(0))
	return hex.AppendEncode(dst, sum[:])
}

func appendHex(dst []byte, r row) []byte {
	n, _ := r.exact(0)
	if kind := r.n.args[0].expr.typ.Kind; kind < column.Int64 {
		n.Lo &= math.MaxUint32
	}
	return strconv.AppendUint(dst, n.Lo, 16)
}
