package flowengine_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine"
)

type chain = flowengine.Steps[int, int]

// randomFlow is a flow of ints whose steps all have names, and what the model needs to follow it.
type randomFlow struct {
	steps   chain
	options []flowengine.Option
	// specs has every step in the order in which it is written.
	specs []*spec
	// timed says that it has time windows or deadlines. If not, its functions may sleep, to
	// shuffle its batches.
	timed, sleepy bool
	// calls counts, by Call.ID, the calls of the steps that fail at the first try.
	mu    sync.Mutex
	calls map[string]int
}

type specKind int

const (
	mapSpec specKind = iota
	retrySpec
	filterSpec
	flatMapSpec
	aggregateSpec
	blockSpec
	loopSpec
	conditionsSpec
	parallelSpec
	joinSpec
)

// spec describes one step. Its functions are hashes of the record and its salt.
type spec struct {
	kind        specKind
	name        string
	index, salt int
	// variant chooses among the methods that make a step of this kind.
	variant, concurrency int
	// faulty makes it panic on some records, which are skipped unless it is fatal.
	faulty, fatal bool
	branches      [][]*spec
	// next is nil at the end of the flow or of a fork.
	next, target *spec
	// in is the fork that it is in, if any.
	in *forkSpec

	cut           cutKind
	keyed, within bool
	// length is that of a time window or a deadline.
	length time.Duration
}

type forkSpec struct {
	parallel *spec
	branch   int
}

type cutKind int

const (
	uncut cutKind = iota
	cutByCount
	cutByTest
	cutByTime
)

// tick divides the length of every time window and deadline.
const tick = time.Minute

func (s *spec) hash(n int) int            { return int(uint64(n+s.salt) * 0x9e3779b97f4a7c15 >> 44) }
func (s *spec) trips(n int) bool          { return s.faulty && s.hash(n)%7 == 0 }
func (s *spec) keeps(n int) bool          { return s.hash(n)%4 != 0 }
func (s *spec) again(n int) bool          { return s.hash(n)%3 == 0 }
func (s *spec) key(n int) int             { return s.hash(n) % 3 }
func (s *spec) choice(n int) int          { return s.hash(n) % len(s.branches) }
func (s *spec) count() int                { return 1 + s.salt%4 }
func (s *spec) closes(records []int) bool { return s.hash(records[0]+len(records))%3 == 0 }
func (s *spec) verifies(n, value int) bool {
	return s.variant == 0 || s.hash(n+value)%3 != 0
}

// combine depends on the order of its records.
func (s *spec) combine(sum, n int) int { return s.hash(31*sum + n) }

func (s *spec) expand(n int) (results []int) {
	for i := range []int{0, 1, 1, 2, 2, 5}[s.hash(n)%6] {
		results = append(results, s.combine(n, i))
	}
	return results
}

func (s *spec) released(n, value int, timedOut bool) int {
	if timedOut {
		value = -1
	}
	return s.combine(n, value)
}

// seeded reports whether it gives a result for an empty session.
func (s *spec) seeded() bool {
	return s.kind == aggregateSpec && s.variant == 1 && s.cut == uncut && !s.keyed
}

func (s *spec) block() flowengine.Block[int, int] {
	key := func(n int) string { return strconv.Itoa(s.key(s.check(n))) }
	return flowengine.Block[int, int]{Name: s.name, Key: key, Verify: s.verifies, Deadline: s.length}
}

var errTripped = errors.New("tripped")

func (s *spec) check(n int) int {
	if s.trips(n) {
		panic(errTripped)
	}
	return n
}

func newRandomFlow(r *rand.Rand, mayFail bool) *randomFlow {
	f := &randomFlow{timed: r.IntN(3) == 0, calls: map[string]int{}}
	f.sleepy = !f.timed && r.IntN(2) == 0
	g := generator{f, r, mayFail}
	first := g.add(mapSpec, nil)
	all := append([]*spec{first}, g.sequence(1+r.IntN(6), 0, nil, []*spec{first})...)
	linkSpecs(all, nil)
	f.steps = f.lay(all)
	for _, option := range []func(int) flowengine.Option{flowengine.QueueSize, flowengine.BatchSize, flowengine.Workers, flowengine.Concurrency} {
		f.options = append(f.options, option([]int{1, 2, 3, 8, 64}[r.IntN(5)]))
	}
	return f
}

type generator struct {
	*randomFlow
	*rand.Rand
	mayFail bool
}

func (g generator) add(kind specKind, in *forkSpec) *spec {
	s := &spec{kind: kind, index: len(g.specs), salt: g.IntN(1 << 20), variant: g.IntN(3), in: in}
	s.name = fmt.Sprint([]string{"map", "retry", "filter", "flatMap", "aggregate", "block", "loop", "conditions", "parallel", "join"}[kind], s.index)
	s.faulty = kind != parallelSpec && g.IntN(8) == 0
	s.fatal = s.faulty && g.mayFail && g.IntN(4) == 0
	if g.IntN(6) == 0 {
		s.concurrency = 1 + g.IntN(2)
	}
	g.specs = append(g.specs, s)
	return s
}

// sequence returns n steps, given those on the way that a loop may go back to.
func (g generator) sequence(n, depth int, in *forkSpec, path []*spec) (all []*spec) {
	for range n {
		kinds := []specKind{mapSpec, retrySpec, filterSpec, flatMapSpec, flatMapSpec, aggregateSpec, aggregateSpec, blockSpec}
		if len(path) > 0 {
			kinds = append(kinds, loopSpec, loopSpec)
		}
		if depth < 3 && len(g.specs) < 20 {
			kinds = append(kinds, conditionsSpec, conditionsSpec, parallelSpec, parallelSpec)
		}
		s := g.add(kinds[g.IntN(len(kinds))], in)
		if s.kind == loopSpec {
			s.target = path[g.IntN(len(path))]
		}
		all, path = append(all, s), append(slices.Clip(path), s)
		switch s.kind {
		case aggregateSpec:
			g.shapeAggregate(s)
		case blockSpec:
			if g.timed {
				s.length = time.Duration(g.IntN(4)) * tick
			}
		case conditionsSpec:
			for range 2 + g.IntN(2) {
				s.branches = append(s.branches, g.sequence(g.IntN(4), depth+1, in, path))
			}
		case parallelSpec:
			for i := range 1 + g.IntN(3) {
				s.branches = append(s.branches, g.sequence(g.IntN(4), depth+1, &forkSpec{s, i}, nil))
			}
			join := g.add(joinSpec, in)
			all, path = append(all, join), append(path, join)
		}
	}
	return all
}

func (g generator) shapeAggregate(s *spec) {
	if s.cut = cutKind(g.IntN(3)); g.timed && s.in == nil && g.IntN(2) == 0 {
		s.cut, s.length = cutByTime, time.Duration(1+g.IntN(3))*tick
	}
	s.keyed = g.IntN(2) == 0
	s.within = s.keyed && s.cut != uncut && g.IntN(2) == 0
	// Only a key's function and a fold's see every record.
	s.faulty = s.faulty && (s.keyed || s.variant == 1)
}

// linkSpecs tells each step which is next.
func linkSpecs(all []*spec, next *spec) {
	for _, s := range slices.Backward(all) {
		for _, branch := range s.branches {
			if s.kind == conditionsSpec {
				linkSpecs(branch, next)
			} else {
				linkSpecs(branch, nil)
			}
		}
		s.next, next = next, s
	}
}

// visit begins a step's function.
func (f *randomFlow) visit(s *spec, n int) int {
	switch chance := rand.IntN(8); {
	case chance == 0:
		runtime.Gosched()
	case chance == 1 && f.sleepy:
		time.Sleep(rand.N(time.Millisecond))
	}
	return s.check(n)
}

// failOnce fails the first try of each call.
func (f *randomFlow) failOnce(ctx context.Context) error {
	id := flowengine.CallOf(ctx).ID
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls[id]++; f.calls[id] == 1 {
		return errFlaky
	}
	return nil
}

var errFlaky = errors.New("flaky")

func (f *randomFlow) handler(s *spec) flowengine.Handler {
	return func(e *flowengine.StepError) flowengine.Verdict {
		switch {
		case errors.Is(e, errFlaky) && f.sleepy:
			return flowengine.RetryAfter(rand.N(time.Millisecond))
		case errors.Is(e, errFlaky):
			return flowengine.RetryAfter(0)
		case errors.Is(e, errTripped) && !s.fatal:
			return flowengine.Skip(e)
		}
		return flowengine.Fail(e)
	}
}

func configure[T any](f *randomFlow, s *spec, c flowengine.Steps[int, T]) flowengine.Steps[int, T] {
	if s.concurrency > 0 {
		c = c.Concurrency(s.concurrency)
	}
	return c.Named(s.name).OnError(f.handler(s))
}

func (f *randomFlow) lay(all []*spec) chain {
	c := flowengine.From[int]()
	for _, s := range all {
		switch s.kind {
		case mapSpec:
			c = configure(f, s, c.Map(func(n int) int { return s.hash(f.visit(s, n)) }))
		case retrySpec:
			c = configure(f, s, c.Try(func(ctx context.Context, n int) (int, error) { return s.hash(f.visit(s, n)), f.failOnce(ctx) }))
		case filterSpec:
			c = configure(f, s, c.Filter(func(n int) bool { return s.keeps(f.visit(s, n)) }))
		case flatMapSpec:
			c = configure(f, s, f.layFlatMap(c, s))
		case aggregateSpec:
			c = f.layAggregate(c, s)
		case blockSpec:
			c = configure(f, s, c.Block(s.block())).
				Map(func(r flowengine.Released[int, int]) int { return s.released(r.Record, r.Value, r.TimedOut) })
		case loopSpec:
			c = configure(f, s, c.Loop(s.target.name, func(n int) bool { return s.again(f.visit(s, n)) }))
		case conditionsSpec:
			var cases []flowengine.Case[int, int]
			last := len(s.branches) - 1
			for i, branch := range s.branches[:last] {
				cases = append(cases, flowengine.Match(func(n int) bool { return s.choice(f.visit(s, n)) <= i }, f.lay(branch)))
			}
			c = configure(f, s, c.Conditions(append(cases, flowengine.Others(f.lay(s.branches[last])))...))
		case parallelSpec:
			var forks []chain
			for _, branch := range s.branches {
				forks = append(forks, f.lay(branch))
			}
			join := s.next
			c = configure(f, join, c.Parallel(forks...).Named(s.name).
				Join(func() int { return join.salt }, func(sum, n int) int { return join.combine(sum, f.visit(join, n)) }))
		}
	}
	return c
}

func (f *randomFlow) layFlatMap(c chain, s *spec) chain {
	switch s.variant {
	case 0:
		return c.FlatMap(func(n int) []int { return s.expand(f.visit(s, n)) })
	case 1:
		return c.FlatMapSeq(func(n int) iter.Seq[int] { return slices.Values(s.expand(f.visit(s, n))) })
	}
	return c.TryFlatMap(func(ctx context.Context, n int) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) {
			results := s.expand(f.visit(s, n))
			for i, result := range results {
				var err error
				if i == len(results)/2 {
					err = f.failOnce(ctx)
				}
				if !yield(result, err) {
					return
				}
			}
		}
	})
}

// layAggregate makes a Reduce, a Fold or a Produce, by the variant.
func (f *randomFlow) layAggregate(c chain, s *spec) chain {
	initial := func() int { return s.salt }
	fold := func(sum, n int) int { return s.combine(sum, f.visit(s, n)) }
	produce := func(records []int) []int { return []int{s.sum(records)} }
	only := func(list []int) int { return list[0] }
	if s.keyed {
		g := s.group(c, func(n int) int { return s.key(f.visit(s, n)) })
		unkey := func(k flowengine.Keyed[int, int]) int { return k.Key + k.Value }
		switch s.variant {
		case 0:
			return configure(f, s, g.Reduce(s.combine)).Map(unkey)
		case 1:
			return configure(f, s, g.Fold(initial, fold)).Map(unkey)
		}
		return configure(f, s, g.Produce(produce)).Map(func(k flowengine.Keyed[int, []int]) int { return k.Key + only(k.Value) })
	}
	switch w := s.window(c); {
	case s.cut == uncut && s.variant == 0:
		return configure(f, s, c.Reduce(s.combine))
	case s.cut == uncut && s.variant == 1:
		return configure(f, s, c.Fold(initial, fold))
	case s.cut == uncut:
		return configure(f, s, c.Produce(produce)).Map(only)
	case s.variant == 0:
		return configure(f, s, w.Reduce(s.combine))
	case s.variant == 1:
		return configure(f, s, w.Fold(initial, fold))
	default:
		return configure(f, s, w.Produce(produce)).Map(only)
	}
}

// sum is what an aggregate or a join makes of some records.
func (s *spec) sum(records []int) int {
	sum := s.salt
	if s.kind == aggregateSpec && s.variant == 0 {
		sum, records = records[0], records[1:]
	}
	for _, n := range records {
		sum = s.combine(sum, n)
	}
	return sum
}

func (s *spec) window(c chain) flowengine.Windowed[int, int] {
	switch s.cut {
	case cutByCount:
		return c.CountWindow(s.count())
	case cutByTime:
		return c.TimeWindow(s.length)
	}
	return c.Window(s.closes)
}

func (s *spec) group(c chain, key func(int) int) flowengine.Grouped[int, int, int] {
	switch g := c.KeyBy(key); {
	case s.within:
		return s.window(c).KeyBy(key)
	case s.cut == cutByCount:
		return g.CountWindow(s.count())
	case s.cut == cutByTest:
		return g.Window(s.closes)
	case s.cut == cutByTime:
		return g.TimeWindow(s.length)
	default:
		return g
	}
}
