package column

// Lengths of time in microseconds, the unit of timestamps and intervals.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
	// Month is what a month counts for when intervals are compared.
	Month = 30 * Day
)

const signBit = 1 << 63

// IntervalOf packs an interval. Hi is its whole length, so intervals order by
// Int128.Compare, and are equal in SQL when their Hi are.
func IntervalOf(months, micros int64) Int128 {
	return Int128{Hi: months*Month + micros, Lo: uint64(months) ^ signBit}
}

// Interval unpacks what IntervalOf packed.
func (a Int128) Interval() (months, micros int64) {
	months = int64(a.Lo ^ signBit)
	return months, a.Hi - months*Month
}

// WindowOf packs a window, so that windows order by start and then by end.
func WindowOf(start, end int64) Int128 { return Int128{Hi: start, Lo: uint64(end) ^ signBit} }

// Window unpacks what WindowOf packed.
func (a Int128) Window() (start, end int64) { return a.Hi, int64(a.Lo ^ signBit) }

// Floor returns the greatest multiple of step that is at most t, before 1970 too.
func Floor(t, step int64) int64 {
	rest := t % step
	if rest < 0 {
		rest += step
	}
	return t - rest
}
