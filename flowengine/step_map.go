package flowengine

import "context"

// Just shows each record to a function, and passes it on.
func (c Steps[In, T]) Just(see func(T)) Steps[In, T] {
	return then(c, kindJust, func(b *builder, s *step, out *link[T]) push[T] {
		b.needs(s, see != nil)
		return transform(s, out, func(w *wave, batch []T, results *[]T) {
			w.each(s, len(batch), func(i int) error {
				see(batch[i])
				*results = append(*results, batch[i])
				return nil
			})
		})
	})
}

// Do is Just for a function that may wait or fail.
func (c Steps[In, T]) Do(do func(context.Context, T) error) Steps[In, T] {
	return then(c, kindJust, func(b *builder, s *step, out *link[T]) push[T] {
		b.needs(s, do != nil)
		return trying(b, s, out, passing(do))
	})
}

// Map turns each record into one other.
func (c Steps[In, T]) Map[U any](convert func(T) U) Steps[In, U] {
	return then(c, kindMap, func(b *builder, s *step, out *link[U]) push[T] {
		b.needs(s, convert != nil)
		return transform(s, out, func(w *wave, batch []T, results *[]U) {
			w.sweep(s, len(batch), func(first, from int) error {
				for i := from; i < len(batch) && w.begin(first+i); i++ {
					*results = append(*results, convert(batch[i]))
				}
				return nil
			})
		})
	})
}

// Try is Map for a function that may wait or fail.
func (c Steps[In, T]) Try[U any](convert func(context.Context, T) (U, error)) Steps[In, U] {
	return then(c, kindMap, func(b *builder, s *step, out *link[U]) push[T] {
		b.needs(s, convert != nil)
		return trying(b, s, out, convert)
	})
}

// Filter passes on the records for which keep is true.
func (c Steps[In, T]) Filter(keep func(T) bool) Steps[In, T] {
	return then(c, kindFilter, func(b *builder, s *step, out *link[T]) push[T] {
		b.needs(s, keep != nil)
		return transform(s, out, func(w *wave, batch []T, results *[]T) {
			w.each(s, len(batch), func(i int) error {
				if keep(batch[i]) {
					*results = append(*results, batch[i])
				}
				return nil
			})
		})
	})
}

func passing[T any](do func(context.Context, T) error) func(context.Context, T) (T, error) {
	return func(ctx context.Context, record T) (T, error) { return record, do(ctx, record) }
}

func trying[T, U any](b *builder, s *step, out *link[U], convert func(context.Context, T) (U, error)) push[T] {
	b.counted = true
	return transform(s, out, func(w *wave, batch []T, results *[]U) {
		ctx := w.context()
		w.each(s, len(batch), func(i int) error {
			result, err := convert(ctx, batch[i])
			if err == nil {
				*results = append(*results, result)
			}
			return err
		})
	})
}

// transform returns a step that fills a batch of results from each batch, and passes it on.
func transform[T, U any](s *step, out *link[U], fill func(w *wave, batch []T, results *[]U)) push[T] {
	var batches pool[U]
	return func(w *wave, batch []T) {
		results := batches.get()
		defer batches.put(results)
		if fill(w, batch, results); w.stopped() {
			return
		}
		if s.ordered && s.kind != kindClose {
			w.pass(s)
		}
		out.pour(w, *results)
	}
}
