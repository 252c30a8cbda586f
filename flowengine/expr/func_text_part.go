package expr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/weirstream/weir/flowengine/column"
)

var (
	errNegativeLength = errors.New("negative length")
	errFieldZero      = errors.New("fields are numbered from 1, or back from -1")
)

func textPartFunctions() []function {
	return []function{
		{
			name: "substring", aliases: []string{"substr"}, usage: "substring(s, from[, length])",
			summary: "The characters, or the bytes of a BYTEA, from a position on, counted from 1; `SUBSTRING(s FROM a FOR n)` is the same.",
			forms:   []form{takes(bindSubstring, aText, anInteger, anInteger).orOneFewer(), takes(tryText(appendSomeBytes).gives(bytesType), someBytes, anInteger, anInteger).orOneFewer()},
		},
		{
			name: "left", usage: "left(s, n)", summary: "The first n characters, or all but the last -n.",
			forms: []form{takes(eachText(appendLeft).gives(textType), aText, anInteger)},
		},
		{
			name: "right", usage: "right(s, n)", summary: "The last n characters, or all but the first -n.",
			forms: []form{takes(eachText(appendRight).gives(textType), aText, anInteger)},
		},
		{
			name: "split_part", usage: "split_part(s, delimiter, n)",
			summary: "Field n, counted from 1 or back from -1, or the empty text if there is none.",
			forms:   []form{takes(bindSplitPart, aText, aText, anInteger)},
		},
		{
			name: "strpos", aliases: []string{"instr", "position"}, usage: "strpos(s, part)",
			summary: "The position of the first part in s, or 0; `POSITION(part IN s)` is the same.",
			forms:   []form{takes(each(findPart).gives(intType), aText, aText)},
		},
		{
			name: "btrim", aliases: []string{"trim"}, usage: "btrim(s[, characters])",
			summary: "s without spaces, or the given characters, at either end.", forms: trimming(true, true),
		},
		{name: "ltrim", usage: "ltrim(s[, characters])", summary: "`btrim` at the start only.", forms: trimming(true, false)},
		{name: "rtrim", usage: "rtrim(s[, characters])", summary: "`btrim` at the end only.", forms: trimming(false, true)},
	}
}

func bindSubstring(_ *binder, args []*Expr) *Expr {
	return tryText(appendSubstring).safeIf(len(args) == 2 || args[2].is(nonNegative)).apply(textType, args...)
}

func appendSubstring(dst []byte, r row) ([]byte, error) {
	s, from := r.text(0), max(r.int(1), -math.MaxInt64)
	s = s[characterOffset(s, max(from-1, 0)):]
	if r.has(2) {
		length := r.int(2)
		if length < 0 {
			return nil, errNegativeLength
		}
		// Positions before the first count toward the length.
		s = s[:characterOffset(s, max(length+min(from-1, 0), 0))]
	}
	return append(dst, s...), nil
}

func appendLeft(dst []byte, r row) []byte {
	s := r.text(0)
	return append(dst, s[:characterOffset(s, r.int(1))]...)
}

func appendRight(dst []byte, r row) []byte {
	s, n := r.text(0), max(r.int(1), -math.MaxInt64)
	if n == 0 {
		return dst
	}
	return append(dst, s[characterOffset(s, -n):]...)
}

func bindSplitPart(_ *binder, args []*Expr) *Expr {
	return tryText(func(dst []byte, r row) ([]byte, error) {
		if r.int(2) == 0 {
			return nil, errFieldZero
		}
		part := field(r.text(0), r.text(1), r.int(2))
		return column.AppendShort(dst, part[:cap(part)], len(part)), nil
	}).safeIf(args[2].is(nonZero)).apply(textType, args...)
}

func field(s, delimiter []byte, n int64) []byte {
	if len(delimiter) == 0 {
		if n == 1 || n == -1 {
			return s
		}
		return nil
	}
	if n < 0 {
		n += int64(bytes.Count(s, delimiter)) + 2
	}
	if len(delimiter) == 1 && n > 0 && len(s) <= 64 && cap(s) >= 64 {
		return shortField(s, delimiter[0], n)
	}
	for ; n > 0; n-- {
		first, rest, _ := bytes.Cut(s, delimiter)
		if n == 1 || len(s) == 0 {
			return first
		}
		s = rest
	}
	return nil
}

// shortField is field for a delimiter of one byte, in at most 64 bytes with room for whole words.
// Fields are mostly too short to repay a call of bytes.IndexByte for each.
func shortField(s []byte, delimiter byte, n int64) []byte {
	var ends uint64
	for at := 0; at < len(s); at += 8 {
		ends |= lanesEqual(binary.LittleEndian.Uint64(s[at:at+8]), delimiter) * gatherLanes >> 56 << (at & 63)
	}
	start := 0
	for ; n > 1 && start <= len(s); n-- {
		start, ends = bits.TrailingZeros64(ends)+1, ends&(ends-1)
	}
	return s[min(start, len(s)):min(bits.TrailingZeros64(ends), len(s))]
}

// gatherLanes multiplies the high bits of a word's lanes into its top byte.
const gatherLanes = 0x00020408_10204081

func findPart(r row) int64 {
	before, _, found := bytes.Cut(r.text(0), r.text(1))
	if !found {
		return 0
	}
	return countCharacters(before) + 1
}

func trimming(start, end bool) []form {
	k := eachText(func(dst []byte, r row) []byte {
		s, set := r.text(0), []byte(" ")
		if r.has(1) {
			set = r.text(1)
		}
		unwanted := func(c rune) bool { return bytes.ContainsRune(set, c) }
		if start {
			s = bytes.TrimLeftFunc(s, unwanted)
		}
		if end {
			s = bytes.TrimRightFunc(s, unwanted)
		}
		return append(dst, s...)
	})
	return []form{takes(k.gives(textType), aText, aText).orOneFewer()}
}
