package operator

import (
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/state"
)

// streamJoin pairs each row with those that the other side has had so far. With a
// TTL it keeps rows in TTL-long generations, and drops a generation whole; the plan
// filters out the pairs that are further apart than the TTL but share a generation.
type streamJoin struct {
	Join
	Env
	out Batch
}

func (j *streamJoin) Process(b *Batch) error {
	in := b.Keyed()
	for row, hash := range in.Hashes.Ints {
		var generation int64
		if j.TTL > 0 {
			generation = column.Floor(in.Times.Ints[row], j.TTL)
		}
		p, side := j.State.Of(uint64(hash)), state.Space(in.Spaces.Ints[row])
		for _, t := range p.Tables(1-side, generation-j.TTL, generation+j.TTL+1) {
			if err := j.pair(side, in.Values.Text(row), rowsOf(t, uint64(hash), in.Keys.Text(row))); err != nil {
				return err
			}
		}
		keep(p.Table(side, generation), in, row)
	}
	return j.out.emit(j.Next)
}

// pair makes every pair of one of a side's rows and one of the others.
func (j *streamJoin) pair(side state.Space, rows, others []byte) error {
	ours, theirs := j.side(&j.out, side), j.side(&j.out, 1-side)
	for len(rows) > 0 && len(others) > 0 {
		row := rows
		for rest := others; len(rest) > 0; {
			rows, rest = rowcodec.Decode(ours, row), rowcodec.Decode(theirs, rest)
			if j.out.Len++; j.out.full() {
				if err := j.out.emit(j.Next); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (j *streamJoin) onClock() bool { return j.Sides[0].Time == NoTime }

func (j *streamJoin) Advance(watermark int64) error {
	if j.TTL > 0 && !j.onClock() && watermark != NoWatermark {
		j.expire(watermark)
	}
	return j.Next.Advance(watermark)
}

func (j *streamJoin) Flush() error {
	if j.TTL > 0 && j.onClock() {
		j.expire(time.Now().UnixMicro())
	}
	return j.Next.Flush()
}

// expire drops the generations whose newest row is more than the TTL before now.
func (j *streamJoin) expire(now int64) {
	oldest := column.Floor(now, j.TTL) - j.TTL
	for _, p := range j.State.Owned() {
		p.DropBefore(0, oldest)
		p.DropBefore(1, oldest)
	}
}
