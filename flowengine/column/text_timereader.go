package column

import (
	"bytes"
	"encoding/binary"
	"time"
)

// A TimeReader reads a run of timestamps. It reads what AppendParsed does, faster
// because the date and zone of one are likely to be those of the next, and also
// numbers of units since 1970.
type TimeReader struct {
	// Type is a timestamp type.
	Type Type
	// Unit is a second, millisecond, microsecond or nanosecond, or else 0 for
	// the one that puts each number in the years 1990 to 2200.
	Unit time.Duration

	date     [len("2026-03-01")]byte
	midnight int64
	zone     []byte
	offset   int64
}

// Read returns the instant that text spells. The error is a short cause.
func (r *TimeReader) Read(text []byte) (int64, error) {
	if micros, ok := r.readISO(text); ok {
		return fitTimestamp(micros, r.Type)
	}
	text = bytes.TrimSpace(text)
	n, ok := parseNumeral(text)
	if !ok {
		return parseTimestamp(text, r.Type)
	}
	micros, err := n.sinceEpoch(r.Unit)
	if err != nil {
		return 0, err
	}
	return fitTimestamp(micros, r.Type)
}

// ReadCount is a short cut for a whole number. If it fails, Read says why.
func (r *TimeReader) ReadCount(count uint64) (int64, bool) {
	micros, ok := countSinceEpoch(count, r.Unit)
	micros, err := fitTimestamp(micros, r.Type)
	return micros, ok && err == nil
}

// readISO reads the shape 2026-03-01T10:00:00[.fraction][zone], and leaves
// all else, errors included, to parseTimestamp.
func (r *TimeReader) readISO(text []byte) (int64, bool) {
	const dateEnd, clockEnd = len(r.date), len("2026-03-01T10:00:00")
	if len(text) < clockEnd || text[dateEnd] != 'T' && text[dateEnd] != ' ' {
		return 0, false
	}
	if (string(text[:dateEnd]) != string(r.date[:]) || r.date[0] == 0) && !r.learnDate(text[:dateEnd]) {
		return 0, false
	}
	seconds, ok := readClock(binary.LittleEndian.Uint64(text[dateEnd+1 : clockEnd]))
	micros, zone := r.midnight+seconds*Second, text[clockEnd:]
	if millis, plain := readMillis(zone); plain {
		return micros + millis*Millisecond, ok
	} else if len(zone) > 1 && zone[0] == '.' && isDigit(zone[1]) {
		fraction, digits := readFraction(zone[1:])
		micros, zone = micros+fraction, zone[1+digits:]
	}
	if len(zone) == 0 || len(zone) == 1 && zone[0] == 'Z' {
		return micros, ok
	}
	if !bytes.Equal(zone, r.zone) && !r.learnZone(zone) {
		return 0, false
	}
	return micros - r.offset, ok
}

// readMillis reads the commonest ending, .123 with or without a Z.
func readMillis(text []byte) (millis int64, ok bool) {
	if len(text) != len(".123") && (len(text) != len(".123Z") || text[4] != 'Z') {
		return 0, false
	}
	digits := binary.LittleEndian.Uint32(text) ^ 0x3030302e
	return int64(digits>>8&0xff*100 + digits>>16&0xff*10 + digits>>24), (digits|(digits+0x7676767f))&0x80808080 == 0
}

// readClock returns the seconds in HH:MM:SS, given as one word.
func readClock(word uint64) (seconds int64, ok bool) {
	const (
		// Added to a byte, these carry into its top bit if it is above 29:59:59's.
		limits  = 0x767a7f76_7a7f767d
		topBits = 0x80808080_80808080
	)
	digits := word ^ zeroClock
	pairs := digits*10 + digits>>8
	hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
	return int64(hour*3600 + minute*60 + second), (digits|(digits+limits))&topBits == 0 && hour < 24
}

func (r *TimeReader) learnDate(text []byte) bool {
	c := cursor{text: text}
	days, err := c.date()
	if err != nil || !c.done() {
		return false
	}
	copy(r.date[:], text)
	r.midnight = days * Day
	return true
}

func (r *TimeReader) learnZone(text []byte) bool {
	c := cursor{text: text}
	offset, ok := c.zone()
	if !ok || !c.done() || len(text) > len(" +05:30") {
		return false
	}
	r.zone, r.offset = append(r.zone[:0], text...), offset
	return true
}
