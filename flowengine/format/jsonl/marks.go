package jsonl

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// blockSize is how many bytes one word of marks covers.
const blockSize = 64

const (
	eachByte = 0x01010101_01010101
	topBits  = 0x80 * eachByte
)

// load64 returns the eight bytes at i, with the first in the lowest place.
func load64(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8]) }

// marks has a bit for each byte of a text, set where a JSON string cannot hold
// the byte as it is: at quotes, backslashes and control characters.
type marks []byte

// find marks text and the position just past it, and reports whether it is all ASCII.
func (m *marks) find(text []byte) (ascii bool) {
	whole := len(text) &^ (blockSize - 1)
	// The last block is followed by a word, for next to read into.
	size := (whole + 2*blockSize) / 8
	*m = slices.Grow((*m)[:0], size)[:size]
	var last [blockSize]byte
	copy(last[:], text[whole:])
	ascii = markBlocks(*m, text[:whole])
	return markBlocks((*m)[whole/8:], last[:]) && ascii
}

// from returns the marks from i on: at least 57 of them.
func (m marks) from(i int) uint64 { return load64(m, i>>3) >> (i & 7) }

// next returns the first marked position from i on, which is in the text or just past it.
func (m marks) next(i int) int {
	for {
		if ahead := m.from(i); ahead != 0 {
			return i + bits.TrailingZeros64(ahead)
		}
		i = i&^7 + blockSize
	}
}

// markBlocksPortable marks text, which is whole blocks, and reports whether it is all ASCII.
func markBlocksPortable(dst, text []byte) (ascii bool) {
	var all uint64
	for i := range dst[:len(text)/8] {
		word := load64(text, i*8)
		all |= word
		// Flipping bit 1 moves the quote next to the control characters. Each sum
		// then carries into the top bit of the bytes that are not what it looks for.
		low := word &^ topBits
		aboveQuote := (low ^ 0x02*eachByte) + (0x7f-' ')*eachByte
		notBackslash := (low ^ '\\'*eachByte) + 0x7f*eachByte
		marked := ^(aboveQuote&notBackslash | word) & topBits
		dst[i] = byte(marked * 0x00020408_10204081 >> 56)
	}
	return all&topBits == 0
}
