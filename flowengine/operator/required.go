package operator

import "github.com/weirstream/weir/flowengine/column"

// Required says which columns of a result cannot be NULL.
type Required struct {
	Columns []int
	// Deleted, unless it is -1, is the column that marks the rows which only delete another.
	Deleted int
}

type required struct {
	narrower
	Required
	names   []string
	reject  func(Rejection) error
	dropped column.Bitmap
}

// NewRequired returns an operator that rejects the rows with such a NULL. names has those of all columns.
func NewRequired(r Required, names []string, env Env) Operator {
	return &required{Operator: env.Next, Required: r, names: names, reject: env.Reject}
}

func (r *required) Process(b *Batch) error {
	r.dropped = r.dropped[:0]
	for _, i := range r.Columns {
		nulls := b.Cols[i].Nulls
		for row := 0; row < b.Len && len(nulls) > 0; row++ {
			if !nulls.Has(row) || r.dropped.Has(row) || r.Deleted >= 0 && b.Cols[r.Deleted].Ints[row] != 0 {
				continue
			}
			r.dropped.Set(row)
			if err := r.reject(b.Rejection(int32(row), r.names[i], "the result is NULL, and the sink's column is NOT NULL")); err != nil {
				return err
			}
		}
	}
	return r.passExcept(b, r.dropped)
}
