package expr

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr/zone"
	"github.com/weirstream/weir/internal/suggest"
)

var (
	errNoZone     = errors.New("no such time zone")
	errZoneOffset = errors.New("the offset of a time zone must be less than a day")
)

func zoneFunctions() []function {
	toWall := zoned(func(c *zone.Clock, z *zone.Zone, t int64) int64 { return t + c.Offset(z, t) })
	return []function{
		{
			name: "timezone", usage: "t AT TIME ZONE zone",
			summary: "The wall time at the instant t in a zone such as `'Europe/Berlin'`, or in one that is an interval ahead of UTC; `timezone(zone, t)` is the same.",
			forms:   []form{takes(toWall.swapped(), aText, aTimestamp), takes(shiftByOffset(1).swapped(), anInterval.noLiteral(), aTimestamp)},
		},
		{
			name: "to_utc", aliases: []string{"to_utc_timestamp"}, usage: "to_utc(t, zone)",
			summary: "The way back: the instant at which a zone shows the wall time t. Where clocks go forward a skipped time is read with the old offset, and where they go back a repeated one is the later.",
			forms:   []form{takes(zoned((*zone.Clock).Instant), aTimestamp, aText), takes(shiftByOffset(-1), aTimestamp, anInterval.noLiteral())},
		},
		{
			name: "convert_tz", usage: "convert_tz(t, from, to)", summary: "`to_utc(t, from) AT TIME ZONE to`.",
			forms: []form{takes(func(b *binder, args []*Expr) *Expr {
				return b.call("timezone", args[2], b.call("to_utc", args[:2]...))
			}, aTimestamp, aText, aText)},
		},
	}
}

// zoned returns the rule for a timestamp and the name of a zone.
func zoned(convert func(c *zone.Clock, z *zone.Zone, t int64) int64) rule {
	return func(b *binder, args []*Expr) *Expr {
		var known *zone.Zone
		if name := args[1]; name.isKnown() {
			if known = zone.Find(name.value.Text(0)); known == nil {
				return b.fail(fmt.Sprintf("no time zone %s", quoteValue(string(name.value.Text(0)))), zoneHint(name.value.Text(0)))
			}
		}
		return try(func(r row) (int64, error) {
			z := known
			if z == nil {
				if z = zone.Find(r.text(1)); z == nil {
					return 0, errNoZone
				}
			}
			return checkTimestamp(convert(memory[zone.Clock](r.n), z, r.int(0)))
		}).apply(timestampType, args...)
	}
}

func zoneHint(name []byte) string {
	// PostgreSQL counts such offsets westward, and most others eastward.
	if bytes.ContainsAny(name, "0123456789") {
		return "write a fixed offset as an interval ahead of UTC, such as INTERVAL '05:30' or INTERVAL '-8 hours'"
	}
	city := path.Base(strings.ReplaceAll(string(name), " ", "_"))
	for _, known := range zone.Names() {
		if strings.EqualFold(path.Base(known), city) {
			return "did you mean " + known + "?"
		}
	}
	const otherwise = "write a name from the IANA database, such as 'Europe/Berlin', 'America/Los_Angeles' or 'UTC'"
	if len(name) <= len("CEST") { // The nearest abbreviation is that of another place.
		return otherwise
	}
	return suggest.Hint(string(name), zone.Names(), otherwise)
}

func shiftByOffset(direction int64) rule {
	return try(func(r row) (int64, error) {
		if offset := r.wide(1).Hi; -column.Day < offset && offset < column.Day {
			return checkTimestamp(r.int(0) + direction*offset)
		}
		return 0, errZoneOffset
	}).gives(timestampType)
}

// bindZonedTruncation keeps the offset for a unit less than a day, so that a repeated hour stays two.
func bindZonedTruncation(b *binder, args []*Expr) *Expr {
	unit := b.timeField(args[0], timeField.isUnit)
	return zoned(func(c *zone.Clock, z *zone.Zone, t int64) int64 {
		offset := c.Offset(z, t)
		start := unit.start(unit.count(t + offset))
		if unit.months == 0 && unit.micros < column.Day {
			return start - offset
		}
		return c.Instant(z, start)
	})(b, args[1:])
}
