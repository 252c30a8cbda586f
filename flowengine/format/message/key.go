package message

import (
	"bytes"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
)

// Keyer is a format.Keyer. A key of one column is its text, as Kafka's StringSerializer
// would write it, and a key of several is a row of the sink's format.
type Keyer struct {
	columns []int
	encoder format.Encoder
	batch   column.Batch
	text    []byte
	keys    [][]byte
}

// NewKeyer returns one for the columns with some indexes, which the encoder is made for.
func NewKeyer(columns []int, encoder format.Encoder) *Keyer {
	// An empty key is not a missing one, so text is never nil.
	return &Keyer{columns: columns, encoder: encoder, text: []byte{}}
}

// Keys implements format.Keyer.
func (k *Keyer) Keys(b *column.Batch) [][]byte {
	k.text, k.keys = k.text[:0], k.keys[:0]
	if len(k.columns) > 1 {
		k.batch = column.Batch{Len: b.Len, Cols: k.batch.Cols[:0]}
		for _, i := range k.columns {
			k.batch.Cols = append(k.batch.Cols, b.Cols[i])
		}
		k.text = k.encoder.Encode(k.text, &k.batch)
		for line := range bytes.Lines(k.text) {
			k.keys = append(k.keys, connector.Broken(line[:len(line)-1]))
		}
		return k.keys
	}
	v := b.Cols[k.columns[0]]
	for row := range b.Len {
		if from := len(k.text); v.Nulls.Has(row) || v.Type.Kind == column.Null {
			k.keys = append(k.keys, nil)
		} else {
			k.text = v.Format(k.text, row)
			k.keys = append(k.keys, k.text[from:])
		}
	}
	return k.keys
}
