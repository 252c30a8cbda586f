package operator

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
)

// Lookup joins each row with the one that its key has in a stored table, as that is now. It keeps
// no state. Its output has the input's columns, and then the table's Wanted ones.
type Lookup struct {
	// Keys are the input's columns that make the table's key.
	Keys []int
	// Fields are all of a stored row's.
	Fields []column.Field
	Wanted []int
	// Residual is the rest of ON, over the output; its Expr may be nil.
	Residual Condition
	// Outer keeps the rows that match nothing.
	Outer bool
}

// Find returns the stored row of each of some keys, or nil. They are valid until the next call.
type Find func(keys []*column.Vector, count int) ([][]byte, error)

type lookup struct {
	narrower
	Lookup
	find     Find
	residual *matcher // nil if an equal key is enough
	found    *rowcodec.Decoder
	keys     []*column.Vector
	rows     [][]byte
	joined   Batch
	// hits has the rows whose key is there, and matching those of them that meet the residual.
	hits           Batch
	with, matching []int32
}

// NewLookup returns an operator for one thread, with its own find.
func NewLookup(l Lookup, find Find, env Env) Operator {
	wanted := make([]bool, len(l.Fields))
	for _, i := range l.Wanted {
		wanted[i] = true
	}
	j := &lookup{Operator: env.Next, Lookup: l, find: find, found: rowcodec.NewDecoder(l.Fields, wanted)}
	if l.Residual.Expr != nil {
		j.residual = l.Residual.matcher(env)
	}
	return j
}

func (j *lookup) Process(b *Batch) (err error) {
	j.keys = pick(j.keys, b, j.Keys)
	if j.rows, err = j.find(j.keys, b.Len); err != nil {
		return err
	}
	if err := j.join(b); err != nil {
		return err
	}
	if j.kept = j.with; j.residual != nil && len(j.with) > 0 {
		j.hits.take(&j.joined, j.with)
		if j.matching, err = j.residual.match(&j.hits, j.matching); err != nil {
			return err
		}
		j.kept = column.Gather(j.with[:0], j.with, j.matching)
	}
	if !j.Outer {
		return j.pass(&j.joined)
	}
	if len(j.kept) < len(j.with) {
		j.forgetAllBut(j.kept)
		_ = j.join(b) // These rows have been read once.
	}
	return j.Operator.Process(&j.joined)
}

// join sets joined to the input beside the rows that were found, or NULLs.
func (j *lookup) join(b *Batch) error {
	found := &j.found.Batch
	found.Reset()
	j.with = j.with[:0]
	for row, stored := range j.rows {
		if stored == nil {
			j.found.AddNulls()
		} else if j.with = append(j.with, int32(row)); j.found.Add(stored) != nil {
			return rowcodec.ErrDamaged
		}
	}
	j.joined.Len, j.joined.Origin, j.joined.Rows = b.Len, b.Origin, b.Rows
	j.joined.Cols = append(j.joined.Cols[:0], b.Cols...)
	for _, i := range j.Wanted {
		j.joined.Cols = append(j.joined.Cols, found.Cols[i])
	}
	return nil
}

func (j *lookup) forgetAllBut(rows []int32) {
	for row := range j.rows {
		if len(rows) > 0 && int(rows[0]) == row {
			rows = rows[1:]
		} else {
			j.rows[row] = nil
		}
	}
}
