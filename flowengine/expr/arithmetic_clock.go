package expr

import "github.com/weirstream/weir/flowengine/column"

// timeOfDay wraps any number of microseconds into one day.
func timeOfDay(micros int64) int64 { return (micros%column.Day + column.Day) % column.Day }

func shiftClock(direction int64) rule {
	return each(func(r row) int64 { return timeOfDay(r.int(0) + direction*(r.wide(1).Hi%column.Day)) }).gives(timeType)
}

func clockAdditions() []form {
	later := shiftClock(1)
	onDate := try(func(r row) (int64, error) { return checkTimestamp(r.int(0)*column.Day + r.int(1)) }).gives(timestampType)
	return []form{
		takes(later, aTime, anInterval), takes(later.swapped(), anInterval, aTime),
		takes(onDate, aDate, aTime), takes(onDate.swapped(), aTime, aDate),
	}
}

func clockSubtractions() []form {
	elapsed := each(func(r row) column.Int128 { return column.IntervalOf(0, r.int(0)-r.int(1)) })
	return []form{takes(elapsed.gives(intervalType), aTime, aTime), takes(shiftClock(-1), aTime, anInterval)}
}

// castTime is castKernel to or from TIME.
func castTime(from, to column.Type) kernel {
	switch {
	case from.Kind == column.Timestamp:
		return each(func(r row) int64 { return timeOfDay(r.int(0)) })
	case from == intervalType:
		return each(func(r row) int64 { return timeOfDay(r.wide(0).Hi) })
	case to == intervalType:
		return each(func(r row) column.Int128 { return column.IntervalOf(0, r.int(0)) })
	default:
		return kernel{}
	}
}

func (f timeField) ofClocks() bool { return f.ofIntervals() && f.months == 0 && f.micros < column.Day }

func bindClockPart(b *binder, args []*Expr) *Expr {
	f := b.timeField(args[0], timeField.ofClocks)
	return f.read(args[1], func(r row) column.Int128 {
		if f.micros == column.Hour { // It may be 24.
			return column.Wide(r.int(0) / column.Hour)
		}
		return f.ofInterval(0, r.int(0))
	})
}
