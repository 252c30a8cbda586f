package operator

import (
	"encoding/binary"
	"iter"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// Interval bounds a join by the sides' Times: the right one less the left is from Low to High.
type Interval struct {
	Low, High int64
	// Behind is how far each side's Time may be behind its event time.
	Behind [2]int64
}

// reach returns how much later than a row of a side its partners are, at least and at most.
func (i *Interval) reach(side state.Space) (least, most int64) {
	if side == 0 {
		return i.Low, i.High
	}
	return -i.High, -i.Low
}

// wait returns how far past a row the watermark must be, for all its partners and the row itself to have come.
func (i *Interval) wait(side state.Space) int64 {
	_, most := i.reach(side)
	return max(most+i.Behind[1-side], i.Behind[side])
}

// Lag returns how far the output's watermark stays behind, for the rows that turn out to have no partner.
func (j Join) Lag() (lag int64) {
	for side := range state.Space(2) {
		if j.Sides[side].Outer {
			lag = max(lag, j.Interval.wait(side))
		}
	}
	return lag
}

// Keeps returns how far past a row of a side the watermark is, when that row is needed no more.
func (j Join) Keeps(side state.Space) int64 {
	_, most := j.Interval.reach(side)
	if j.Sides[1-side].Outer {
		return most + j.Interval.wait(1-side)
	}
	return most + j.Interval.Behind[1-side]
}

const (
	// unmatchedSpace and the next are agendas of each side's rows that may have no partner.
	unmatchedSpace state.Space = 2
	// leastGeneration keeps a short interval from making a table for every row. It is stored.
	leastGeneration = 100 * column.Millisecond
)

// intervalJoin pairs each row with those that the other side has had so far. It keeps a side's
// rows in generations about as long as the interval, each row after its time there and its size.
//
// A row is never marked as matched, so a checkpoint has only new rows. Instead, one on an outer
// side is looked at again once all its partners must have come.
type intervalJoin struct {
	Join
	Env
	generation int64
	item       []byte
	pairs      Batch
	// paired takes the pairs, and applies any Residual.
	paired    Operator
	unmatched [2]agenda
	lone      loners
}

func newIntervalJoin(join Join, env Env) *intervalJoin {
	j := &intervalJoin{Join: join, Env: env, paired: env.Next, generation: max(join.Interval.High-join.Interval.Low+1, leastGeneration)}
	j.pairs.Batch, j.lone.rows.Batch, j.lone.Operator = column.NewBatch(j.types()...), column.NewBatch(j.types()...), env.Next
	for side := range state.Space(2) {
		j.unmatched[side] = agenda{space: unmatchedSpace + side, watermark: env.Watermark}
	}
	if j.Residual.Expr != nil {
		j.paired = NewFilter(j.Residual, env)
		// A pair on which it fails was rejected when it was made.
		j.lone.residual = j.Residual.matcher(Env{Reject: func(Rejection) error { return nil }})
	}
	return j
}

func (j *intervalJoin) Process(b *Batch) error {
	in := b.Keyed()
	for i, hash := range in.Hashes.Ints {
		p, side := j.State.Of(uint64(hash)), state.Space(in.Spaces.Ints[i])
		key, time, row := in.Keys.Text(i), in.Times.Ints[i], in.Values.Text(i)
		matched := false
		for partner := range j.partners(p, side, uint64(hash), key, time) {
			if matched = j.Residual.Expr == nil; j.addPair(side, row, partner) {
				if err := j.pairs.emit(j.paired); err != nil {
					return err
				}
			}
		}
		if j.Sides[side].Outer && !matched {
			t, e, _ := j.unmatched[side].add(p, key, time+j.Interval.wait(side))
			j.item = rowcodec.AppendSized(j.item[:0], row)
			t.AppendTail(e, j.item)
		}
		t := p.Table(side, column.Floor(time, j.generation))
		e, _ := t.Upsert(uint64(hash), key, len(key))
		j.item = rowcodec.AppendSized(binary.AppendUvarint(j.item[:0], uint64(time-t.Time())), row)
		t.AppendTail(e, j.item)
	}
	return j.pairs.emit(j.paired)
}

// partners yields the other side's rows that have a key, and are within the interval of a time.
func (j *intervalJoin) partners(p *state.Partition, side state.Space, hash uint64, key []byte, time int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		least, most := j.Interval.reach(side)
		for _, t := range p.Tables(1-side, time+least-j.generation+1, time+most+1) {
			for rest := rowsOf(t, hash, key); len(rest) > 0; {
				offset, n := binary.Uvarint(rest)
				var row []byte
				row, rest = rowcodec.CutSized(rest[n:])
				if later := t.Time() + int64(offset) - time; least <= later && later <= most && !yield(row) {
					return
				}
			}
		}
	}
}

func (j *intervalJoin) addPair(side state.Space, row, partner []byte) (full bool) {
	rowcodec.Decode(j.side(&j.pairs, side), row)
	rowcodec.Decode(j.side(&j.pairs, 1-side), partner)
	j.pairs.Len++
	return j.pairs.full()
}

func (j *intervalJoin) Flush() error { return j.Next.Flush() }

func (j *intervalJoin) Advance(watermark int64) error {
	err := fireDue(j.State, watermark, func(p *state.Partition) (int64, error) { return j.fire(p, watermark) })
	if err != nil {
		return err
	}
	j.unmatched[0].watermark, j.unmatched[1].watermark = watermark, watermark
	if err := j.emitLoners(); err != nil {
		return err
	}
	return j.Next.Advance(watermark - j.Lag())
}

func (j *intervalJoin) fire(p *state.Partition, watermark int64) (due int64, err error) {
	due = never
	for side := range state.Space(2) {
		next, err := j.unmatched[side].fire(p, watermark, func(key []byte, at int64, rows []byte) error {
			return j.review(p, side, key, at-j.Interval.wait(side), rows)
		})
		if due = min(due, next); err != nil {
			return 0, err
		}
	}
	for side := range state.Space(2) {
		due = min(due, expire(p, side, watermark, j.generation+j.Keeps(side)))
	}
	return due, nil
}

// loners are rows with NULLs for their partner, which are passed on unless they are found to have one.
type loners struct {
	narrower
	rows    Batch
	matched column.Bitmap
	// of has the row that each of the join's pairs is of, while those await the residual.
	of, passing []int32
	residual    *matcher
}

// review takes the rows of a side, a key and a time, all of whose partners have come.
func (j *intervalJoin) review(p *state.Partition, side state.Space, key []byte, time int64, rows []byte) error {
	l, hash := &j.lone, partition.Hash(key)
	for len(rows) > 0 {
		var row []byte
		row, rows = rowcodec.CutSized(rows)
		for partner := range j.partners(p, side, hash, key, time) {
			if l.residual == nil {
				return nil
			}
			if l.of = append(l.of, int32(l.rows.Len)); j.addPair(side, row, partner) {
				j.judge()
			}
		}
		rowcodec.Decode(j.side(&l.rows, side), row)
		for _, col := range j.side(&l.rows, 1-side) {
			col.AppendNull()
		}
		if l.rows.Len++; l.rows.full() {
			if err := j.emitLoners(); err != nil {
				return err
			}
		}
	}
	return nil
}

// judge marks the loners that have a pair which meets the residual.
func (j *intervalJoin) judge() {
	l := &j.lone
	l.passing, _ = l.residual.match(&j.pairs, l.passing) // It rejects nothing.
	for _, pair := range l.passing {
		l.matched.Set(int(l.of[pair]))
	}
	l.of = l.of[:0]
	j.pairs.Reset()
}

func (j *intervalJoin) emitLoners() error {
	l := &j.lone
	if j.pairs.Len > 0 {
		j.judge()
	}
	if l.rows.Len == 0 {
		return nil
	}
	defer func() { l.rows.Reset(); l.matched = l.matched[:0] }()
	return l.passExcept(&l.rows, l.matched)
}
