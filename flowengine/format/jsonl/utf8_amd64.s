//go:build !purego

#include "textflag.h"
#include "splat_amd64.h"

// func validPrefixAVX2(text []byte, faults *[3][16]byte) bool
TEXT ·validPrefixAVX2(SB), NOSPLIT, $0-33
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), CX
	MOVQ           faults+24(FP), DX
	VBROADCASTI128 (DX), Y8
	VBROADCASTI128 16(DX), Y9
	VBROADCASTI128 32(DX), Y10
	SPLAT(0x0f, X11, Y11)
	SPLAT(0x60, X12, Y12)      // Less this, 111_____ keeps its top bit.
	SPLAT(0x70, X13, Y13)      // Less this, 1111____ does.
	SPLAT(0x80, X14, Y14)
	VPXOR          Y6, Y6, Y6  // the block before
	VPXOR          Y7, Y7, Y7  // the faults so far

block:
	// Y1, Y2 and Y3 get the bytes that lie 1, 2 and 3 before those of Y0.
	VMOVDQU    (SI), Y0
	VPERM2I128 $0x21, Y0, Y6, Y4
	VPALIGNR   $15, Y4, Y0, Y1
	VPALIGNR   $14, Y4, Y0, Y2
	VPALIGNR   $13, Y4, Y0, Y3
	VMOVDQA    Y0, Y6

	// Y0 gets the faults of each pair.
	VPSRLW  $4, Y1, Y4
	VPSRLW  $4, Y0, Y0
	VPAND   Y11, Y4, Y4
	VPAND   Y11, Y1, Y1
	VPAND   Y11, Y0, Y0
	VPSHUFB Y4, Y8, Y4
	VPSHUFB Y1, Y9, Y1
	VPSHUFB Y0, Y10, Y0
	VPAND   Y4, Y1, Y1
	VPAND   Y1, Y0, Y0

	// Flip twoTails in each third and fourth byte.
	VPSUBUSB Y12, Y2, Y2
	VPSUBUSB Y13, Y3, Y3
	VPOR     Y2, Y3, Y2
	VPAND    Y14, Y2, Y2
	VPXOR    Y2, Y0, Y0
	VPOR     Y0, Y7, Y7

	ADDQ $32, SI
	SUBQ $32, CX
	JG   block

	VPTEST Y7, Y7
	SETEQ  ret+32(FP)
	VZEROUPPER
	RET
