package query

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/stored"
)

// changer computes a plan.Change: which rows it is for, and what they become.
type changer struct {
	*plan.Change
	table *stored.Table
	where *expr.Program
	set   []*expr.Program

	// matches has the rows of the last batch that change.
	matches        []int32
	matched, whole column.Batch
	encoder        *stored.Encoder
	keyer          *stored.Keyer
}

func (s *Statement) newChanger(args *taskArguments) *changer {
	t := s.plan.Target
	c := &changer{Change: s.plan.Change, table: t, encoder: t.NewEncoder(), keyer: t.Keyspace.NewKeyer()}
	if c.Where != nil {
		c.where = expr.CompileWith(c.Where, &args.Arguments)
	}
	c.set = make([]*expr.Program, len(c.Set))
	for i, e := range c.Set {
		if e != nil {
			c.set[i] = expr.CompileWith(e, &args.Arguments)
		}
	}
	return c
}

// wanted returns the columns that an UPDATE or a DELETE reads, where nil is all.
func (c *changer) wanted() []bool {
	if c.Set != nil {
		return nil
	}
	wanted := make([]bool, len(c.table.Fields))
	for i := range wanted {
		wanted[i] = c.table.Keyspace.Reads(i)
	}
	if c.Where != nil {
		c.Where.Columns(func(i int) { wanted[i] = true })
	}
	return wanted
}

// match sets matches, and returns those rows.
func (c *changer) match(b *column.Batch) (_ *column.Batch, err error) {
	var truth *column.Vector
	if c.where != nil {
		if truth, err = eval(c.where, b); err != nil {
			return nil, err
		}
	}
	c.matches = c.matches[:0]
	for row := range b.Len {
		if truth == nil || truth.Ints[row] != 0 && !truth.Nulls.Has(row) {
			c.matches = append(c.matches, int32(row))
		}
	}
	if len(c.matches) == b.Len {
		return b, nil
	}
	c.matched.Reset()
	c.matched.AppendRows(b, c.matches)
	return &c.matched, nil
}

// apply returns the keys and the rows that some matched ones become. Their hidden columns are the batch's last.
func (c *changer) apply(b *column.Batch) (keys, rows *column.Vector, err error) {
	visible, hidden := c.table.Visible, len(c.table.Fields)-c.table.Visible
	c.whole.Len, c.whole.Cols = b.Len, append(append(c.whole.Cols[:0], b.Cols[:visible]...), b.Cols[len(b.Cols)-hidden:]...)
	for i, p := range c.set {
		if p == nil {
			continue
		} else if c.whole.Cols[i], err = eval(p, b); err != nil {
			return nil, nil, err
		}
	}
	return c.encoder.Encode(&c.whole)
}

// keys adds to a page the keys of the rows that would change. It fails if changing them would.
func (c *changer) keys(b *column.Batch, to *sieve) (err error) {
	if b, err = c.match(b); err != nil || b.Len == 0 {
		return err
	}
	var keys *column.Vector
	if c.Set == nil {
		keys, err = c.keyer.Keys(b)
	} else {
		keys, _, err = c.apply(b)
	}
	for row := 0; row < b.Len && err == nil; row++ {
		to.page = rowcodec.AppendSized(to.page, keys.Text(row))
	}
	to.passed += int64(b.Len)
	return err
}

// editing is a changer with what it needs to edit rows at their owner. It is used again.
type editing struct {
	*changer
	args taskArguments
	// proposed is nil except in ON CONFLICT.
	old, proposed *rowcodec.Decoder
	batch         column.Batch
	// edits has the index of each row of the batch.
	edits []int
}

func (s *Statement) newEditing() *editing {
	e, t := new(editing), s.plan.Target
	e.changer = s.newChanger(&e.args)
	e.old = rowcodec.NewDecoder(t.Fields, e.wanted())
	if e.batch.Cols = e.old.Batch.Cols; s.plan.Inserts {
		e.proposed = rowcodec.NewDecoder(t.Fields, nil)
		e.batch.Cols = slices.Concat(e.batch.Cols[:t.Visible], e.proposed.Batch.Cols[:t.Visible], e.batch.Cols[t.Visible:])
	}
	return e
}

// edit changes the rows that are there. It appends the new ones to memory, which it returns.
func (e *editing) edit(edits []stored.Edit, memory []byte) ([]byte, error) {
	if err := e.decode(edits); err != nil || e.batch.Len == 0 {
		return memory, err
	}
	b, err := e.match(&e.batch)
	if err != nil || b.Len == 0 {
		return memory, err
	}
	var rows *column.Vector
	if e.Set != nil {
		if _, rows, err = e.apply(b); err != nil {
			return memory, err
		}
		memory = append(memory, rows.Bytes...)
	}
	for i, row := range e.matches {
		edit := &edits[e.edits[row]]
		if edit.New, edit.Skip = nil, false; rows != nil {
			edit.New = memory[rows.Offsets[i]:rows.Offsets[i+1]:rows.Offsets[i+1]]
		}
	}
	return memory, nil
}

// decode makes a batch of the rows that are there, and skips all but those that are inserted.
func (e *editing) decode(edits []stored.Edit) error {
	e.old.Batch.Reset()
	if e.edits = e.edits[:0]; e.proposed != nil {
		e.proposed.Batch.Reset()
	}
	for i, edit := range edits {
		if edits[i].Skip = edit.Old != nil || e.proposed == nil; edit.Old == nil {
			continue
		}
		err := e.old.Add(edit.Old)
		if err == nil && e.proposed != nil {
			err = e.proposed.Add(edit.New)
		}
		if err != nil {
			return damaged(e.table, err)
		}
		e.edits = append(e.edits, i)
	}
	e.batch.Len = len(e.edits)
	return nil
}
