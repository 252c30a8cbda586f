package operator

import "github.com/weirstream/weir/flowengine/column"

// Unnest gives a row for each element of an array. Its output has the input's Columns, the
// element, and that one's place, counted from 1.
type Unnest struct {
	Array   int
	Columns []int
	// Outer gives one row, with NULLs, for an array that is empty or NULL.
	Outer bool
}

type unnest struct {
	Operator
	Unnest
	// elements and places are those of the input's rows in of.
	elements, places *column.Vector
	of               []int32

	kept, repeated, out Batch
	// some is for the elements of an array that is too large for one batch.
	some Batch
	rows []int32
}

// NewUnnest returns one for arrays of a type of element.
func NewUnnest(u Unnest, element column.Type, env Env) Operator {
	return &unnest{Operator: env.Next, Unnest: u, elements: column.NewVector(element), places: column.NewVector(column.Of(column.Int64))}
}

func (u *unnest) Process(b *Batch) error {
	arrays := b.Cols[u.Array]
	u.kept.Cols, u.kept.Origin, u.kept.Rows = pick(u.kept.Cols, b, u.Columns), b.Origin, b.Rows
	widest := 0
	for row := range b.Len {
		count := 0
		if !arrays.Nulls.Has(row) {
			count = u.elements.AppendElements(arrays, row)
		}
		for place := range int64(count) {
			u.of, u.places.Ints = append(u.of, int32(row)), append(u.places.Ints, place+1)
		}
		if count == 0 && u.Outer {
			u.of = append(u.of, int32(row))
			u.elements.AppendNull()
			u.places.AppendNull()
		}
		if widest = max(widest, textOf(u.kept.Cols, row)); len(u.of) >= fullRows || row == b.Len-1 {
			if err := u.release(max(min(fullRows, fullBytes/(widest+1)), 1)); err != nil {
				return err
			}
			widest = 0
		}
	}
	return nil
}

// textOf returns the size of a row's text.
func textOf(cols []*column.Vector, row int) (size int) {
	for _, col := range cols {
		if col.Type.Layout() == column.Texts {
			size += len(col.Text(row))
		}
	}
	return size
}

// release passes the elements on, so many at a time, since each has a copy of its row.
func (u *unnest) release(most int) error {
	all := column.Batch{Len: len(u.of), Cols: []*column.Vector{u.elements, u.places}}
	for from := 0; from < all.Len; from += most {
		to, added := min(from+most, all.Len), all.Cols
		if to-from < all.Len {
			u.rows = u.rows[:0]
			for row := from; row < to; row++ {
				u.rows = append(u.rows, int32(row))
			}
			u.some.Reset()
			u.some.AppendRows(&all, u.rows)
			added = u.some.Cols
		}
		u.repeated.take(&u.kept, u.of[from:to])
		u.out.Len, u.out.Origin, u.out.Rows = to-from, u.repeated.Origin, u.repeated.Rows
		u.out.Cols = append(append(u.out.Cols[:0], u.repeated.Cols...), added...)
		if err := u.Operator.Process(&u.out); err != nil {
			return err
		}
	}
	all.Reset()
	u.of = u.of[:0]
	return nil
}
