package flowengine

import (
	"fmt"
	"slices"
)

// Case is a branch of Conditions, made by Match or Others.
type Case[T, U any] struct {
	test   func(T) bool
	others bool
	steps  Steps[T, U]
}

// Match is the branch for the records that pass a test.
func Match[T, U any](test func(T) bool, steps Steps[T, U]) Case[T, U] {
	return Case[T, U]{test: test, steps: steps}
}

// Others is the branch for the records that no Match has taken.
func Others[T, U any](steps Steps[T, U]) Case[T, U] { return Case[T, U]{others: true, steps: steps} }

// Conditions gives each record to the first case that matches it. The last must be Others.
// The branches merge again, in the order of the records.
func (c Steps[In, T]) Conditions[U any](cases ...Case[T, U]) Steps[In, U] {
	cases = slices.Clone(cases)
	return then(c, kindConditions, func(b *builder, s *step, out *link[U]) push[T] {
		if i := slices.IndexFunc(cases, func(c Case[T, U]) bool { return c.others }); i < 0 {
			b.refuse(s, "it has no Others: add one as its last case, for the records that nothing matches")
		} else if i < len(cases)-1 {
			b.refuse(s, "it has cases after Others, which no record would reach")
		}
		x := &conditions[T, U]{step: s, out: out}
		out.from = nil
		for i, c := range cases {
			x.addCase(b, c, i)
		}
		x.last = b.steps[len(b.steps)-1]
		x.takesTurns = slices.ContainsFunc(b.steps[s.index:], func(s *step) bool { return s.ordered })
		return x.process
	})
}

type conditions[T, U any] struct {
	step     *step
	tests    []func(T) bool
	branches []*link[T]
	out      *link[U]
	// last is the last step of the last branch, and takesTurns says that some up to it are ordered.
	last       *step
	takesTurns bool
	choices    pool[int]
	batches    pool[U]
}

// merge gathers the results of a Conditions' branches into whole batches again.
type merge struct {
	of    *step
	outer *merge
	// results is a *[]U of the step's own type.
	results any
}

func (x *conditions[T, U]) addCase(b *builder, c Case[T, U], i int) {
	label := "others"
	if !c.others {
		b.needs(x.step, c.test != nil)
		x.tests, label = append(x.tests, c.test), fmt.Sprint("match ", i+1)
	}
	in, passed := &link[T]{from: []exit{{x.step, label}}}, len(b.path)
	end := c.steps.layAfter(b, in)
	end.push, b.path = x.gather, b.path[:passed]
	x.branches, x.out.from = append(x.branches, in), append(x.out.from, end.from...)
}

// skipped is the choice for a record whose test has failed, and that the handler drops.
const skipped = -1

func (x *conditions[T, U]) process(w *wave, batch []T) {
	chosen := x.choices.get()
	defer x.choices.put(chosen)
	*chosen = slices.Grow(*chosen, len(batch))[:len(batch)]
	choices := *chosen
	if !w.each(x.step, len(batch), func(i int) error {
		choice := 0
		for choices[i] = skipped; choice < len(x.tests) && !x.tests[choice](batch[i]); {
			choice++
		}
		choices[i] = choice
		return nil
	}) {
		return
	}
	if x.step.circuit != nil {
		// In a loop, each result must go on before the next is made.
		x.route(w, batch, choices)
		return
	}
	results := x.batches.get()
	defer x.batches.put(results)
	w.merge = &merge{x.step, w.merge, results}
	x.route(w, batch, choices)
	if w.merge = w.merge.outer; x.takesTurns {
		w.pass(x.last)
	}
	x.out.pour(w, *results)
}

// route gives each stretch of records that take the same branch to that branch in turn, which keeps their order.
func (x *conditions[T, U]) route(w *wave, batch []T, choices []int) {
	w.pins++
	for from, to := 0, 1; from < len(batch) && !w.stopped(); from, to = to, to+1 {
		for to < len(batch) && choices[to] == choices[from] {
			to++
		}
		if choices[from] != skipped {
			x.branches[choices[from]].push(w, batch[from:to])
		}
	}
	w.pins--
}

// gather is the end of each branch. Records that were held in one come here with no merge under way.
func (x *conditions[T, U]) gather(w *wave, batch []U) {
	m := w.merge
	if m == nil || m.of != x.step {
		x.out.push(w, batch)
		return
	}
	results := m.results.(*[]U)
	if len(*results)+len(batch) > w.session.engine.batchSize {
		w.merge = m.outer
		x.out.pour(w, *results)
		w.merge = m
		empty(results)
	}
	*results = append(*results, batch...)
}
