package column

import (
	"bytes"
	"encoding/binary"
)

// AppendTimestamp appends an instant as 2026-03-01T10:00:00, with 0, 3 or 6
// fraction digits. A year outside 1 to 9999 gets more digits, or a sign.
func AppendTimestamp(dst []byte, micros int64) []byte {
	return new(TimeWriter).AppendTimestamp(dst, micros)
}

// A TimeWriter formats timestamps, and remembers the last date because the next
// is likely to be the same. The zero value is ready to use.
type TimeWriter struct {
	days   int64
	date   [24]byte
	length int
}

// AppendTimestamp is like the function of that name.
func (w *TimeWriter) AppendTimestamp(dst []byte, micros int64) []byte {
	days, clock := splitDay(micros)
	if days != w.days || w.length == 0 {
		w.days, w.length = days, copy(w.date[:], append(appendDate(w.date[:0], days), 'T'))
	}
	dst = appendClock(append(dst, w.date[:w.length]...), uint64(clock/Second))
	switch fraction := uint64(clock % Second); {
	case fraction == 0:
		return dst
	case fraction%1000 == 0:
		return appendPadded(append(dst, '.'), fraction/1000, 3)
	default:
		return appendPadded(append(dst, '.'), fraction, 6)
	}
}

// AppendWindow appends a window as a JSON object with a start and an end.
func (w *TimeWriter) AppendWindow(dst []byte, window Int128) []byte {
	start, end := window.Window()
	dst = w.AppendTimestamp(append(dst, `{"start":"`...), start)
	dst = w.AppendTimestamp(append(dst, `","end":"`...), end)
	return append(dst, `"}`...)
}

func splitDay(micros int64) (days, clock int64) {
	days, clock = micros/Day, micros%Day
	if clock < 0 {
		return days - 1, clock + Day
	}
	return days, clock
}

func appendDate(dst []byte, days int64) []byte {
	year, month, day := CivilFromDays(days)
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	if year > 9999 {
		dst = appendUint(dst, uint64(year/1e4))
	}
	dst = appendPadded(dst, uint64(year%1e4), 4)
	dst = appendPadded(append(dst, '-'), uint64(month), 2)
	return appendPadded(append(dst, '-'), uint64(day), 2)
}

// zeroClock is 00:00:00 as one word.
const zeroClock = 0x30303a30_303a3030

// appendClock appends less than a day's seconds as HH:MM:SS.
func appendClock(dst []byte, seconds uint64) []byte {
	minutes, hours := seconds/60, seconds/3600
	lanes := hours | (minutes-hours*60)<<24 | (seconds-minutes*60)<<48
	tens := (lanes * 103 >> 10) & 0x000f0000_0f00000f
	return binary.LittleEndian.AppendUint64(dst, zeroClock|tens|(lanes-tens*10)<<8)
}

// appendShortClock appends less than a day with no zeros at the end of its fraction.
func appendShortClock(dst []byte, micros uint64) []byte {
	dst = appendClock(dst, micros/1e6)
	if micros%1e6 == 0 {
		return dst
	}
	return bytes.TrimRight(appendPadded(append(dst, '.'), micros%1e6, 6), "0")
}
