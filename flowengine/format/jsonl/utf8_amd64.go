//go:build !purego

package jsonl

import (
	"unicode/utf8"

	"golang.org/x/sys/cpu"
)

// validUTF8 is utf8.Valid with no branch for each character, which in mixed text
// would cost more than the rest of decoding does.
func validUTF8(text []byte) bool {
	whole := len(text) &^ 31
	if !cpu.X86.HasAVX2 || whole == 0 {
		return utf8.Valid(text)
	}
	last := whole - 1
	for last > whole-utf8.UTFMax && !utf8.RuneStart(text[last]) {
		last--
	}
	return validPrefixAVX2(text[:whole], &utf8Faults) && utf8.Valid(text[last:])
}

// validPrefixAVX2 checks some blocks of 32 bytes, all but their last character.
//
//go:noescape
func validPrefixAVX2(text []byte, faults *[3][16]byte) bool

// The ways in which two neighbouring bytes can be wrong, from Keiser and Lemire,
// "Validating UTF-8 In Less Than One Instruction Per Byte".
const (
	tooShort  = 1 << iota // 11______ followed by 0_______ or 11______
	tooLong               // 0_______ 10______
	overlong3             // 11100000 100_____
	tooLarge              // 11110100 and above, followed by 1001____ or 101_____
	surrogate             // 11101101 101_____
	overlong2             // 1100000_ 10______
	badFourth             // 11110000, or 11110101 and above, followed by 1000____
	// twoTails is 10______ 10______: right in a character's third and fourth
	// bytes, which must have it, and wrong elsewhere.
	twoTails

	anyLow   = tooShort | tooLong | twoTails
	aboveMax = anyLow | tooLarge | badFourth
	anyTail  = tooLong | overlong2 | twoTails
)

// utf8Faults gives the faults that are possible given the first byte's high four
// bits, its low four, and the second byte's high four. A pair has those in all three.
var utf8Faults = [3][16]byte{{
	tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong, tooLong,
	twoTails, twoTails, twoTails, twoTails,
	tooShort | overlong2, tooShort, tooShort | overlong3 | surrogate, tooShort | tooLarge | badFourth,
}, {
	anyLow | overlong2 | overlong3 | badFourth, anyLow | overlong2, anyLow, anyLow,
	anyLow | tooLarge, aboveMax, aboveMax, aboveMax,
	aboveMax, aboveMax, aboveMax, aboveMax, aboveMax, aboveMax | surrogate, aboveMax, aboveMax,
}, {
	tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort, tooShort,
	anyTail | overlong3 | badFourth, anyTail | overlong3 | tooLarge, anyTail | surrogate | tooLarge, anyTail | surrogate | tooLarge,
	tooShort, tooShort, tooShort, tooShort,
}}
