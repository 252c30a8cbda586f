package rowkey

import "github.com/weirstream/weir/flowengine/column"

// SortKey is one of ORDER BY.
type SortKey struct {
	Column                 int
	Descending, NullsFirst bool
}

// AppendSorted appends bytes that compare as the rows do in some order.
func AppendSorted(dst []byte, keys []SortKey, cols []*column.Vector, row int) []byte {
	// The first byte of a value is between these, and no value's bytes begin another's.
	const nullFirst, nullLast = 0x00, 0xff
	for _, key := range keys {
		switch null := cols[key.Column].Nulls.Has(row); {
		case null && key.NullsFirst:
			dst = append(dst, nullFirst)
		case null:
			dst = append(dst, nullLast)
		default:
			start := len(dst)
			dst = Append(dst, cols[key.Column:key.Column+1], row)
			for i := start; key.Descending && i < len(dst); i++ {
				dst[i] = ^dst[i]
			}
		}
	}
	return dst
}
