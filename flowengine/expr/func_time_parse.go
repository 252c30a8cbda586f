package expr

import (
	"bytes"
	"errors"
	"time"

	"github.com/weirstream/weir/flowengine/column"
)

var (
	errUnlikeFormat = errors.New("the text does not match the format")
	errUnreadable   = errors.New("the format has a part that cannot be read, such as a week or a quarter")
)

func timeParseFunctions() []function {
	lenient := byDirectives
	lenient.orNull = true
	return []function{
		{
			name: "to_date", usage: "to_date(s, format)", summary: "The date of `to_timestamp(s, format)`.",
			forms: []form{takes(func(b *binder, args []*Expr) *Expr { return b.cast(byPatterns.bind(b, args), dateType) }, aText, aText)},
		},
		{
			name: "strptime", usage: "strptime(s, format)", summary: "The timestamp that s spells by the directives of `strftime`, less those of weeks.",
			forms: []form{takes(byDirectives.bind, aText, aText)},
		},
		{name: "try_strptime", usage: "try_strptime(s, format)", summary: "The same, or NULL if it does not.", forms: []form{takes(lenient.bind, aText, aText)}},
	}
}

// timeDialect is a language of formats by which timestamps are read.
type timeDialect struct {
	parse formatParser
	hint  string
	// year is that of a format with none, and a year of two digits below pivot is after 2000.
	year, pivot int64
	// loose lets any punctuation stand for any other, or be left out.
	loose, orNull bool
}

var (
	byPatterns   = timeDialect{parse: parseToChar, hint: "write a format such as 'YYYY-MM-DD HH24:MI:SS.MS'", pivot: 70, loose: true}
	byDirectives = timeDialect{parse: parseStrftime, hint: "write a format such as '%Y-%m-%d %H:%M:%S'", year: 1900, pivot: 69}
)

// pieces appends those of a format, if all can be read.
func (d timeDialect) pieces(dst []piece, format []byte) ([]piece, error) {
	dst, err := d.parse.all(dst, format)
	for _, p := range dst {
		if p.number != nil && bytes.IndexByte([]byte("YymdjHIMSgf"), p.directive) < 0 {
			return dst, errUnreadable
		}
	}
	return dst, err
}

func (d timeDialect) bind(b *binder, args []*Expr) *Expr {
	var known []piece
	if args[1].isKnown() {
		var err error
		if known, err = d.pieces(nil, args[1].value.Text(0)); err != nil {
			return b.fail(err.Error(), d.hint)
		} else if format := args[1].value.Text(0); d.loose && (bytes.HasPrefix(format, []byte("%")) || isJavaFormat(format)) {
			return b.fail("this format is in the language of strptime or of Java", d.hint)
		}
	}
	k := try(func(r row) (_ int64, err error) {
		pieces := known
		if pieces == nil {
			kept := memory[[]piece](r.n)
			if *kept, err = d.pieces((*kept)[:0], r.text(1)); err != nil {
				return 0, err
			}
			pieces = *kept
		}
		t := timeReading{timeDialect: d, text: r.text(0), month: 1, day: 1}
		t.pieces(pieces)
		return t.instant()
	}).safeIf(d.orNull)
	k.lenient = d.orNull
	return k.apply(timestampType, args...)
}

// timeReading is a text that is being read, and the parts that it has given.
type timeReading struct {
	timeDialect
	text                           []byte
	month, day, dayOfYear          int64
	hour, minute, second, fraction int64
	offset                         int64
	twelveHours, afternoon, failed bool
}

var datePieces, clockPieces = piecesOf("%Y-%m-%d"), piecesOf("%H:%M:%S")

func piecesOf(format string) []piece {
	pieces, _ := formatParser(parseStrftime).all(nil, []byte(format))
	return pieces
}

func (t *timeReading) pieces(pieces []piece) {
	for i := range pieces {
		switch p := &pieces[i]; p.directive {
		case 'Y':
			t.year = t.number(4)
		case 'y':
			if t.year = 1900 + t.number(2); t.year < 1900+t.pivot {
				t.year += 100
			}
		case 'm':
			t.month = t.number(2)
		case 'd':
			t.day = t.number(2)
		case 'j':
			t.dayOfYear = t.number(3)
			t.failed = t.failed || t.dayOfYear == 0
		case 'H', 'I':
			t.hour, t.twelveHours = t.number(2), t.twelveHours || p.directive == 'I'
		case 'M':
			t.minute = t.number(2)
		case 'S':
			t.second = t.number(2)
		case 'g', 'f':
			t.skipSpace()
			before := len(t.text)
			t.fraction = t.number(6)
			t.fraction *= int64(column.Pow10(6 - before + len(t.text)).Lo)
		case 'B', 'b':
			t.month = 1 + t.name(12, func(i int) string { return time.Month(i + 1).String() })
		case 'A', 'a':
			t.name(7, func(i int) string { return time.Weekday(i).String() })
		case 'p':
			t.twelveHours, t.afternoon = true, t.name(2, func(i int) string { return [...]string{"AM", "PM"}[i] }) == 1
		case 'z', 'Z':
			t.zone()
		case 'F':
			t.pieces(datePieces)
		case 'T':
			t.pieces(clockPieces)
		default:
			t.fixed(p.text)
		}
	}
}

func (t *timeReading) skipSpace() {
	for len(t.text) > 0 && t.text[0] <= ' ' {
		t.text = t.text[1:]
	}
}

func (t *timeReading) take(word string) bool {
	found := hasPrefixFold(t.text, word)
	if found {
		t.text = t.text[len(word):]
	}
	return found
}

func (t *timeReading) atDigit() bool { return len(t.text) > 0 && t.text[0]-'0' <= 9 }

func (t *timeReading) number(longest int) (n int64) {
	t.skipSpace()
	for t.failed = t.failed || !t.atDigit(); longest > 0 && t.atDigit(); longest-- {
		n, t.text = n*10+int64(t.text[0]-'0'), t.text[1:]
	}
	return n
}

// name reads one of some names, or its first three letters, and returns its index.
func (t *timeReading) name(count int, nameOf func(int) string) int64 {
	t.skipSpace()
	for i := range count {
		if name := nameOf(i); t.take(name) || t.take(name[:min(3, len(name))]) {
			return int64(i)
		}
	}
	t.failed = true
	return 0
}

func (t *timeReading) zone() {
	if t.skipSpace(); t.take("Z") || t.take("UTC") || t.take("GMT") {
		return
	}
	behind := t.take("-")
	t.failed = t.failed || !behind && !t.take("+")
	var minutes int64
	hours := t.number(2)
	if t.take(":") || t.atDigit() {
		minutes = t.number(2)
	}
	t.offset, t.failed = (hours*column.Hour+minutes*column.Minute)*(1-2*bit(behind)), t.failed || hours > 18 || minutes > 59
}

func isPunctuation(b byte) bool { return b < 0x80 && b-'0' > 9 && b|0x20-'a' >= 26 }

func (t *timeReading) fixed(want []byte) {
	for _, b := range want {
		switch some := len(t.text) > 0; {
		case b == ' ' && (!t.loose || !some || t.text[0] <= ' ' || t.text[0] == '+' || t.text[0] == '-'):
			t.skipSpace()
		case some && (t.text[0] == b || t.loose && isPunctuation(b) && isPunctuation(t.text[0])):
			t.text = t.text[1:]
		case !t.loose || !isPunctuation(b):
			t.failed = true
		}
	}
}

func (t *timeReading) instant() (int64, error) {
	if t.skipSpace(); t.failed || len(t.text) > 0 {
		return 0, errUnlikeFormat
	}
	day, err := dateOf(t.year, t.month, t.day)
	if err != nil {
		return 0, err
	}
	if t.dayOfYear > 0 {
		if day = monthStart(t.year*12) + t.dayOfYear - 1; day >= monthStart(t.year*12+12) {
			return 0, errNoSuchDate
		}
	}
	if t.hour > 23 || t.minute > 59 || t.second > 59 || t.twelveHours && (t.hour < 1 || t.hour > 12) {
		return 0, errNoSuchTime
	} else if t.twelveHours {
		t.hour = t.hour%12 + 12*bit(t.afternoon)
	}
	return checkTimestamp(day*column.Day + t.hour*column.Hour + t.minute*column.Minute + t.second*column.Second + t.fraction - t.offset)
}
