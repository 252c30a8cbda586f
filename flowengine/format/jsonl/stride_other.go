//go:build !amd64 || purego

package jsonl

func stride(data []byte, marks marks, row []cell, i int, k *key, atValue bool) (int, *key, bool) {
	return stridePortable(data, marks, row, i, k, atValue)
}
