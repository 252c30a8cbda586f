//go:build !purego

#include "go_asm.h"
#include "textflag.h"

DATA digitLimits<>+0(SB)/8, $0x4646464646464646
DATA digitLimits<>+8(SB)/8, $0x7575757575757575
GLOBL digitLimits<>(SB), RODATA|NOPTR, $16

// STORE notes that k's value, of a kind, is from BX to CX, and moves BX to its end.
#define STORE(kind) \
	MOVQ key_slot(DX), AX            \
	LEAQ (AX)(AX*2), AX              \
	MOVL BX, cell_start(DI)(AX*4)    \
	MOVL CX, cell_end(DI)(AX*4)      \
	MOVB $kind, cell_kind(DI)(AX*4)  \
	MOVQ CX, BX

// func stride(data []byte, marks marks, row []cell, i int, k *key, atValue bool) (end int, last *key, beforeValue bool)
TEXT ·stride(SB), NOSPLIT, $0-113
	CMPB ·hasStride(SB), $0
	JNE  2(PC)
	JMP  ·stridePortable(SB)

	MOVQ data_base+0(FP), SI
	MOVQ marks_base+24(FP), R8
	MOVQ row_base+48(FP), DI
	MOVQ i+72(FP), BX
	MOVQ k+80(FP), DX
	VPBROADCASTQ digitLimits<>+0(SB), X2
	VPBROADCASTQ digitLimits<>+8(SB), X3
	CMPB atValue+88(FP), $0
	JNE  value

key:
	MOVQ      key_next(DX), R9
	VMOVDQU   (SI)(BX*1), Y0
	VPCMPEQB  key_head(R9), Y0, Y0
	VPMOVMSKB Y0, AX
	ANDNQ     key_compared(R9), AX, AX
	JNE       unguessed
	ADDQ      key_length(R9), BX
	MOVQ      R9, DX

value:
	MOVBLZX (SI)(BX*1), AX
	CMPL    AX, $0x22
	JNE     number
	LEAQ    1(BX), CX

text:
	// This is marks.next.
	MOVQ   CX, AX
	SHRQ   $3, AX
	MOVL   CX, R9
	ANDL   $7, R9
	SHRXQ  R9, (R8)(AX*1), R10
	TZCNTQ R10, R10
	JCS    longText
	ADDQ   R10, CX
	CMPB   (SI)(CX*1), $0x22
	JNE    uncommon
	INCQ   CX
	STORE(const_plainString)
	JMP    key

longText:
	LEAQ 64(AX*8), CX
	JMP  text

number:
	SUBL $0x31, AX
	CMPL AX, $9
	JCC  uncommon
	MOVQ BX, CX

digits:
	// The sum takes the digits, and nothing else, to the ten greatest signed bytes.
	VPADDB    (SI)(CX*1), X2, X0
	VPCMPGTB  X3, X0, X0
	VPMOVMSKB X0, AX
	NOTL      AX
	TZCNTL    AX, AX
	ADDQ      AX, CX
	CMPL      AX, $16
	JEQ       digits
	MOVBLZX   (SI)(CX*1), AX
	CMPL      AX, $0x2c
	JEQ       natural
	CMPL      AX, $0x7d
	JNE       uncommon

natural:
	STORE(const_natural)
	JMP key

uncommon:
	MOVB $1, beforeValue+112(FP)
	JMP  done

unguessed:
	MOVB $0, beforeValue+112(FP)

done:
	VZEROUPPER
	MOVQ BX, end+96(FP)
	MOVQ DX, last+104(FP)
	RET
