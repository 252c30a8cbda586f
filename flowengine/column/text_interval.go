package column

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
)

var (
	errNotInterval   = errors.New("it is not like '2 seconds', '1.5h', '1 day 02:00:00' or 'PT5M'")
	errIntervalUnit  = errors.New("it needs a unit, as in '2 seconds' or '500ms'")
	errIntervalRange = outOfRange(Type{Kind: Interval})
)

// intervalUnit is a number of months or of microseconds.
type intervalUnit struct{ months, micros int64 }

var intervalUnits = func() map[string]intervalUnit {
	units := map[string]intervalUnit{}
	for names, unit := range map[string]intervalUnit{
		"us µs μs usec usecs microsecond microseconds": {micros: 1},
		"ms msec msecs millisecond milliseconds":       {micros: Millisecond},
		"s sec secs second seconds":                    {micros: Second},
		"m min mins minute minutes":                    {micros: Minute},
		"h hr hrs hour hours":                          {micros: Hour},
		"d day days":                                   {micros: Day},
		"w week weeks":                                 {micros: 7 * Day},
		"mon mons month months":                        {months: 1},
		"quarter quarters":                             {months: 3},
		"y yr yrs year years":                          {months: 12},
		"decade decades":                               {months: 120},
		"century centuries":                            {months: 1200},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// ParseInterval reads an interval as PostgreSQL spells it ("2 seconds", "1.5h",
// "1 day 02:00:00", "3 min ago"), where each part has its own sign, or as ISO 8601
// does ("PT5M"). A number other than 0 needs a unit. The error is a short cause.
func ParseInterval(text []byte) (Int128, error) {
	p := intervalParser{text: bytes.TrimSpace(text)}
	var err error
	if negative := p.sign(); p.takeWord("p") {
		err = p.iso()
		p.negateIf(negative)
	} else {
		p.pos = 0
		err = p.parts()
	}
	if err != nil {
		return Int128{}, err
	}
	months, monthsFit := p.months.Int64()
	micros, microsFit := p.micros.Int64()
	_, lengthFits := p.months.MulAdd(uint64(Month), 0).Add(p.micros).Int64()
	if !monthsFit || !microsFit || !lengthFits || months > math.MaxInt32 || months < math.MinInt32 {
		return Int128{}, errIntervalRange
	}
	return IntervalOf(months, micros), nil
}

// intervalParser sums the parts of an interval. None exceeds 64 bits, so the sums cannot wrap.
type intervalParser struct {
	cursor
	months, micros Int128
}

func (p *intervalParser) negateIf(negative bool) {
	if negative {
		p.months, p.micros = p.months.Neg(), p.micros.Neg()
	}
}

func (p *intervalParser) parts() error {
	p.take('@')
	for p.skipSpace(); ; {
		if err := p.part(); err != nil {
			return err
		}
		p.take(',')
		p.skipSpace()
		if isWord(p.text[p.pos:], "ago") {
			p.negateIf(true)
			return nil
		}
		if p.done() {
			return nil
		}
	}
}

func (p *intervalParser) part() error {
	n, ok := p.numeral()
	if !ok {
		return errNotInterval
	}
	if p.take(':') {
		rest, err := p.minutesAndSeconds()
		if err != nil || n.fraction != nil || n.exponent != 0 {
			return errNotInterval
		}
		p.micros = p.micros.Add(n.signed(Wide(rest)))
		return p.add(n, intervalUnit{micros: Hour})
	}
	p.skipSpace()
	name := p.span(isLetter)
	if len(name) == 0 {
		if string(p.text) == "0" {
			return nil
		}
		return errIntervalUnit
	}
	unit, ok := intervalUnits[string(name)]
	if !ok {
		unit, ok = intervalUnits[strings.ToLower(string(name))]
	}
	if !ok {
		return fmt.Errorf("%.20q is not a unit such as second, minute, hour, day, month or year", string(name))
	}
	return p.add(n, unit)
}

// iso reads what follows the P of an ISO 8601 duration.
func (p *intervalParser) iso() error {
	for inTime := false; ; {
		inTime = inTime || p.takeWord("t")
		n, ok := p.numeral()
		var unit intervalUnit
		switch letter := p.peek() | 0x20; {
		case !ok:
			return errNotInterval
		case letter == 'm' && !inTime:
			unit = intervalUnit{months: 1}
		case inTime && strings.IndexByte("hms", letter) >= 0, !inTime && strings.IndexByte("ywd", letter) >= 0:
			unit = intervalUnits[string(rune(letter))]
		default:
			return errNotInterval
		}
		p.pos++
		if err := p.add(n, unit); err != nil || p.done() {
			return err
		}
	}
}

// add adds n units. As in PostgreSQL, a fraction of a month is so much of 30
// days, and a fraction of a longer unit is rounded to months.
func (p *intervalParser) add(n numeral, unit intervalUnit) error {
	const fractionDigits, one = 18, 1e18
	fixed, _, ok := n.scaled(fractionDigits)
	if !ok || fixed.Hi >= one {
		return errIntervalRange
	}
	whole, fraction := bits.Div64(uint64(fixed.Hi), fixed.Lo, one)
	times := func(whole, fraction uint64, size int64) Int128 {
		part := Int128{Lo: fraction}.MulAdd(uint64(size), one/2)
		rounded, _ := bits.Div64(uint64(part.Hi), part.Lo, one)
		product := Int128{Lo: whole}.MulAdd(uint64(size), rounded)
		ok = ok && product.Hi == 0
		return n.signed(product)
	}
	if unit.months == 1 {
		p.micros, fraction = p.micros.Add(times(0, fraction, Month)), 0
	}
	p.months = p.months.Add(times(whole, fraction, unit.months))
	p.micros = p.micros.Add(times(whole, fraction, unit.micros))
	if !ok {
		return errIntervalRange
	}
	return nil
}

// appendInterval spells an interval as PostgreSQL does, with every 24 hours as a day.
func appendInterval(dst []byte, interval Int128) []byte {
	months, micros := interval.Interval()
	start, afterNegative := len(dst), false
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 {
			dst = append(dst, '-')
		} else if afterNegative {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	for _, part := range [...]struct {
		n    int64
		unit string
	}{{months / 12, " year"}, {months % 12, " mon"}, {micros / Day, " day"}} {
		if part.n == 0 {
			continue
		}
		begin(part.n)
		dst = append(AppendInt(dst, max(part.n, -part.n)), part.unit...)
		if part.n != 1 {
			dst = append(dst, 's')
		}
	}
	if clock := micros % Day; clock != 0 || len(dst) == start {
		begin(clock)
		dst = appendShortClock(dst, uint64(max(clock, -clock)))
	}
	return dst
}
