package dataflow

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
)

// paceHalfLife is how soon an epoch counts for half as much in the rates.
const paceHalfLife = 5 * time.Second

// Traffic is how rows have lately flowed through a pipeline. Its rates are in rows a second.
type Traffic struct {
	// At is when the last barrier that it counts was sent.
	At              time.Time
	InRate, OutRate float64
	// Steps are by Node.Step, and by ExchangeStep.
	Steps map[uint64]StepTraffic
}

// StepTraffic is a step's part of Traffic, on all workers.
type StepTraffic struct {
	// Rows counts those that it has passed on under this coordinator.
	Rows int64
	Rate float64
	// BackPressure is the share of their time for which an exchange's senders have waited.
	BackPressure float64
	// StateBytes is the memory that a keyed operator's state takes.
	StateBytes int64
}

// ExchangeStep returns the id of the exchange by which an input reaches a keyed operator.
func ExchangeStep(keyed uint64, input int) uint64 { return keyed + 1 + uint64(input) }

// BackPressure returns that of the exchange which has most.
func (t Traffic) BackPressure() (most float64) {
	for _, s := range t.Steps {
		most = max(most, s.BackPressure)
	}
	return most
}

// Stopped returns the traffic of a pipeline that is not running, which has only its counts.
func (t Traffic) Stopped() Traffic {
	stopped := Traffic{At: t.At, Steps: make(map[uint64]StepTraffic, len(t.Steps))}
	for id, s := range t.Steps {
		stopped.Steps[id] = StepTraffic{Rows: s.Rows}
	}
	return stopped
}

// stepTally is what a step has done in an epoch.
type stepTally struct {
	Step             uint64
	Rows, StateBytes int64
	Waited           time.Duration
}

// counter is the operator that counts a step's rows on one thread, a batch at a time.
type counter struct {
	operator.Operator
	step uint64
	rows int64
	// waited is in nanoseconds. Only an exchange has any.
	waited atomic.Int64
}

func (t *thread) newCounter(step uint64, next operator.Operator) *counter {
	c := &counter{Operator: next, step: step}
	t.counters = append(t.counters, c)
	return c
}

func (c *counter) Process(b *operator.Batch) error {
	c.rows += int64(b.Len)
	return c.Operator.Process(b)
}

// takeCounts adds the epoch's to the thread's report.
func (t *thread) takeCounts() {
	for _, c := range t.counters {
		t.report.steps = append(t.report.steps, stepTally{Step: c.step, Rows: c.rows, Waited: time.Duration(c.waited.Swap(0))})
		c.rows = 0
	}
}

// stepTallies has one for each step, so that a report does not grow with the threads.
type stepTallies map[uint64]stepTally

func (all stepTallies) add(t stepTally) {
	sum := all[t.Step]
	all[t.Step] = stepTally{t.Step, sum.Rows + t.Rows, sum.StateBytes + t.StateBytes, sum.Waited + t.Waited}
}

// pace averages a coordinator's epochs into Traffic.
type pace struct {
	Traffic
	// seconds is the time that the averages stand for, each epoch's by its weight.
	seconds float64
	resting bool
}

// note takes in an epoch whose barrier was sent at a time, and returns what never changes.
func (p *pace) note(e epoch, now time.Time, interval time.Duration) Traffic {
	var counts Counts
	var threads float64
	tallies := stepTallies{}
	for _, r := range e.reports {
		counts.add(r.Counts)
		threads += float64(r.Threads)
		for _, t := range r.Steps {
			tallies.add(t)
		}
	}
	length := max(now.Sub(p.At), time.Microsecond)
	if p.resting {
		length, p.seconds = min(length, interval), 0 // Most of it went by with no barrier, asleep.
	}
	past := p.seconds * math.Exp2(-length.Seconds()/paceHalfLife.Seconds())
	p.seconds, p.resting = past+length.Seconds(), e.resting
	average := func(before, amount float64) float64 {
		if e.resting { // The next barrier may be a minute away, so nothing would wear a rate down.
			return 0
		}
		return (before*past + amount) / p.seconds
	}
	steps := make(map[uint64]StepTraffic, len(tallies))
	for id, t := range tallies {
		s := p.Steps[id]
		steps[id] = StepTraffic{
			Rows: s.Rows + t.Rows, Rate: average(s.Rate, float64(t.Rows)), StateBytes: t.StateBytes,
			BackPressure: min(1, average(s.BackPressure, t.Waited.Seconds()/threads)),
		}
	}
	p.Traffic = Traffic{At: now, InRate: average(p.InRate, float64(counts.In)), OutRate: average(p.OutRate, float64(counts.Out)), Steps: steps}
	return p.Traffic
}
