package column

import (
	"bytes"
	"errors"
	"time"
)

// ErrNoUnit is the cause when a numeric timestamp's unit cannot be inferred.
var ErrNoUnit = errors.New("no unit of s, ms, µs and ns puts it in the years 1990 to 2200")

// The years in which a number is taken for a timestamp, in seconds since 1970.
// They span less than a factor of a thousand, so at most one unit fits.
const (
	startOf1990 = 631152000
	endOf2200   = 7289654400
)

var epochUnits = [...]struct {
	unit  time.Duration
	scale int // the power of ten that gives microseconds
}{{time.Second, 6}, {time.Millisecond, 3}, {time.Microsecond, 0}, {time.Nanosecond, -3}}

// AppendInstant is AppendParsed for a timestamp vector that also reads a number
// of units since 1970. The unit is a second, millisecond, microsecond or
// nanosecond, or else 0 for the one that puts the number in 1990 to 2200.
func (v *Vector) AppendInstant(text []byte, unit time.Duration) error {
	n, ok := parseNumeral(bytes.TrimSpace(text))
	if !ok {
		return v.AppendParsed(text)
	}
	micros, err := n.sinceEpoch(unit)
	if err == nil {
		micros, err = fitTimestamp(micros, v.Type)
	}
	return appendParsed(&v.Ints, micros, err)
}

func (n *numeral) sinceEpoch(unit time.Duration) (int64, error) {
	for _, candidate := range epochUnits {
		if unit != 0 && unit != candidate.unit {
			continue
		}
		magnitude, cut, ok := n.scaled(candidate.scale)
		if n.negative && cut != exact {
			magnitude = magnitude.Add(Wide(1)) // Truncation is towards the past.
		}
		micros, fits := n.signed(magnitude).Int64()
		if ok && fits && (unit != 0 || startOf1990*Second <= micros && micros < endOf2200*Second) {
			return micros, nil
		}
	}
	if unit != 0 {
		return 0, errYearRange
	}
	return 0, ErrNoUnit
}
