package expr

import "github.com/weirstream/weir/flowengine/column"

// call returns a call of k that only a planner can make, and SQL cannot name.
func (k kernel) call(name string, result column.Type, args ...*Expr) *Expr {
	return newCall(name, args, k.apply(result, parameters(args)...))
}

// WindowStart returns the first instant of a window.
func WindowStart(w *Expr) *Expr {
	return each(func(r row) int64 {
		start, _ := r.wide(0).Window()
		return start
	}).call("window_start", timestampType, w)
}

// WindowEnd returns the first instant after a window.
func WindowEnd(w *Expr) *Expr {
	return each(func(r row) int64 {
		_, end := r.wide(0).Window()
		return end
	}).call("window_end", timestampType, w)
}

// WindowAt returns the window of size microseconds whose last one is the timestamp last.
func WindowAt(last *Expr, size int64) *Expr {
	return each(func(r row) column.Int128 {
		end := r.int(0) + 1
		return column.WindowOf(end-size, end)
	}).call("window_at", windowType, last, span(size))
}

// LastInstant returns the last microsecond of the size-long bucket that holds ts.
func LastInstant(ts *Expr, size int64) *Expr {
	return each(func(r row) int64 {
		return column.Floor(r.int(0), size) + size - 1
	}).call("last_instant", timestampType, ts, span(size))
}

// Within returns whether two timestamps are at most micros apart.
func Within(a, b *Expr, micros int64) *Expr {
	return each(func(r row) int64 {
		gap := r.int(0) - r.int(1)
		return bit(max(gap, -gap) <= micros)
	}).call("within", boolType, a, b, span(micros))
}

// span makes a length of time an argument, so that Format shows it.
func span(micros int64) *Expr {
	return Constant(&column.Vector{Type: intervalType, Wides: []column.Int128{column.IntervalOf(0, micros)}})
}
