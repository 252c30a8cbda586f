package flowengine

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/weirstream/weir/internal/suggest"
)

// Loop sends the records for which again is true back to the step with a name, and passes on
// the others. That step must be on the way here, and not outside a Parallel that this is in.
// A record finishes all its turns before the next enters the loop.
func (c Steps[In, T]) Loop(to string, again func(T) bool) Steps[In, T] {
	return then(c, kindLoop, func(b *builder, s *step, out *link[T]) push[T] {
		b.needs(s, again != nil)
		target := loopTarget[T](b, s, to)
		if target == nil {
			return nil
		}
		s.next = append(s.next, exit{target, "again"})
		b.encircle(target, s)
		limit := b.maxTurns
		var outer []*step
		b.checks = append(b.checks, func() {
			outer = slices.DeleteFunc(slices.Clone(b.steps[s.index+1:]), func(s *step) bool { return s.kind != kindLoop })
		})
		return transform(s, out, func(w *wave, batch []T, results *[]T) {
			w.each(s, len(batch), func(i int) error {
				if !again(batch[i]) {
					*results = append(*results, batch[i])
					return nil
				}
				record := []T{batch[i]}
				turns, count := w.Turns.after(s, outer)
				if count > limit {
					w.session.stop(&StepError{s.name, 1, fmt.Errorf("%w: the loop to %q has sent it back %d times", ErrEndless, to, limit)})
				}
				w.returning = append(w.returning, comeback{turns, func() { target.port.(*port[T]).admit(w, record) }})
				return nil
			})
		})
	})
}

func loopTarget[T any](b *builder, loop *step, name string) *step {
	named := func(s *step) bool { return s.named && s.name == name && s != loop }
	i := slices.IndexFunc(b.path, named)
	switch {
	case i >= 0:
		// A Conditions or a Parallel that the loop is in gets its port only after its branches.
		target := b.path[i]
		b.checks = append(b.checks, func() {
			if takes := target.port.takes(); takes != reflect.TypeFor[T]() {
				b.refuse(loop, "it sends %v back to %q, which takes %v", reflect.TypeFor[T](), name, takes)
			}
		})
		return target
	case slices.ContainsFunc(b.steps, named):
		b.refuse(loop, "it loops to %q, which is in another branch or outside its Parallel: name a step on the way here", name)
	default:
		names := b.names(func(*step) bool { return true })
		b.refuse(loop, "it loops to %q, and no step before it has that name: %s", name, suggest.Hint(name, names, "name one with Named"))
	}
	return nil
}

// circuit is the steps of one loop, or of several that overlap.
type circuit struct{ first int }

// encircle makes one circuit of the steps from target to loop, and of those that they are in already.
func (b *builder) encircle(target, loop *step) {
	c := &circuit{first: target.index}
	if target.circuit != nil {
		c.first = target.circuit.first
	}
	for _, s := range b.steps[c.first:] {
		if s.region == loop.region {
			s.circuit = c
		}
	}
}

// looping is a wave's state within a circuit.
type looping struct {
	circuit *circuit
	// returning is a stack, so that a loop which multiplies its records meets its limit
	// before it fills the memory.
	returning []comeback
}

// comeback is a record that has been sent back.
type comeback struct {
	turns turns
	enter func()
}

// circle takes n records through a circuit, each with all its turns. One at a time, a window
// in a loop sees the same order however the records are batched.
func (w *wave) circle(c *circuit, n int, enter func(i int)) {
	outer, turns := w.looping, w.Turns
	w.looping = looping{circuit: c}
	w.pins++
	for i := 0; i < n && !w.stopped(); i++ {
		enter(i)
		for older := 0; len(w.returning) > 0 && !w.stopped(); {
			slices.Reverse(w.returning[older:])
			older = len(w.returning) - 1
			next := w.returning[older]
			w.returning, w.Turns = w.returning[:older], next.turns
			next.enter()
		}
		w.Turns = turns
	}
	w.pins--
	w.looping = outer
}

// turns says how often loops have sent a record back, the outermost first. It never changes.
type turns []turn

type turn struct {
	Loop  string `json:"loop"`
	Count int    `json:"count"`
}

// after returns the turns once a loop has sent the record back again, and that loop's count.
// The outer loops, which are those written after it, keep theirs. The others begin afresh.
func (t turns) after(loop *step, outer []*step) (turns, int) {
	kept, count := make(turns, 0, len(t)+1), 1
	for _, turn := range t {
		if turn.Loop == loop.name {
			count += turn.Count
		} else if slices.ContainsFunc(outer, func(s *step) bool { return s.name == turn.Loop }) {
			kept = append(kept, turn)
		}
	}
	return append(kept, turn{loop.name, count}), count
}
