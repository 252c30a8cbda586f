package expr

import (
	"errors"
	"math"

	"github.com/weirstream/weir/flowengine/column"
)

var (
	errNoSuchDate = errors.New("no such date")
	errNoSuchTime = errors.New("no such time of day")
	errBinWidth   = errors.New("the width must be positive, and either whole months or have none")
)

// defaultOrigin is Monday 2000-01-03, so that bins of weeks and of years begin where those do.
const defaultOrigin = 10959 * column.Day

func timeFunctions() []function {
	clock := each(func(r row) int64 { return r.n.program.now })
	clock.traits = readsClock
	today := func(b *binder, _ []*Expr) *Expr { return b.cast(b.call("now"), dateType) }
	millis := each(func(r row) int64 { return r.int(0) / column.Millisecond })
	return []function{
		{
			name: "now", aliases: []string{"current_timestamp"}, usage: "now()",
			summary: "The time at which the row is processed, so a replay gives another.",
			forms:   []form{takes(clock.gives(timestampType))},
		},
		{name: "current_date", usage: "current_date", summary: "The date of `now()`, in UTC.", forms: []form{takes(today)}},
		{
			name: "date_bin", aliases: []string{"time_bucket"}, usage: "date_bin(width, t[, origin])",
			summary: "The start of the bin that holds t. Bins are laid from origin, or from Monday 2000-01-03; " +
				"bins of months begin on the first.",
			forms: []form{takes(try(binStart).gives(timestampType), anInterval, aTimestamp, aTimestamp).orOneFewer()},
		},
		{
			name: "to_timestamp", usage: "to_timestamp(x[, format])",
			summary: "The timestamp that is x seconds after 1970, or that the text x spells. A format has the patterns of `to_char`, less those of weeks and quarters.",
			forms:   append([]form{takes(bindTimestampText, aText), takes(byPatterns.bind, aText, aText)}, sinceEpoch(6)...),
		},
		{
			name: "to_timestamp_millis", usage: "to_timestamp_millis(n)",
			summary: "The timestamp n milliseconds after 1970.", forms: sinceEpoch(3),
		},
		{
			name: "to_timestamp_micros", usage: "to_timestamp_micros(n)",
			summary: "The timestamp n microseconds after 1970.", forms: sinceEpoch(0),
		},
		{
			name: "epoch", usage: "epoch(t)", summary: "The seconds since 1970, or in an interval, as a DOUBLE.",
			forms: ofTimes(func(b *binder, args []*Expr) *Expr { return b.cast(datePart(b, "epoch", args[0]), doubleType) }),
		},
		{
			name: "epoch_ms", usage: "epoch_ms(t)", summary: "The milliseconds since 1970; of a number, `to_timestamp_millis`.",
			forms: append([]form{takes(millis.gives(bigintType), aTimestamp)}, sinceEpoch(3)...),
		},
		{
			name: "make_date", usage: "make_date(year, month, day)", summary: "The date with these parts.",
			forms: []form{takes(try(makeDate).gives(dateType), anInteger, anInteger, anInteger)},
		},
		{
			name: "make_time", usage: "make_time(hour, minute, second)", summary: "The time of day with these parts.",
			forms: []form{takes(try(func(r row) (int64, error) { return makeClock(r, 0) }).gives(timeType), anInteger, anInteger, aDouble)},
		},
		{
			name: "make_timestamp", usage: "make_timestamp(year, month, day, hour, minute, second)",
			summary: "The timestamp with these parts. The second may have a fraction.",
			forms:   []form{takes(try(makeTimestamp).gives(timestampType), anInteger, anInteger, anInteger, anInteger, anInteger, aDouble)},
		},
	}
}

func bindTimestampText(b *binder, args []*Expr) *Expr {
	if text := args[0]; text.isKnown() {
		return b.keep(parseLiteral(text.value.Text(0), timestampType))
	}
	return b.cast(args[0], timestampType)
}

// sinceEpoch returns the forms that read a number of units of ten to the shift microseconds.
func sinceEpoch(shift int) []form {
	timestamp := func(digits func(row) (column.Int128, error)) rule {
		return try(func(r row) (int64, error) {
			wide, err := digits(r)
			micros, ok := wide.Int64()
			if err != nil || !ok {
				return 0, errYearRange
			}
			return checkTimestamp(micros)
		}).gives(timestampType)
	}
	return []form{
		takes(timestamp(func(r row) (column.Int128, error) {
			digits, scale := r.exact(0)
			return orOverflow(rescale(digits, shift-scale, nearest))
		}), exactNumber),
		takes(timestamp(func(r row) (column.Int128, error) { return floatToDigits(r.float(0), 64, shift) }), aDouble),
	}
}

func binStart(r row) (int64, error) {
	months, micros := r.wide(0).Interval()
	t, origin := r.int(1), defaultOrigin
	if r.has(2) {
		origin = r.int(2)
	}
	switch {
	case months == 0 && micros > 0:
		return checkTimestamp(origin + column.Floor(t-origin, micros))
	case months > 0 && micros == 0:
		first := monthOf(origin)
		day, err := checkDate(monthStart(first + column.Floor(monthOf(t)-first, months)))
		return day * column.Day, err
	default:
		return 0, errBinWidth
	}
}

func makeDate(r row) (int64, error) { return dateOf(r.int(0), r.int(1), r.int(2)) }

func dateOf(year, month, day int64) (int64, error) {
	if year < 1 || year > 9999 {
		return 0, errYearRange
	}
	first, next := monthStart(year*12+month-1), monthStart(year*12+month)
	if month < 1 || month > 12 || day < 1 || day > next-first {
		return 0, errNoSuchDate
	}
	return first + day - 1, nil
}

func makeTimestamp(r row) (int64, error) {
	day, err := makeDate(r)
	if err != nil {
		return 0, err
	}
	clock, err := makeClock(r, 3)
	if err != nil {
		return 0, err
	}
	return checkTimestamp(day*column.Day + clock)
}

// makeClock reads an hour, a minute and a second from the arguments, from the first on.
func makeClock(r row, first int) (int64, error) {
	hour, minute, second := r.int(first), r.int(first+1), r.float(first+2)
	clock := hour*column.Hour + minute*column.Minute + int64(math.Round(second*float64(column.Second)))
	if valid := uint64(hour) <= 24 && uint64(minute) < 60 && 0 <= second && second <= 60 && clock <= column.Day; !valid {
		return 0, errNoSuchTime
	}
	return clock, nil
}
