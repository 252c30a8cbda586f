package flowengine

import (
	"fmt"
	"time"
)

// Keyed is a result with the key that it is for.
type Keyed[K comparable, T any] struct {
	Key   K `json:"key"`
	Value T `json:"value"`
}

// Windowed is a chain whose records are cut into windows, and that awaits an aggregate.
type Windowed[In, T any] struct {
	steps Steps[In, T]
	cut   cut[T]
}

// Grouped is a chain whose records have keys, and that awaits an aggregate.
type Grouped[In any, K comparable, T any] struct {
	steps Steps[In, T]
	cut   cut[T]
	key   func(T) K
	// keyed says that there is a key, and within that it splits each window.
	keyed, within bool
}

// cut says when a window closes. With none of its fields set, that is when the session does.
type cut[T any] struct {
	closes func([]T) bool
	count  int
	after  time.Duration
	// fault is what is wrong with it.
	fault string
}

func (c cut[T]) windowed() bool { return c.closes != nil || c.count > 0 || c.after > 0 }

func cutWhen[T any](closes func([]T) bool) cut[T] {
	if closes == nil {
		return cut[T]{fault: "its window's function is nil"}
	}
	return cut[T]{closes: closes}
}

func cutAt[T any](count int) cut[T] {
	if count < 1 {
		return cut[T]{fault: fmt.Sprintf("its window is of %d records: give at least 1", count)}
	}
	return cut[T]{count: count}
}

func cutAfter[T any](length time.Duration) cut[T] {
	if length <= 0 {
		return cut[T]{fault: fmt.Sprintf("its window is %v long: give more than 0", length)}
	}
	return cut[T]{after: length}
}

// Window cuts the records into windows. One closes as soon as closes is true of its records,
// and the last closes with the session.
func (c Steps[In, T]) Window(closes func([]T) bool) Windowed[In, T] {
	return Windowed[In, T]{c, cutWhen(closes)}
}

// CountWindow is a Window of so many records.
func (c Steps[In, T]) CountWindow(records int) Windowed[In, T] {
	return Windowed[In, T]{c, cutAt[T](records)}
}

// TimeWindow is a Window that closes so long after its first record came, by the clock.
func (c Steps[In, T]) TimeWindow(length time.Duration) Windowed[In, T] {
	return Windowed[In, T]{c, cutAfter[T](length)}
}

// KeyBy makes the next aggregate one for each key. A window after it is each key's own.
func (c Steps[In, T]) KeyBy[K comparable](key func(T) K) Grouped[In, K, T] {
	return Grouped[In, K, T]{steps: c, key: key, keyed: true}
}

// KeyBy splits each window by key.
func (c Windowed[In, T]) KeyBy[K comparable](key func(T) K) Grouped[In, K, T] {
	return Grouped[In, K, T]{steps: c.steps, cut: c.cut, key: key, keyed: true, within: true}
}

// Window is [Steps.Window] for each key.
func (g Grouped[In, K, T]) Window(closes func([]T) bool) Grouped[In, K, T] {
	return g.with(cutWhen(closes))
}

// CountWindow is [Steps.CountWindow] for each key.
func (g Grouped[In, K, T]) CountWindow(records int) Grouped[In, K, T] {
	return g.with(cutAt[T](records))
}

// TimeWindow is [Steps.TimeWindow] for each key.
func (g Grouped[In, K, T]) TimeWindow(length time.Duration) Grouped[In, K, T] {
	return g.with(cutAfter[T](length))
}

func (g Grouped[In, K, T]) with(c cut[T]) Grouped[In, K, T] {
	if g.cut.windowed() || g.cut.fault != "" {
		c.fault = "it has two windows: keep one, or aggregate between them"
	}
	g.cut = c
	return g
}

// whole is the one key of records that have none.
type whole struct{}

func (c Steps[In, T]) unwindowed() Windowed[In, T] { return Windowed[In, T]{steps: c} }

func (c Windowed[In, T]) unkeyed() Grouped[In, whole, T] {
	return Grouped[In, whole, T]{steps: c.steps, cut: c.cut, key: func(T) whole { return whole{} }}
}
