package expr

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

// The loops here take eight bytes at a time, as the lanes of a word.
const (
	eachLane = 0x01010101_01010101
	highBits = 0x80 * eachLane
)

// lanesEqual returns the high bit of each lane that holds b.
func lanesEqual(word uint64, b byte) uint64 {
	const lowBits = 0x7f * eachLane
	word ^= uint64(b) * eachLane
	return ^(word&lowBits + lowBits | word) & highBits
}

// asciiPrefix returns the number of bytes before the first that is not ASCII.
func asciiPrefix(s []byte) int {
	n := 0
	for n+8 <= len(s) && binary.LittleEndian.Uint64(s[n:])&highBits == 0 {
		n += 8
	}
	for n < len(s) && s[n] < utf8.RuneSelf {
		n++
	}
	return n
}

func countCharacters(s []byte) int64 {
	ascii := asciiPrefix(s)
	count := int64(ascii)
	for _, b := range s[ascii:] {
		count += bit(utf8.RuneStart(b))
	}
	return count
}

// characterOffset returns the offset of character n of s, counting from 0, or back
// from the end if n is negative. It stops at either end.
func characterOffset(s []byte, n int64) int {
	if n < 0 {
		at := len(s)
		for at > 0 && n < 0 {
			at--
			n += bit(utf8.RuneStart(s[at]))
		}
		return at
	}
	if n >= int64(len(s)) {
		return len(s)
	}
	at := asciiPrefix(s[:n])
	for n -= int64(at); at < len(s); at++ {
		if n -= bit(utf8.RuneStart(s[at])); n < 0 {
			break
		}
	}
	return at
}

// characters iterates over a text without the copy that a conversion to string makes.
type characters []byte

func (s characters) all(yield func(rune) bool) {
	for len(s) > 0 {
		c, size := utf8.DecodeRune(s)
		if s = s[size:]; !yield(c) {
			return
		}
	}
}

// letterCase is the upper or the lower case.
type letterCase struct {
	otherA  byte // the first ASCII letter of the other case
	convert func(rune) rune
}

var (
	upperCase = letterCase{'a', unicode.ToUpper}
	lowerCase = letterCase{'A', unicode.ToLower}
)

// kernel converts the bytes of a whole vector at once if they are all ASCII.
func (c letterCase) kernel() kernel {
	byRow := eachText(func(dst []byte, r row) []byte {
		s := r.text(0)
		ascii := asciiPrefix(s)
		dst = c.appendASCII(dst, s[:ascii])
		for character := range characters(s[ascii:]).all {
			dst = utf8.AppendRune(dst, c.convert(character))
		}
		return dst
	})
	return kernel{run: func(n *node) {
		if in := n.args[0].out; in.Len() == n.rows && asciiPrefix(in.Bytes) == len(in.Bytes) {
			c.convertASCII(n.out, in)
		} else {
			byRow.run(n)
		}
	}}
}

func (c letterCase) convertASCII(out, in *column.Vector) {
	out.Bytes, out.Offsets = c.appendASCII(out.Bytes, in.Bytes), append(out.Offsets[:0], in.Offsets...)
}

func (c letterCase) appendASCII(dst, s []byte) []byte {
	const letters, caseBit = 26, 0x20
	dst = slices.Grow(dst, len(s))
	// Adding these sets the high bit of a lane from the first letter on, and past the last.
	fromA, pastZ := uint64(0x80-c.otherA)*eachLane, uint64(0x80-c.otherA-letters)*eachLane
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		dst = binary.LittleEndian.AppendUint64(dst, word^((word+fromA)&^(word+pastZ)&highBits)>>2)
	}
	for _, b := range s {
		dst = append(dst, b^byte(caseBit*bit(b-c.otherA < letters)))
	}
	return dst
}
