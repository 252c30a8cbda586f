//go:build !purego

#include "textflag.h"
#include "splat_amd64.h"

// MARK marks 32 bytes, as markBlocksPortable does 8, and gathers their top bits in Y7.
#define MARK(from, to) \
	VMOVDQU   from(SI), Y0 \
	VPOR      Y0, Y7, Y7   \
	VPXOR     Y0, Y4, Y1   \
	VPMINUB   Y1, Y5, Y2   \
	VPCMPEQB  Y1, Y2, Y1   \
	VPCMPEQB  Y0, Y6, Y0   \
	VPOR      Y0, Y1, Y0   \
	VPMOVMSKB Y0, AX       \
	MOVL      AX, to(DI)

// func markBlocksAVX2(dst, text []byte) (ascii bool)
TEXT ·markBlocksAVX2(SB), NOSPLIT, $0-49
	MOVQ dst_base+0(FP), DI
	MOVQ text_base+24(FP), SI
	MOVQ text_len+32(FP), CX
	SPLAT(0x02, X4, Y4)
	SPLAT(0x20, X5, Y5)
	SPLAT(0x5c, X6, Y6)
	VPXOR Y7, Y7, Y7
	SHRQ  $6, CX
	JZ    done

block:
	MARK(0, 0)
	MARK(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  block

done:
	VPMOVMSKB Y7, AX
	VZEROUPPER
	TESTL     AX, AX
	SETEQ     ascii+48(FP)
	RET
