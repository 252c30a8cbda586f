package operator

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
)

// Grouping is a GROUP BY over windows. It runs in two halves, Partial before the
// exchange and Final after it, and both work in panes: Slide-long stretches of
// event time, in which each group is aggregated once.
//
// Its input has the keys first and the event time last. Its output has the keys,
// the window, the window's last instant as the new event time, and the aggregates.
type Grouping struct {
	Keys       []column.Type
	Aggregates []Aggregate
	// Slide and Size are equal for TUMBLE, and for SESSION, whose gap they are.
	Slide, Size int64
	Session     bool
	// Whole says that there is no window: every row has the event time 0, in a pane one instant
	// long. Totals then stands for Final, or if it is Updating, Updates does.
	Whole, Updating bool
}

// The spaces of a Grouping's state.
const (
	// groupSpace has a table for each pane, from routing key to accumulators.
	groupSpace state.Space = iota
	// distinctSpace has a table for each pane, whose keys are a routing key, the
	// number of a DISTINCT aggregate and one of its arguments, and whose values are
	// the hash of the routing key.
	distinctSpace
	// countedSpace has one table, with keys like distinctSpace's, of the arguments
	// that sessions have taken in. A value is the start of the session.
	countedSpace
	// freshSpace has a table for each closed pane of a HOP, which sums up its DISTINCT arguments.
	// A key is a routing key and a time, and its accumulators have those of the group's
	// arguments that were last seen in the pane before that time.
	freshSpace
)

const (
	// distinctNumberSize is the bytes of an aggregate's number in a key.
	distinctNumberSize = 4
	// only is the one word in a value of distinctSpace or countedSpace.
	only word = 0
)

var wordShape = state.Shape{Width: 8}

// Shapes returns the shape of each space of Final's state.
func (g Grouping) Shapes() []state.Shape {
	groups := g.accumulators().shape
	return []state.Shape{groupSpace: groups, distinctSpace: wordShape, countedSpace: wordShape, freshSpace: groups}
}

// Final returns the half that merges partial aggregates and emits closed windows.
func (g Grouping) Final(env Env) Operator {
	if g.Session {
		return &sessions{panes: newPanes(g, env)}
	}
	return newHops(g, env)
}

// Horizon returns the latest event time in the output if the latest in the input
// is last, and by how much the output's watermark lags the input's.
func (g Grouping) Horizon(last int64) (latest, lag int64) {
	if g.Session {
		return last + g.Size - 1, sessionLag
	}
	return column.Floor(last, g.Slide) + g.Size - 1, 0
}

// accumulators are all of a group's.
type accumulators struct {
	// all has one for each aggregate, and mergers those and the rest.
	all     []accumulator
	mergers []merger
	layout  *valueLayout
	shape   state.Shape
	// first and last are the event times of a session's rows.
	first, last intExtreme
	// counted is how many keys a session has in countedSpace.
	counted count
	// shown is the place of a byte that is 1 while an Updating group has a row in its table.
	shown int
}

func (g Grouping) accumulators() *accumulators {
	layout := &valueLayout{logs: slices.ContainsFunc(g.Aggregates, func(a Aggregate) bool { return aggregateFuncs[a.Func].logs })}
	a := &accumulators{layout: layout}
	for _, call := range g.Aggregates {
		acc := aggregateFuncs[call.Func].make(call, layout)
		a.all, a.mergers = append(a.all, acc), append(a.mergers, acc)
	}
	if layout.logs {
		a.mergers = append(a.mergers, layout.log)
	}
	if g.Session {
		a.first = intExtreme{extreme{better: -1, present: layout.fixed(1)}, layout.word()}
		a.last = intExtreme{extreme{better: 1, present: layout.fixed(1)}, layout.word()}
		a.mergers = append(a.mergers, a.first, a.last)
		if g.hasDistinct() {
			a.counted = count{layout.word()}
			a.mergers = append(a.mergers, a.counted)
		}
	}
	if g.Updating {
		a.shown = layout.fixed(1)
	}
	a.shape = layout.shape()
	return a
}

func (g Grouping) hasDistinct() bool {
	return slices.ContainsFunc(g.Aggregates, func(a Aggregate) bool { return a.Distinct })
}

// merge adds a group's value to the same group in another table.
func (a *accumulators) merge(t *state.Table, hash uint64, key, fixed, tail []byte) {
	group, added := t.Upsert(hash, key, len(key))
	if added {
		copy(t.Value(group), fixed)
		t.SetTail(group, tail)
		return
	}
	for _, acc := range a.mergers {
		acc.merge(t, group, fixed, tail)
	}
}
