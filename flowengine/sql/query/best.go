package query

import (
	"bytes"
	"iter"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
)

// maxKept is the greatest LIMIT, with its OFFSET, for which only the first rows are kept.
const maxKept = 1 << 16

// best keeps the first rows in an order. It gathers twice as many before it drops any.
type best struct {
	keys []rowkey.SortKey
	keep int
	// bytes has each row after its sort key.
	bytes, spare []byte
	rows         []kept
	// worst is the key of the last row that is kept, once there are enough.
	worst []byte
}

type kept struct{ key, row, end int }

func (b *best) begin(keep int64) {
	if b.keep = 0; 0 < keep && keep <= maxKept {
		b.keep = int(keep)
	}
	b.bytes, b.rows, b.worst = b.bytes[:0], b.rows[:0], nil
}

func (b *best) key(k kept) []byte { return b.bytes[k.key:k.row] }

func (b *best) offer(cols []*column.Vector, row int) {
	k := kept{key: len(b.bytes)}
	b.bytes = rowkey.AppendSorted(b.bytes, b.keys, cols, row)
	if k.row = len(b.bytes); b.worst != nil && bytes.Compare(b.key(k), b.worst) >= 0 {
		b.bytes = b.bytes[:k.key]
		return
	}
	b.bytes = rowcodec.Append(b.bytes, cols, row)
	k.end = len(b.bytes)
	if b.rows = append(b.rows, k); len(b.rows) < 2*b.keep {
		return
	}
	b.trim()
	packed := b.spare[:0]
	for i, k := range b.rows {
		b.rows[i] = kept{len(packed), len(packed) + k.row - k.key, len(packed) + k.end - k.key}
		packed = append(packed, b.bytes[k.key:k.end]...)
	}
	b.bytes, b.spare = packed, b.bytes
	b.worst = append(b.worst[:0], b.key(b.rows[b.keep-1])...)
}

func (b *best) trim() {
	slices.SortFunc(b.rows, func(x, y kept) int { return bytes.Compare(b.key(x), b.key(y)) })
	b.rows = b.rows[:min(len(b.rows), b.keep)]
}

// all yields the first rows in order, each after its sort key.
func (b *best) all() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, row []byte) bool) {
		b.trim()
		for _, k := range b.rows {
			if !yield(b.key(k), b.bytes[k.row:k.end]) {
				return
			}
		}
	}
}
