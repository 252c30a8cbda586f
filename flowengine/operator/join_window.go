package operator

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/state"
)

// windowJoin keeps each side's rows under their window's last instant, and joins
// them when the window closes, since only then is it known which match nothing.
type windowJoin struct {
	Join
	Env
	residual *matcher // nil if equal keys are enough
	out      Batch

	// The rest is about one window of one partition.
	time    int64
	rows    [2]column.Batch
	sizes   [2][]int // of each row's encoding, to bound the size of a batch of pairs
	matched [2]column.Bitmap
	// pairs are the rows with equal keys that have yet to be judged.
	pairs      [2][]int32
	pairBytes  int
	candidates Batch
	kept       []int32
}

func newWindowJoin(join Join, env Env) *windowJoin {
	j := &windowJoin{Join: join, Env: env}
	types := append(j.types(), column.Of(column.Timestamp))
	j.candidates.Batch, j.out.Batch = column.NewBatch(types...), column.NewBatch(types...)
	for side := range j.rows {
		j.rows[side] = column.NewBatch(j.Sides[side].Types...)
	}
	if j.Residual.Expr != nil {
		j.residual = j.Residual.matcher(env)
	}
	return j
}

func (j *windowJoin) Process(b *Batch) error {
	in := b.Keyed()
	for row, t := range in.tables(j.State, in.Hashes.Ints) {
		keep(t, in, row)
	}
	return nil
}

func (j *windowJoin) Flush() error { return j.Next.Flush() }

func (j *windowJoin) Advance(watermark int64) error {
	err := fireDue(j.State, watermark, func(p *state.Partition) (int64, error) { return j.fire(p, watermark) })
	if err != nil {
		return err
	}
	if err := j.out.emit(j.Next); err != nil {
		return err
	}
	return j.Next.Advance(watermark)
}

func (j *windowJoin) fire(p *state.Partition, watermark int64) (due int64, err error) {
	for {
		end := never
		for side := range state.Space(2) {
			if t := p.Oldest(side); t != nil {
				end = min(end, t.Time()+1)
			}
		}
		if end > watermark {
			return end, nil
		}
		j.time = end - 1
		if err := j.joinWindow([2]*state.Table{p.Find(0, j.time), p.Find(1, j.time)}); err != nil {
			return 0, err
		}
		p.Drop(0, j.time)
		p.Drop(1, j.time)
	}
}

// joinWindow joins the two sides' tables of one window; either may be nil.
func (j *windowJoin) joinWindow(tables [2]*state.Table) error {
	for side := range tables {
		j.rows[side].Reset()
		j.sizes[side], j.matched[side] = j.sizes[side][:0], j.matched[side][:0]
	}
	for side, t := range tables {
		if t == nil {
			continue
		}
		for e := range t.All() {
			others := rowsOf(tables[1-side], t.Hash(e), t.Key(e))
			if others == nil && j.Sides[side].Outer {
				j.decode(side, t.Tail(e))
			} else if others != nil && side == 0 {
				if err := j.joinKey(t.Tail(e), others); err != nil {
					return err
				}
			}
		}
	}
	if err := j.judge(); err != nil {
		return err
	}
	return j.emitUnmatched()
}

// decode adds stored rows to a side's, and returns the range of their numbers.
func (j *windowJoin) decode(side int, stored []byte) (from, to int) {
	rows := &j.rows[side]
	for from = rows.Len; len(stored) > 0; rows.Len++ {
		rest := rowcodec.Decode(rows.Cols, stored)
		j.sizes[side], stored = append(j.sizes[side], len(stored)-len(rest)), rest
	}
	return from, rows.Len
}

func (j *windowJoin) joinKey(lefts, rights []byte) error {
	leftFrom, leftTo := j.decode(0, lefts)
	rightFrom, rightTo := j.decode(1, rights)
	for left := leftFrom; left < leftTo; left++ {
		for right := rightFrom; right < rightTo; right++ {
			j.pairs[0], j.pairs[1] = append(j.pairs[0], int32(left)), append(j.pairs[1], int32(right))
			if j.pairBytes += j.sizes[0][left] + j.sizes[1][right]; len(j.pairs[0]) >= fullRows || j.pairBytes >= fullBytes {
				if err := j.judge(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// judge emits those of the pairs that meet the rest of the condition.
func (j *windowJoin) judge() (err error) {
	if j.residual != nil && len(j.pairs[0]) > 0 {
		j.candidates.Reset()
		j.appendPairs(&j.candidates)
		if j.kept, err = j.residual.match(&j.candidates, j.kept); err != nil {
			return err
		}
		for side, rows := range j.pairs {
			j.pairs[side] = column.Gather(rows[:0], rows, j.kept)
		}
	}
	for side, rows := range j.pairs {
		for _, row := range rows {
			j.matched[side].Set(int(row))
		}
	}
	return j.emitPairs()
}

func (j *windowJoin) emitUnmatched() error {
	for side := range j.rows {
		if !j.Sides[side].Outer {
			continue
		}
		for row := range j.rows[side].Len {
			if !j.matched[side].Has(row) {
				j.pairs[side] = append(j.pairs[side], int32(row))
			}
		}
		if err := j.emitPairs(); err != nil {
			return err
		}
	}
	return nil
}

func (j *windowJoin) emitPairs() error {
	j.appendPairs(&j.out)
	j.pairs[0], j.pairs[1], j.pairBytes = j.pairs[0][:0], j.pairs[1][:0], 0
	if j.out.full() {
		return j.out.emit(j.Next)
	}
	return nil
}

// appendPairs adds the pairs to a batch. A side that has no rows in them is NULL.
func (j *windowJoin) appendPairs(to *Batch) {
	n := max(len(j.pairs[0]), len(j.pairs[1]))
	for side, rows := range j.pairs {
		for i, col := range j.side(to, state.Space(side)) {
			col.AppendRows(j.rows[side].Cols[i], rows)
			for range n - len(rows) {
				col.AppendNull()
			}
		}
	}
	times := to.Cols[len(to.Cols)-1]
	for range n {
		times.Ints = append(times.Ints, j.time)
	}
	to.Len += n
}
