package column

import (
	"errors"
	"math/bits"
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

func plausible(micros int64) bool { return startOf1990*Second <= micros && micros < endOf2200*Second }

// countSinceEpoch is sinceEpoch for a whole number that needs no error.
func countSinceEpoch(count uint64, unit time.Duration) (micros int64, ok bool) {
	for _, candidate := range epochUnits {
		high, low := uint64(0), count/1000
		if candidate.scale >= 0 {
			high, low = bits.Mul64(count, Pow10(candidate.scale).Lo)
		}
		micros = int64(low)
		if high == 0 && micros >= 0 && (unit == candidate.unit || unit == 0 && plausible(micros)) {
			return micros, true
		}
	}
	return 0, false
}

// sinceEpoch returns n units in microseconds. If unit is 0 it takes the plausible one.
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
		if ok && fits && (unit != 0 || plausible(micros)) {
			return micros, nil
		}
	}
	if unit != 0 {
		return 0, errYearRange
	}
	return 0, ErrNoUnit
}
