package flowengine

import (
	"context"
	"iter"
)

// FlatMap turns each record into any number of others.
func (c Steps[In, T]) FlatMap[U any](expand func(T) []U) Steps[In, U] {
	return flatMap(c, expand != nil, func(_ *wave, record T, emit func(U) bool) error {
		for _, result := range expand(record) {
			if !emit(result) {
				break
			}
		}
		return nil
	})
}

// FlatMapSeq is FlatMap for a lazy sequence, which is read a batch at a time and may be endless.
func (c Steps[In, T]) FlatMapSeq[U any](expand func(T) iter.Seq[U]) Steps[In, U] {
	return flatMap(c, expand != nil, func(_ *wave, record T, emit func(U) bool) error {
		if results := expand(record); results != nil {
			results(emit)
		}
		return nil
	})
}

// TryFlatMap is FlatMapSeq for a sequence that may wait or fail. What it gave before an error
// stands, and a retry passes over as many records.
func (c Steps[In, T]) TryFlatMap[U any](expand func(context.Context, T) iter.Seq2[U, error]) Steps[In, U] {
	return flatMap(c, expand != nil, func(w *wave, record T, emit func(U) bool) error {
		for result, err := range expand(w.context(), record) {
			if err != nil || !emit(result) {
				return err
			}
		}
		return nil
	})
}

func flatMap[In, T, U any](c Steps[In, T], given bool, expand func(w *wave, record T, emit func(U) bool) error) Steps[In, U] {
	return then(c, kindFlatMap, func(b *builder, s *step, out *link[U]) push[T] {
		b.needs(s, given)
		b.counted = true
		size := b.batchSize
		return transform(s, out, func(w *wave, batch []T, results *[]U) {
			w.session.watch() // One call may give results for ever.
			// The record at index has given so many results, and this try has come to seen.
			var index, given, seen int
			emit := func(result U) bool {
				if seen++; seen <= given {
					return true
				}
				if len(*results) == size {
					w.aside(func() { out.push(w, *results) })
					empty(results)
				}
				*results, given = append(*results, result), seen
				return !w.stopped()
			}
			w.each(s, len(batch), func(i int) error {
				if seen = 0; i != index {
					index, given = i, 0
				}
				return expand(w, batch[i], emit)
			})
		})
	})
}

// aside passes on some results in the middle of a call, and holds no permit meanwhile.
func (w *wave) aside(pass func()) {
	s, number := w.calls.step, w.calls.number
	w.release()
	w.pins++
	pass()
	w.pins--
	w.calls.step, w.calls.number = s, number
	w.acquire(s)
}
