package column

import (
	"errors"
	"fmt"
)

var (
	errNotDate    = errors.New("it does not begin with year, month and day, as 2026-03-01 does")
	errYearLast   = errors.New("day-first and month-first dates are not guessed; write the year first, as in 2026-03-01")
	errNotTime    = errors.New("its time of day is not like 10:00, 10:00:00 or 10:00:00.250")
	errNoSuchDay  = errors.New("there is no such day")
	errNoSuchTime = errors.New("there is no such time of day")
	errNotZone    = errors.New("it ends in something other than a zone such as Z, UTC or +05:30")
	errYearRange  = errors.New("it is out of range: years run from 1 to 9999")
)

// dateTime is a timestamp as it was written.
type dateTime struct {
	days          int64
	clock, offset int64
}

func parseTimestamp(text []byte, t Type) (int64, error) {
	at, err := parseDateTime(text)
	if err != nil {
		return 0, err
	}
	return fitTimestamp(at.days*Day+at.clock-at.offset, t)
}

// parseTime reads a time of day. As in PostgreSQL, a date before it and a zone after it are ignored.
func parseTime(text []byte) (int64, error) {
	if len(text) > len("2026-03-01") && text[4] == '-' && text[2] != ':' && text[1] != ':' {
		at, err := parseDateTime(text)
		return at.clock, err
	}
	c := cursor{text: text}
	clock, err := c.timeOfDay()
	if _, ok := c.zone(); err == nil && (!ok || !c.done()) {
		return 0, errNotTime
	}
	return clock, err
}

// fitTimestamp checks an instant's range and truncates it to the precision of t.
func fitTimestamp(micros int64, t Type) (int64, error) {
	switch {
	case micros < MinTimestamp || micros > MaxTimestamp:
		return 0, errYearRange
	case t.Precision < MaxTimestampPrecision:
		return Floor(micros, int64(Pow10(MaxTimestampPrecision-int(t.Precision)).Lo)), nil
	}
	return micros, nil
}

func parseDateTime(text []byte) (at dateTime, err error) {
	c := cursor{text: text}
	if at.days, err = c.date(); err != nil {
		return at, err
	}
	c.skipSpace()
	if c.take('T') || c.take('t') || isDigit(c.peek()) {
		if at.clock, err = c.timeOfDay(); err != nil {
			return at, err
		}
	}
	offset, ok := c.zone()
	if !ok || !c.done() {
		return at, errNotZone
	}
	at.offset = offset
	return at, nil
}

func (c *cursor) date() (int64, error) {
	year, ok := c.number(4, 4)
	separator := c.peek()
	if !ok || !c.take('-') && !c.take('/') {
		switch punctuated := separator == '-' || separator == '/' || separator == '.' || separator == ' '; {
		case punctuated && (c.pos == 1 || c.pos == 2):
			return 0, errYearLast
		case separator == '-' && year > 9999:
			return 0, errYearRange
		}
		return 0, errNotDate
	}
	month, ok := c.number(1, 2)
	if !ok || !c.take(separator) {
		return 0, errNotDate
	}
	day, ok := c.number(1, 2)
	switch {
	case !ok:
		return 0, errNotDate
	case year == 0:
		return 0, errYearRange
	case month < 1 || month > 12:
		return 0, fmt.Errorf("there is no month %d", month)
	case day < 1 || day > 28 && day > monthLength(year, month):
		return 0, errNoSuchDay
	}
	return DaysFromCivil(year, month, day), nil
}

// timeOfDay lets 24:00:00 and a leap second run into what follows, as PostgreSQL does.
func (c *cursor) timeOfDay() (int64, error) {
	hour, ok := c.number(1, 2)
	if !ok {
		return 0, errNotTime
	}
	var rest int64
	hasMinutes := c.take(':')
	if hasMinutes {
		var err error
		if rest, err = c.minutesAndSeconds(); err != nil {
			return 0, err
		}
	}
	c.skipSpace()
	switch pm := c.takeWord("pm"); {
	case pm || c.takeWord("am"):
		if hour > 12 {
			return 0, errNoSuchTime
		}
		if hour %= 12; pm {
			hour += 12
		}
	case !hasMinutes:
		return 0, errNotTime
	}
	clock := int64(hour)*Hour + rest
	if clock > Day {
		return 0, errNoSuchTime
	}
	return clock, nil
}

// minutesAndSeconds reads MM[:SS[.fraction]].
func (c *cursor) minutesAndSeconds() (int64, error) {
	var second int
	var micros int64
	minute, ok := c.number(1, 2)
	if ok && c.take(':') {
		if second, ok = c.number(1, 2); ok && (c.take('.') || c.take(',')) {
			fraction, digits := readFraction(c.text[c.pos:])
			micros, c.pos, ok = fraction, c.pos+digits, digits > 0
		}
	}
	switch {
	case !ok:
		return 0, errNotTime
	case minute > 59 || second > 60:
		return 0, errNoSuchTime
	}
	return int64(minute)*Minute + int64(second)*Second + micros, nil
}

// readFraction reads the digits after a second's point, and drops what is below a microsecond.
func readFraction(text []byte) (micros int64, digits int) {
	for ; digits < len(text) && isDigit(text[digits]); digits++ {
		if digits < len(fractionWorth) {
			micros += int64(text[digits]-'0') * fractionWorth[digits]
		}
	}
	return micros, digits
}

var fractionWorth = [...]int64{1e5, 1e4, 1e3, 100, 10, 1}

// zone reads how far ahead of UTC a time is. No zone at all means UTC.
func (c *cursor) zone() (offset int64, ok bool) {
	c.skipSpace()
	if c.done() || c.take('Z') || c.take('z') || c.takeWord("utc") || c.takeWord("gmt") {
		return 0, true
	}
	if c.peek() != '+' && c.peek() != '-' {
		return 0, false
	}
	negative, start := c.sign(), c.pos
	var minutes int
	hours, ok := c.number(1, 4)
	if c.pos-start > 2 {
		hours, minutes = hours/100, hours%100
	} else if ok && c.take(':') {
		minutes, ok = c.number(2, 2)
	}
	if offset = int64(hours)*Hour + int64(minutes)*Minute; negative {
		offset = -offset
	}
	return offset, ok && hours <= 18 && minutes <= 59
}
