package query

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/extsort"
	"github.com/weirstream/weir/internal/sqlstate"
)

// loader checks and sorts all the rows of an INSERT or a COPY, and only then writes them.
type loader struct {
	*run
	table   *stored.Table
	encoder *stored.Encoder
	// values has rows of VALUES on their way to the encoder.
	values column.Batch
	// rows has each after its line, which is 0 except in a COPY.
	rows   *extsort.Sorter
	record []byte
	rising rising
}

// rising notes whether primary keys have come in order, as they often do, and so none twice.
type rising struct {
	broken    bool
	columns   []*column.Vector
	last, key []byte
}

func (r *rising) note(b *column.Batch, key []int) {
	r.columns = r.columns[:0]
	for _, i := range key {
		r.columns = append(r.columns, b.Cols[i])
	}
	for row := 0; row < b.Len && !r.broken; row++ {
		r.key = rowkey.Append(r.key[:0], r.columns, row)
		r.broken, r.last, r.key = bytes.Compare(r.last, r.key) >= 0, r.key, r.last
	}
}

func (r *run) load() *loader {
	if t := r.plan.Target; r.loader == nil {
		r.loader = &loader{run: r, table: t, encoder: t.NewEncoder()}
		for _, f := range t.Fields[:t.Visible] {
			r.loader.values.Cols = append(r.loader.values.Cols, column.NewVector(f.Type))
		}
	}
	return r.loader
}

func (r *run) insert(ctx context.Context) (err error) {
	l := r.load()
	if len(r.plan.Values) == 1 {
		return l.evaluate(func(b *column.Batch) error { return l.writeOne(ctx, b) })
	}
	l.rows = r.newSorter()
	defer l.close()
	add := func(b *column.Batch) error { return l.add(b, 0) }
	if r.plan.Query != nil {
		_, err = r.query(ctx, 0, add)
	} else {
		err = l.evaluate(add)
	}
	if err != nil {
		return err
	}
	return l.commit(ctx)
}

// evaluate gives take the rows of VALUES.
func (l *loader) evaluate(take func(*column.Batch) error) error {
	b := &l.values
	for n, row := range l.plan.Values {
		for i, e := range row {
			v, err := l.value(e)
			if err != nil {
				return err
			}
			b.Cols[i].AppendRows(v, firstRow)
		}
		if b.Len++; b.Len == batchRows || n == len(l.plan.Values)-1 {
			if err := take(b); err != nil {
				return err
			}
			b.Reset()
		}
	}
	return nil
}

func (l *loader) writeOne(ctx context.Context, b *column.Batch) error {
	keys, rows, err := l.encoder.Encode(b)
	if err != nil {
		return err
	}
	return l.write(ctx, func(yield func(key, row []byte) bool) error {
		yield(keys.Bytes, rows.Bytes)
		return nil
	})
}

// add takes the visible columns of some rows, the first of which is on a line, unless that is 0.
func (l *loader) add(b *column.Batch, line int64) error {
	step := min(line, 1)
	keys, rows, err := l.encoder.Encode(b)
	if err != nil {
		return l.onLine(err, line+step*int64(rows.Len()))
	}
	if l.table.HiddenID < 0 {
		l.rising.note(b, l.table.Key)
	}
	for row := range b.Len {
		l.record = append(binary.AppendVarint(l.record[:0], line), rows.Text(row)...)
		if err := l.rows.Add(keys.Text(row), l.record); err != nil {
			return err
		}
		line += step
	}
	return nil
}

func cutLine(record []byte) (line int64, row []byte) {
	line, n := binary.Varint(record)
	return line, record[n:]
}

func (l *loader) onLine(err error, line int64) error {
	if line == 0 {
		return err
	}
	e := sqlstate.Of(err, sqlstate.DataException)
	e.Message = fmt.Sprintf("COPY %s, line %d: %s", l.table.Name, line, e.Message)
	return e
}

func (l *loader) commit(ctx context.Context) error {
	if l.rows.Len() == 0 {
		return nil
	} else if err := l.checkRepeats(ctx); err != nil {
		return err
	}
	err := l.write(ctx, func(yield func(key, row []byte) bool) error {
		return firsts(l.rows, func(key, record []byte) bool {
			_, row := cutLine(record)
			return yield(key, row)
		})
	})
	if err != nil && l.plan.Copied != nil {
		return l.onLine(err, l.lineOf(sqlstate.Of(err, "")))
	}
	return err
}

// checkRepeats refuses a key that two of the rows have, unless the first is to win.
func (l *loader) checkRepeats(ctx context.Context) error {
	change := l.plan.Change
	if !l.rising.broken || change != nil && change.Set == nil {
		return nil
	}
	var last []byte
	rows := 0
	return each(l.rows, func(key, record []byte) error {
		if !bytes.Equal(key, last) {
			if last, rows = append(last[:0], key...), rows+1; rows%batchRows == 0 {
				return context.Cause(ctx)
			}
			return nil
		}
		line, row := cutLine(record)
		if change == nil {
			err := duplicate(l.table, row)
			err.Hint = "two of the statement's rows have that key: remove one, or write INSERT … ON CONFLICT DO NOTHING"
			return l.onLine(err, line)
		}
		return &sqlstate.Error{
			Code: sqlstate.CardinalityViolation, Message: "ON CONFLICT DO UPDATE command cannot affect row a second time",
			Detail: string(newKeyWriter(l.table).write(row)) + " is proposed twice.", Hint: "propose one row for each key",
		}
	})
}

// lineOf returns that of the row which an owner has refused, or 0. The owner knows only its key.
func (l *loader) lineOf(refusal *sqlstate.Error) (line int64) {
	if refusal.Code != sqlstate.UniqueViolation {
		return 0
	}
	keys := newKeyWriter(l.table)
	named, _, _ := strings.CutLast(refusal.Detail, " already exists.")
	_ = l.rows.All(func(_, record []byte) bool { // The refusal matters more than its line.
		if at, row := cutLine(record); string(keys.write(row)) == named {
			line = at
		}
		return line == 0
	})
	return line
}

func (l *loader) write(ctx context.Context, rows func(yield func(key, row []byte) bool) error) (err error) {
	w := stored.Write{Table: l.table, Rows: rows}
	// No row is there with a hidden id that is new.
	if change := l.plan.Change; l.table.HiddenID < 0 {
		updates := change != nil && change.Set != nil
		if w.Check = change == nil || updates; updates {
			w.Task = l.newTask(0)
		} else {
			w.Task = &l.bare
		}
	}
	l.result.Count, err = l.env.Rows.Write(ctx, w)
	return err
}

func (l *loader) close() {
	free(l.rows)
	l.rows, l.rising = nil, rising{}
}

// firsts yields the first record of each key.
func firsts(s *extsort.Sorter, yield func(key, value []byte) bool) error {
	var last []byte
	return s.All(func(key, value []byte) bool {
		if bytes.Equal(key, last) {
			return true
		}
		last = append(last[:0], key...)
		return yield(key, value)
	})
}
