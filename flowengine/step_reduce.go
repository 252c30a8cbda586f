package flowengine

// Reduce combines a session's records into one, starting from the first. An empty session gives nothing.
func (c Steps[In, T]) Reduce(combine func(T, T) T) Steps[In, T] {
	return c.unwindowed().Reduce(combine)
}

// Fold combines a session's records into what initial returns, which an empty session gives
// as it is. A nil initial starts from R's zero value.
func (c Steps[In, T]) Fold[R any](initial func() R, fold func(R, T) R) Steps[In, R] {
	return c.unwindowed().Fold(initial, fold)
}

// Produce turns all of a session's records into one list. An empty session gives nothing.
func (c Steps[In, T]) Produce[U any](produce func([]T) []U) Steps[In, []U] {
	return c.unwindowed().Produce(produce)
}

// Buffer gives all of a session's records as one list. An empty session gives nothing.
func (c Steps[In, T]) Buffer[List []T]() Steps[In, List] { return c.unwindowed().Buffer[List]() }

// Reduce is [Steps.Reduce] for each window.
func (c Windowed[In, T]) Reduce(combine func(T, T) T) Steps[In, T] {
	return aggregate(c.unkeyed(), reducing(combine), func(_ whole, sum T) T { return sum })
}

// Fold is [Steps.Fold] for each window.
func (c Windowed[In, T]) Fold[R any](initial func() R, fold func(R, T) R) Steps[In, R] {
	return aggregate(c.unkeyed(), folding(initial, fold), func(_ whole, sum R) R { return sum })
}

// Produce is [Steps.Produce] for each window.
func (c Windowed[In, T]) Produce[U any](produce func([]T) []U) Steps[In, []U] {
	return aggregate(c.unkeyed(), listing[T](kindProduce, produce != nil), func(_ whole, list []T) []U { return produce(list) })
}

// Buffer is [Steps.Buffer] for each window.
func (c Windowed[In, T]) Buffer[List []T]() Steps[In, List] {
	return aggregate(c.unkeyed(), listing[T](kindBuffer, true), func(_ whole, list []T) List { return list })
}

// Reduce is [Steps.Reduce] for each key.
func (g Grouped[In, K, T]) Reduce[Result Keyed[K, T]](combine func(T, T) T) Steps[In, Result] {
	return aggregate(g, reducing(combine), func(key K, sum T) Result { return Result{key, sum} })
}

// Fold is [Steps.Fold] for each key.
func (g Grouped[In, K, T]) Fold[R any](initial func() R, fold func(R, T) R) Steps[In, Keyed[K, R]] {
	return aggregate(g, folding(initial, fold), func(key K, sum R) Keyed[K, R] { return Keyed[K, R]{key, sum} })
}

// Produce is [Steps.Produce] for each key.
func (g Grouped[In, K, T]) Produce[U any](produce func([]T) []U) Steps[In, Keyed[K, []U]] {
	return aggregate(g, listing[T](kindProduce, produce != nil), func(key K, list []T) Keyed[K, []U] { return Keyed[K, []U]{key, produce(list)} })
}

// Buffer is [Steps.Buffer] for each key.
func (g Grouped[In, K, T]) Buffer[Result Keyed[K, []T]]() Steps[In, Result] {
	return aggregate(g, listing[T](kindBuffer, true), func(key K, list []T) Result { return Result{key, list} })
}

// accumulator makes a sum of type A from records.
type accumulator[T, A any] struct {
	kind  kind
	given bool
	first func(T) A
	add   func(A, T) A
	// none is the sum of no records, if there is one.
	none func() A
}

func reducing[T any](combine func(T, T) T) accumulator[T, T] {
	return accumulator[T, T]{kind: kindReduce, given: combine != nil, first: func(record T) T { return record }, add: combine}
}

func folding[T, R any](initial func() R, fold func(R, T) R) accumulator[T, R] {
	none := orZero(initial)
	return accumulator[T, R]{kindReduce, fold != nil, func(record T) R { return fold(none(), record) }, fold, none}
}

func listing[T any](kind kind, given bool) accumulator[T, []T] {
	return accumulator[T, []T]{
		kind: kind, given: given,
		first: func(record T) []T { return []T{record} },
		add:   func(list []T, record T) []T { return append(list, record) },
	}
}

func orZero[R any](initial func() R) func() R {
	if initial != nil {
		return initial
	}
	return func() (zero R) { return zero }
}
