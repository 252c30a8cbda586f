package dataflow

import (
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// thread is what every stage's threads share: their own copies of the stage's
// operators, and what they will hand over at the next barrier.
type thread struct {
	*execution
	number int
	epoch  uint64

	senders  []*sender
	samplers []keySampler
	counters []*counter
	output   *output // nil unless the stage has the sink
	report   threadReport
	// reading is the source whose rows are in hand; nil after an exchange.
	reading *Source
	// leftOut has the node that first rejected each of those rows, by its place, if rows take several paths.
	leftOut map[string]*Node
}

// threadReport is what a thread hands over at a barrier.
type threadReport struct {
	Counts
	rejected []operator.Rejection
	staged   connector.Staged
	tallies  []keyTally
	steps    []stepTally
	// The rest is a keyed thread's.
	delta     []checkpoint.Section
	sizes     []partitionSize
	operator  uint64
	watermark int64
	flow      operator.Standing
}

type partitionSize struct {
	id          partition.ID
	bytes, rows int64
}

// after builds this thread's copy of all that reads a node, as far as the stage goes.
func (t *thread) after(n *Node) operator.Operator {
	if n.Step == 0 {
		return t.readersOf(n)
	}
	return t.newCounter(n.Step, t.readersOf(n))
}

func (t *thread) readersOf(n *Node) operator.Operator {
	var readers fanOut
	for _, e := range t.graph.readers[n] {
		if e.to == t.plan.Root {
			if t.output == nil {
				t.output = newOutput(t)
			}
			readers = append(readers, t.output)
			continue
		}
		if e.to.Keyed == nil {
			readers = append(readers, e.to.Operator(operator.Env{Next: t.after(e.to), Reject: t.rejecter(e.to), SetAside: t.setAside, Sampler: t.samplerFor(e.to)}))
			continue
		}
		threads := t.config.Threads
		s := t.newSender(e.to.Keyed.ID, e.input*threads+t.number, threads+t.others())
		counted := t.newCounter(ExchangeStep(e.to.Keyed.ID, n.Side), s)
		s.waited = &counted.waited
		t.senders, readers = append(t.senders, s), append(readers, counted)
	}
	if len(readers) == 1 {
		return readers[0]
	}
	return readers
}

// passBarrier ends the epoch, once the thread's operators have been flushed.
func (t *thread) passBarrier(b *Barrier) (err error) {
	for _, s := range t.senders {
		if err := s.broadcast(b); err != nil {
			return err
		}
	}
	if t.output != nil {
		if t.report.staged, err = t.output.writer.Stage(); err != nil {
			return sinkError(err)
		}
	}
	t.report.tallies = t.takeTallies()
	t.takeCounts()
	t.reports <- t.report // There is room for every thread's.
	t.report = threadReport{}
	t.epoch++
	return nil
}

// fanOut gives the same rows to several operators.
type fanOut []operator.Operator

func (f fanOut) Process(b *operator.Batch) error {
	return f.each(func(op operator.Operator) error { return op.Process(b) })
}

func (f fanOut) Advance(watermark int64) error {
	return f.each(func(op operator.Operator) error { return op.Advance(watermark) })
}

func (f fanOut) Flush() error { return f.each(operator.Operator.Flush) }

// Inlined into the wrappers that call each other here, it makes runtime/pprof panic on the stacks.
//
//go:noinline
func (f fanOut) each(do func(operator.Operator) error) error {
	for _, op := range f {
		if err := do(op); err != nil {
			return err
		}
	}
	return nil
}
