// Package operator owns what a pipeline does to rows: filters, projections,
// windows, joins and rankings. An operator belongs to one thread, and keeps all that must
// last in package state. Threads, exchanges and barriers are package dataflow's.
package operator

import (
	"encoding/binary"
	"math"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/flowengine/state"
)

// NoWatermark is the watermark before anything is known of event time.
const NoWatermark int64 = math.MinInt64

var le = binary.LittleEndian

// never is the time at which nothing is due.
const never int64 = math.MaxInt64

// Operator is a step of a pipeline. It hands its results to the next step before
// it returns, and passes on each Advance and Flush after the rows that they free.
type Operator interface {
	// Process takes a batch.
	Process(b *Batch) error
	// Advance promises that every row still to come is on time for the watermark.
	Advance(watermark int64) error
	// Flush says that no more rows are coming right now, or that a barrier is. The
	// operator lets go of whatever it holds outside its state.
	Flush() error
}

// Background is a keyed operator that also works between batches. Its thread calls all of these.
type Background interface {
	Operator
	// Adopt comes first, and takes up the work that the state holds.
	Adopt() error
	// Woken says when to call Work.
	Woken() <-chan struct{}
	Work() error
	// Barrier comes before the state's changes are taken. drained says that the input has ended.
	Barrier(drained bool, questions []runs.Question) Standing
	// Close abandons the work under way.
	Close()
}

// Standing is how a Background stands at a barrier.
type Standing struct {
	// Behind asks for no more rows for now, and Working says that results are still to come.
	Behind, Working bool
	// Answers has those that are not empty, by their question's index.
	Answers map[int]runs.Answer
}

// And returns the standing of both together. It may change s's answers.
func (s Standing) And(other Standing, questions []runs.Question) Standing {
	s.Behind, s.Working = s.Behind || other.Behind, s.Working || other.Working
	for i, answer := range other.Answers {
		if s.Answers == nil {
			s.Answers = map[int]runs.Answer{}
		}
		s.Answers[i] = s.Answers[i].And(answer, questions[i].Limit)
	}
	return s
}

// Env is what the runtime gives an operator.
type Env struct {
	Next Operator
	// Reject takes a row that the operator leaves out. It returns an error if
	// that must stop the pipeline.
	Reject func(Rejection) error
	// SetAside is Reject for what never stops the pipeline.
	SetAside func(Rejection)
	// Ask asks for a barrier now, and Hurry also stops the reading until then. Both are for a Background.
	Ask, Hurry func()
	// State is a keyed operator's partitions. They outlast the operator, so it
	// keeps nothing about them elsewhere.
	State *state.Keyed
	// Sampler is shown the keys of the rows that reach an operator whose output is Keyed. It may be nil.
	Sampler *hotkey.Sampler
	// Watermark is the last that a keyed operator was given, before any restart.
	Watermark int64
	// Arguments are a statement's, and nil in a pipeline.
	Arguments *expr.Arguments
}

// Batch is rows on their way through a stage.
type Batch struct {
	column.Batch
	// Origin is the source's chunk from which the rows came; nil after an exchange.
	Origin Origin
	// Rows is each row's number in Origin.
	Rows []int32
}

// Origin is a run of rows as a split gave them.
type Origin interface {
	// Watermarks returns the split's watermark as it stood before each row.
	Watermarks() []int64
	// Highest returns a time that none of those is past.
	Highest() int64
	// Describe returns where a row is, such as file:line, and its text.
	Describe(row int32) (place, text string)
	// Identify returns a hash of where a row is and what it says, which is the same each time that it is read.
	Identify(row int32) uint64
}

// take makes b the given rows of from.
func (b *Batch) take(from *Batch, rows []int32) {
	b.Reset()
	b.AppendRows(&from.Batch, rows)
	if b.Origin = from.Origin; b.Origin != nil {
		b.Rows = column.Gather(b.Rows[:0], from.Rows, rows)
	}
}

// Operators that make rows pass them on in batches that stay in a core's cache.
const (
	fullRows  = 2048
	fullBytes = 256 << 10
)

func (b *Batch) full() bool { return b.Len >= fullRows || b.TextBytes() >= fullBytes }

// emit passes on the rows that an operator has made, and empties the batch.
func (b *Batch) emit(next Operator) error {
	if b.Len == 0 {
		return nil
	}
	defer b.Reset()
	return next.Process(b)
}

// fireDue calls fire for each partition that has work at the watermark, and notes
// when fire says that the partition is due again.
func fireDue(s *state.Keyed, watermark int64, fire func(*state.Partition) (due int64, err error)) error {
	for _, p := range s.Owned() {
		if p.Due <= watermark {
			due, err := fire(p)
			if err != nil {
				return err
			}
			p.Due = due
		}
	}
	return nil
}
