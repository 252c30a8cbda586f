//go:build !amd64 || purego

package jsonl

func markBlocks(dst, text []byte) (ascii bool) { return markBlocksPortable(dst, text) }
