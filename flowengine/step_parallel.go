package flowengine

import (
	"container/list"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// Forked is a Parallel that awaits its Join.
type Forked[In, U any] struct {
	fork settings
	lay  func(b *builder, in *link[In], fork settings) *fork[U]
}

// Parallel gives each record to all of its forks at once. Each fork is a chain that sees that
// record as a session of its own, and may give any number of results.
func (c Steps[In, T]) Parallel[U any](forks ...Steps[T, U]) Forked[In, U] {
	forks = slices.Clone(forks)
	return Forked[In, U]{lay: func(b *builder, in *link[In], set settings) *fork[U] {
		before := c.layAfter(b, in)
		s := b.add(kindParallel, set)
		if b.counted = true; len(forks) == 0 {
			b.refuse(s, "it has no forks")
		}
		f := &fork[U]{step: s}
		s.holds(func(sc *scope) holding { return &joins[U]{fork: f, scope: sc} })
		var starts []*link[T]
		outer, path := b.region, b.path
		for i, steps := range forks {
			b.region, b.path = &region{fork: s, branch: i}, nil
			start := &link[T]{from: []exit{{s, fmt.Sprint("fork ", i+1)}}}
			end := steps.layAfter(b, start)
			end.push = func(w *wave, results []U) { w.scope.join.(*join[U]).add(i, results) }
			starts, f.regions, f.ends.from = append(starts, start), append(f.regions, b.region), append(f.ends.from, end.from...)
		}
		b.region, b.path = outer, path
		if slices.ContainsFunc(b.steps[s.index:], func(s *step) bool { return s.kind == kindBlock }) {
			s.stored = []reflect.Type{reflect.TypeFor[U]()}
		}
		before.connect(s, func(w *wave, batch []T) {
			f.process(w, len(batch), func(w *wave, branch, i int) { starts[branch].push(w, batch[i:i+1]) })
		})
		return f
	}}
}

// Named names the Parallel.
func (f Forked[In, U]) Named(name string) Forked[In, U] {
	f.fork.name, f.fork.named = name, true
	return f
}

// Join folds each record's results, in the order of the forks, from what initial returns. A
// nil initial starts from R's zero value.
func (f Forked[In, U]) Join[R any](initial func() R, fold func(R, U) R) Steps[In, R] {
	if f.lay == nil {
		return Steps[In, R]{}
	}
	initial = orZero(initial)
	return Steps[In, R]{lay: func(b *builder, in *link[In], last settings) *link[R] {
		fork := f.lay(b, in, f.fork)
		s := b.add(kindJoin, last)
		b.needs(s, fold != nil)
		out := after[R](s)
		fork.finish = transform(s, out, func(w *wave, done []*join[U], results *[]R) {
			w.each(s, len(done), func(i int) error {
				sum := initial()
				for _, branch := range done[i].branches {
					for _, result := range branch.results {
						sum = fold(sum, result)
					}
				}
				*results = append(*results, sum)
				return nil
			})
		})
		fork.join = s
		// A record that is offered or sent back to the join is joined by itself.
		fork.ends.connect(s, func(w *wave, batch []U) {
			done := make([]*join[U], len(batch))
			for i := range batch {
				done[i] = &join[U]{branches: []branch[U]{{results: batch[i : i+1]}}}
			}
			fork.finish(w, done)
		})
		return out
	}}
}

// fork is a Parallel whose branches give U.
type fork[U any] struct {
	step, join *step
	regions    []*region
	ends       link[U]
	// finish folds joins whose branches have all ended, and passes the sums on.
	finish push[*join[U]]
}

// join is one record's way through a fork.
type join[U any] struct {
	fork     *fork[U]
	parent   *scope
	trail    trail
	branches []branch[U]
	// listed is its place in the parent's holding, while a branch has records parked.
	listed *list.Element
}

type branch[U any] struct {
	scope   scope
	results []U
}

// joiner is a join of any type.
type joiner interface {
	// ended follows the end of a branch. If that was the last, it passes on the sum in the
	// parent's scope, which it returns.
	ended(w *wave) *scope
}

func (f *fork[U]) newJoin(parent *scope, t trail) *join[U] {
	j := &join[U]{fork: f, parent: parent, trail: t, branches: make([]branch[U], len(f.regions))}
	for i, r := range f.regions {
		j.branches[i].scope.init(parent.session, r)
		j.branches[i].scope.join = j
	}
	return j
}

func (j *join[U]) add(branch int, results []U) {
	j.branches[branch].results = append(j.branches[branch].results, results...)
}

func (j *join[U]) waits() bool {
	for i := range j.branches {
		if !j.branches[i].scope.empty() {
			return true
		}
	}
	return false
}

// process takes n records through the branches, with a goroutine for each branch.
func (f *fork[U]) process(w *wave, n int, enter func(w *wave, branch, i int)) {
	first, all := w.count(f.step, n), make([]*join[U], n)
	for i := range all {
		all[i] = f.newJoin(w.scope, w.trailOf(f.step, first+i))
	}
	var branches sync.WaitGroup
	for branch, r := range f.regions {
		branches.Go(func() {
			growStack(false)
			w := w.branch()
			for i := 0; i < n && !w.stopped(); i++ {
				sc := &all[i].branches[branch].scope
				if w.scope = sc; r.first != nil {
					sc.enter(r.first)
				}
				w.follow(trail{Origin: all[i].trail.Origin})
				enter(w, branch, i)
				w.close(sc)
			}
		})
	}
	branches.Wait()
	// Even a session that has stopped must find its parked records, to free them.
	done := slices.DeleteFunc(all, func(j *join[U]) bool {
		if f.step.stored != nil && j.waits() {
			j.list()
		}
		return j.listed != nil
	})
	if f.step.ordered {
		w.pass(f.step)
	}
	f.deliver(w, done)
}

func (f *fork[U]) deliver(w *wave, done []*join[U]) {
	if len(done) > 0 && (!f.join.ordered || w.await(f.join.index)) {
		f.finish(w, done)
	}
}

func (j *join[U]) holding() *joins[U] { return j.parent.of(j.fork.step).(*joins[U]) }

func (j *join[U]) list() { j.listed = j.holding().waiting.PushBack(j) }

func (j *join[U]) ended(w *wave) *scope {
	if j.waits() || j.listed == nil {
		return nil
	}
	j.holding().waiting.Remove(j.listed)
	j.listed, w.scope = nil, j.parent
	w.follow(j.trail)
	j.fork.deliver(w, []*join[U]{j})
	return j.parent
}

// descend returns a scope for a record that comes in at a step: in a fork, that of a new join
// whose other branches get nothing.
func (w *wave) descend(s *step) *scope {
	fork := s.region.fork
	if fork == nil {
		return &w.session.root
	}
	sc := w.descend(fork).of(fork).(forker).open(s.region.branch, w.trail)
	sc.enter(s)
	return sc
}

// ascend closes a branch's scope after more has come to it, and finishes the joins that waited for that.
func (w *wave) ascend(sc *scope) {
	for sc != nil && sc.join != nil && !w.stopped() {
		w.scope = sc
		w.close(sc)
		sc = sc.join.ended(w)
	}
}
