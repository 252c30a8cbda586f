package expr

import (
	"errors"
	"math"

	"github.com/weirstream/weir/flowengine/column"
)

var errYearRange = errors.New("time out of range of the years 1 to 9999")

const (
	minDate = column.MinTimestamp / column.Day
	maxDate = column.MaxTimestamp / column.Day
)

func timeAdditions() []form {
	later, laterDate := shiftTimestamp(1), shiftDate(1)
	return []form{
		takes(combineIntervals(1), anInterval, anInterval),
		takes(laterDate, aDate, anInteger),
		takes(laterDate.swapped(), anInteger, aDate),
		takes(later, aTimestamp, anInterval),
		takes(later.swapped(), anInterval, aTimestamp),
	}
}

func timeSubtractions() []form {
	days := each(func(r row) int64 { return r.int(0) - r.int(1) })
	elapsed := each(func(r row) column.Int128 { return column.IntervalOf(0, r.int(0)-r.int(1)) })
	return []form{
		takes(combineIntervals(-1), anInterval, anInterval),
		takes(days.gives(intType), aDate, aDate),
		takes(shiftDate(-1), aDate, anInteger),
		takes(elapsed.gives(intervalType), aTimestamp, aTimestamp),
		takes(shiftTimestamp(-1), aTimestamp, anInterval),
	}
}

func intervalMultiplications() []form {
	times := try(func(r row) (column.Int128, error) {
		return scaleInterval(r.wide(0), r.float(1), 1)
	}).gives(intervalType)
	return []form{takes(times, anInterval, aDouble), takes(times.swapped(), aDouble, anInterval)}
}

func bindIntervalDivision(_ *binder, args []*Expr) *Expr {
	return try(func(r row) (column.Int128, error) {
		if r.float(1) == 0 {
			return column.Int128{}, errDivisionByZero
		}
		return scaleInterval(r.wide(0), 1, r.float(1))
	}).apply(intervalType, args...)
}

func floorDiv(a, b int64) int64 { return column.Floor(a, b) / b }

func checkTimestamp(micros int64) (int64, error) {
	if micros < column.MinTimestamp || micros > column.MaxTimestamp {
		return 0, errYearRange
	}
	return micros, nil
}

func checkDate(days int64) (int64, error) {
	if days < minDate || days > maxDate {
		return 0, errYearRange
	}
	return days, nil
}

// The shifts add without a check for wrapping: an instant is so far from the ends
// of int64 that a sum which wraps is out of range too.

func shiftDate(direction int64) rule {
	return try(func(r row) (int64, error) { return checkDate(r.int(0) + direction*r.int(1)) }).gives(dateType)
}

func shiftTimestamp(direction int64) rule {
	return try(func(r row) (t int64, err error) {
		t = r.int(0)
		months, micros := r.wide(1).Interval()
		if months != 0 {
			if t, err = addMonths(t, direction*months); err != nil {
				return 0, err
			}
		}
		return checkTimestamp(t + direction*micros)
	}).gives(timestampType)
}

// monthOf counts the months from January of the year 0 to the month of t.
func monthOf(t int64) int64 {
	year, month, _ := column.CivilFromDays(floorDiv(t, column.Day))
	return int64(year*12 + month - 1)
}

// monthStart is the inverse of monthOf, in days since 1970.
func monthStart(month int64) int64 {
	year := floorDiv(month, 12)
	return column.DaysFromCivil(int(year), int(month-year*12)+1, 1)
}

// addMonths keeps the day of the month, or else takes the last one.
func addMonths(t, months int64) (int64, error) {
	from, day := monthOf(t), floorDiv(t, column.Day)
	to := from + months
	moved, err := checkDate(min(monthStart(to)+day-monthStart(from), monthStart(to+1)-1))
	return t + (moved-day)*column.Day, err
}

func makeInterval(months int64, micros column.Int128) (column.Int128, error) {
	short, microsFit := micros.Int64()
	_, lengthFits := multiply64(months, column.Month).Add(micros).Int64()
	return orOverflow(column.IntervalOf(months, short), microsFit && lengthFits && months == int64(int32(months)))
}

func combineIntervals(direction int64) rule {
	return try(func(r row) (column.Int128, error) {
		months, micros := r.wide(0).Interval()
		moreMonths, moreMicros := r.wide(1).Interval()
		return makeInterval(months+direction*moreMonths, column.Wide(micros).Add(multiply64(direction, moreMicros)))
	}).gives(intervalType)
}

func negateInterval(r row) (column.Int128, error) {
	months, micros := r.wide(0).Interval()
	return makeInterval(-months, column.Wide(micros).Neg())
}

// scaleInterval multiplies by a ratio. A fraction of a month is so much of 30 days.
func scaleInterval(interval column.Int128, times, over float64) (column.Int128, error) {
	months, micros := interval.Interval()
	whole, part := math.Modf(float64(months) * times / over)
	rest, err := floatToInteger(float64(micros)*times/over + part*float64(column.Month))
	if err != nil || math.Abs(whole) > math.MaxInt32 {
		return rest, errOverflow
	}
	return makeInterval(int64(whole), rest)
}
