//go:build !purego

package jsonl

import "golang.org/x/sys/cpu"

func markBlocks(dst, text []byte) (ascii bool) {
	if !cpu.X86.HasAVX2 {
		return markBlocksPortable(dst, text)
	}
	return markBlocksAVX2(dst[:len(text)/8], text)
}

//go:noescape
func markBlocksAVX2(dst, text []byte) (ascii bool)
