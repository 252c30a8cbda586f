package expr

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/suggest"
)

func timeFieldFunctions() []function {
	functions := []function{
		{
			name: "date_part", usage: "date_part('field', t)",
			summary: "A field of a timestamp, date, time or interval; `EXTRACT(field FROM t)` is the same. The fields are " +
				strings.Join(fieldNames(timeField.ofTimestamps), ", ") + ". Second, milliseconds and epoch are DECIMAL; the rest, BIGINT.",
			forms: []form{takes(bindTimestampPart, aText, aTimestamp), takes(bindIntervalPart, aText, anInterval), takes(bindClockPart, aText, aTime)},
		},
		{
			name: "date_trunc", usage: "date_trunc('unit', t[, zone])",
			summary: "The instant at which the unit that holds t starts, in UTC or in a zone. The units are " +
				strings.Join(fieldNames(timeField.isUnit), ", ") + ". Weeks begin on Monday.",
			forms: []form{takes(bindTruncation, aText, aTimestamp), takes(bindZonedTruncation, aText, aTimestamp, aText)},
		},
		{
			name: "date_diff", aliases: []string{"datediff"}, usage: "date_diff('unit', from, to)",
			summary: "How many times a new unit begins between two timestamps; for weeks, the days divided by 7.",
			forms:   []form{takes(bindDifference, aText, aTimestamp, aTimestamp)},
		},
	}
	for _, name := range []string{"year", "month", "day", "hour", "minute", "second"} {
		functions = append(functions, function{
			name: name, usage: name + "(t)", summary: "The " + name + " of a timestamp, date or interval, as a whole number.",
			forms: ofTimes(func(b *binder, args []*Expr) *Expr {
				part := datePart(b, name, args[0])
				if part.typ != bigintType {
					part = b.cast(b.call("trunc", part), bigintType)
				}
				return part
			}),
		})
	}
	return functions
}

func ofTimes(bind rule) []form {
	return []form{takes(bind, aTimestamp), takes(bind, anInterval), takes(bind, aTime)}
}

func datePart(b *binder, field string, of *Expr) *Expr { return b.call("date_part", String(field), of) }

// timeField is something that can be read off a timestamp or an interval.
type timeField struct {
	name    string
	aliases []string
	// A field that is also a unit has a length in months or in microseconds.
	months, micros int64
	ofTimestamp    func(t int64) int64
	ofInterval     func(months, micros int64) column.Int128
	// scale says how many digits of the field's value are a fraction.
	scale int
}

func (timeField) ofTimestamps() bool  { return true }
func (f timeField) ofIntervals() bool { return f.ofInterval != nil }
func (f timeField) isUnit() bool      { return f.months != 0 || f.micros != 0 }

var timeFields = []timeField{
	monthField("year", 12, func(month int64) int64 { return month / 12 }, 0),
	monthField("quarter", 3, func(month int64) int64 { return month%12/3 + 1 }, 0),
	monthField("month", 1, func(month int64) int64 { return month % 12 }, 1),
	{name: "week", micros: week, ofTimestamp: isoWeek},
	{
		name: "day", micros: column.Day, ofTimestamp: func(t int64) int64 { return int64(civil(t).Day()) },
		ofInterval: func(_, micros int64) column.Int128 { return column.Wide(micros / column.Day) },
	},
	clockField("hour", column.Hour, column.Day, column.Hour, 0),
	clockField("minute", column.Minute, column.Hour, column.Minute, 0),
	clockField("second", column.Second, column.Minute, 1, 6),
	clockField("milliseconds", column.Millisecond, column.Minute, 1, 3, "ms"),
	clockField("microseconds", 1, column.Minute, 1, 0, "us"),
	{name: "dow", aliases: []string{"dayofweek"}, ofTimestamp: weekday},
	{name: "isodow", ofTimestamp: isoWeekday},
	{name: "doy", aliases: []string{"dayofyear"}, ofTimestamp: func(t int64) int64 { return int64(civil(t).YearDay()) }},
	{name: "isoyear", ofTimestamp: isoYear},
	{name: "epoch", scale: 6, ofTimestamp: func(t int64) int64 { return t }, ofInterval: intervalLength},
}

const week = 7 * column.Day

// monthField describes a field that is read from a count of months. A timestamp's
// is greater than an interval's by first.
func monthField(name string, months int64, read func(month int64) int64, first int64) timeField {
	return timeField{
		name: name, months: months,
		ofTimestamp: func(t int64) int64 { return read(monthOf(t)) + first },
		ofInterval:  func(months, _ int64) column.Int128 { return column.Wide(read(months)) },
	}
}

// clockField describes a field that starts again each cycle, and counts in steps.
func clockField(name string, micros, cycle, step int64, scale int, aliases ...string) timeField {
	return timeField{
		name: name, aliases: aliases, micros: micros, scale: scale,
		ofTimestamp: func(t int64) int64 { return (t - column.Floor(t, cycle)) / step },
		ofInterval:  func(_, micros int64) column.Int128 { return column.Wide(micros % cycle / step) },
	}
}

func civil(t int64) time.Time  { return time.UnixMicro(t).UTC() }
func weekday(t int64) int64    { return int64(civil(t).Weekday()) }
func isoWeekday(t int64) int64 { return (weekday(t)+6)%7 + 1 }

func isoWeek(t int64) int64 {
	_, week := civil(t).ISOWeek()
	return int64(week)
}

func isoYear(t int64) int64 {
	year, _ := civil(t).ISOWeek()
	return int64(year)
}

// intervalLength counts a year as 365.25 days, as PostgreSQL does.
func intervalLength(months, micros int64) column.Int128 {
	const year = 365*column.Day + 6*column.Hour
	return multiply64(months/12, year).Add(column.Wide(months % 12 * column.Month)).Add(column.Wide(micros))
}

func fieldNames(usable func(timeField) bool) (names []string) {
	for _, f := range timeFields {
		if usable(f) {
			names = append(names, f.name)
		}
	}
	return names
}

// timeField finds the usable field that a constant names.
func (b *binder) timeField(arg *Expr, usable func(timeField) bool) timeField {
	names := fieldNames(usable)
	choices := "write one of '" + strings.Join(names, "', '") + "'"
	if !arg.isKnown() {
		b.fail("the field of a time must be a constant", choices)
		return timeField{}
	}
	name := strings.ToLower(string(arg.value.Text(0)))
	switch i := slices.IndexFunc(timeFields, func(f timeField) bool { return f.isCalled(name) }); {
	case i < 0:
		b.fail(fmt.Sprintf("no field %s in a time", quoteValue(name)), suggest.Hint(name, names, choices))
	case !usable(timeFields[i]):
		b.fail(fmt.Sprintf("the field %s cannot be used here", quoteValue(name)), choices)
	default:
		return timeFields[i]
	}
	return timeField{}
}

// isCalled accepts both the singular and the plural.
func (f timeField) isCalled(name string) bool {
	return strings.TrimSuffix(name, "s") == strings.TrimSuffix(f.name, "s") || slices.Contains(f.aliases, name)
}

// read returns the step that reads the field from arg.
func (f timeField) read(arg *Expr, value func(row) column.Int128) *Expr {
	if f.scale == 0 {
		return each(func(r row) int64 { return int64(value(r).Lo) }).apply(bigintType, arg)
	}
	precision := 8 // the microseconds in a minute
	if !f.isUnit() {
		precision = 22
	}
	return each(value).apply(column.DecimalOf(precision, f.scale), arg)
}

func bindTimestampPart(b *binder, args []*Expr) *Expr {
	f := b.timeField(args[0], timeField.ofTimestamps)
	return f.read(args[1], func(r row) column.Int128 { return column.Wide(f.ofTimestamp(r.int(0))) })
}

func bindIntervalPart(b *binder, args []*Expr) *Expr {
	f := b.timeField(args[0], timeField.ofIntervals)
	return f.read(args[1], func(r row) column.Int128 { return f.ofInterval(r.wide(0).Interval()) })
}

// count returns the number of whole units from the year 1, which begins on a Monday, to t.
func (f timeField) count(t int64) int64 {
	if f.months != 0 {
		return floorDiv(monthOf(t)-12, f.months)
	}
	return floorDiv(t-column.MinTimestamp, f.micros)
}

// start is the inverse of count.
func (f timeField) start(count int64) int64 {
	if f.months != 0 {
		return monthStart(count*f.months+12) * column.Day
	}
	return column.MinTimestamp + count*f.micros
}

func bindTruncation(b *binder, args []*Expr) *Expr {
	unit := b.timeField(args[0], timeField.isUnit)
	return each(func(r row) int64 { return unit.start(unit.count(r.int(0))) }).apply(timestampType, args[1])
}

func bindDifference(b *binder, args []*Expr) *Expr {
	unit := b.timeField(args[0], timeField.isUnit)
	per := int64(1)
	if unit.micros == week {
		unit.micros, per = column.Day, 7
	}
	return each(func(r row) int64 { return (unit.count(r.int(1)) - unit.count(r.int(0))) / per }).apply(bigintType, args[1:]...)
}
