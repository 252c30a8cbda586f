package column

// Batch is a run of rows, stored by column. Whoever is handed a batch may read
// it until the call returns, and must not change it.
type Batch struct {
	// Len counts the rows; a batch may have rows and no columns.
	Len int
	// Cols has a nil for each column that nothing reads.
	Cols []*Vector
}

// NewBatch returns an empty batch with a column of each type.
func NewBatch(types ...Type) Batch {
	cols := make([]*Vector, len(types))
	for i, t := range types {
		cols[i] = NewVector(t)
	}
	return Batch{Cols: cols}
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Len = 0
	for _, col := range b.Cols {
		if col != nil {
			col.Reset()
		}
	}
}

// AppendRows adds the given rows of from. A zero Batch takes on its columns.
func (b *Batch) AppendRows(from *Batch, rows []int32) {
	if b.Cols == nil {
		b.Cols = make([]*Vector, len(from.Cols))
	}
	for i, col := range from.Cols {
		if col == nil {
			continue
		}
		if b.Cols[i] == nil {
			b.Cols[i] = NewVector(col.Type)
		}
		b.Cols[i].AppendRows(col, rows)
	}
	b.Len += len(rows)
}

// TextBytes returns the size of all the text in the batch, which is the part of
// its size that the number of rows does not bound.
func (b *Batch) TextBytes() int {
	size := 0
	for _, col := range b.Cols {
		if col != nil {
			size += len(col.Bytes)
		}
	}
	return size
}
