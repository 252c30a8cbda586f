package expr

import (
	"bytes"
	"errors"
	"strconv"
	"time"
)

var errDirective = errors.New("the format has an unknown % directive")

func timeFormatFunctions() []function {
	strftime := bindFormat(parseStrftime)
	return []function{
		{
			name: "to_char", usage: "to_char(t, format)",
			summary: "A timestamp as text, by the patterns `YYYY YY IYYY Q MM Month Mon IW DDD DD Day Dy D ID HH24 HH12 HH MI SS " +
				"MS US FF1`–`FF6 AM TZ TZH:TZM OF`. `FM` before a pattern drops its padding, and double quotes keep text as it is.",
			forms: []form{takes(bindFormat(parseToChar), aTimestamp, aText)},
		},
		{
			name: "strftime", usage: "strftime(t, format)",
			summary: "A timestamp as text, by the directives `%Y %y %G %m %B %b %V %j %d %A %a %u %w %H %I %M %S %g %f %p " +
				"%z %Z %F %T %%`. `%-d` and the like drop the padding.",
			forms: []form{takes(strftime, aTimestamp, aText), takes(strftime.swapped(), aText, aTimestamp)},
		},
	}
}

// piece is a part of a format: a number, a word, a layout, or else fixed text.
type piece struct {
	number func(time.Time) int
	word   func(time.Time) string
	layout string // as in package time
	text   []byte
	// width is what a number is padded to with zeros, and a word with spaces.
	width  int
	recase *letterCase
	// directive is its letter in strftime, by which it is read back.
	directive byte
}

func (p *piece) append(dst []byte, t time.Time) []byte {
	var buffer [20]byte
	switch {
	case p.number != nil:
		digits := strconv.AppendInt(buffer[:0], int64(p.number(t)), 10)
		return append(append(dst, "000000"[:max(p.width-len(digits), 0)]...), digits...)
	case p.word != nil:
		word := append(buffer[:0], p.word(t)...)
		word = append(word, "         "[:max(p.width-len(word), 0)]...)
		if p.recase != nil {
			return p.recase.appendASCII(dst, word)
		}
		return append(dst, word...)
	case p.layout != "":
		return t.AppendFormat(dst, p.layout)
	default:
		return append(dst, p.text...)
	}
}

func appendPieces(dst []byte, pieces []piece, micros int64) []byte {
	t := civil(micros)
	for i := range pieces {
		dst = pieces[i].append(dst, t)
	}
	return dst
}

// formatParser returns the first piece of a format that is not empty, and the rest.
type formatParser func(format []byte) (first piece, rest []byte, err error)

func (parse formatParser) all(dst []piece, format []byte) (_ []piece, err error) {
	for len(format) > 0 && err == nil {
		var p piece
		p, format, err = parse(format)
		dst = append(dst, p)
	}
	return dst, err
}

func bindFormat(parse formatParser) rule {
	return func(b *binder, args []*Expr) *Expr {
		if !args[1].isKnown() {
			return tryText(func(dst []byte, r row) ([]byte, error) {
				var buffer [32]piece
				pieces, err := parse.all(buffer[:0], r.text(1))
				return appendPieces(dst, pieces, r.int(0)), err
			}).apply(textType, args...)
		}
		pieces, err := parse.all(nil, args[1].value.Text(0))
		if err != nil {
			return b.fail(err.Error(), "write a format such as '%Y-%m-%d %H:%M:%S', with %% for a percent sign")
		} else if isJavaFormat(args[1].value.Text(0)) {
			return b.fail("this format is in the language of Java", "write to_char(t, 'YYYY-MM-DD HH24:MI:SS')")
		}
		return eachText(func(dst []byte, r row) []byte { return appendPieces(dst, pieces, r.int(0)) }).apply(textType, args[0])
	}
}

// isJavaFormat tells by the minutes, which SQL would take for the month.
func isJavaFormat(format []byte) bool { return bytes.Contains(format, []byte("HH:mm")) }

func number(width int, f func(time.Time) int) piece  { return piece{number: f, width: width} }
func word(width int, f func(time.Time) string) piece { return piece{word: f, width: width} }
func fixed(text string) piece                        { return piece{text: []byte(text)} }

func numberOf(width int, f func(micros int64) int64) piece {
	return number(width, func(t time.Time) int { return int(f(t.UnixMicro())) })
}

func fractionOfSecond(digits int, unit time.Duration) piece {
	return number(digits, func(t time.Time) int { return t.Nanosecond() / int(unit) })
}

func meridiem(t time.Time) string { return [...]string{"AM", "PM"}[t.Hour()/12] }

// patterns holds each piece under its name in to_char and its letter in strftime.
// A name comes before any that it begins with.
var patterns = []struct {
	name      string
	directive byte
	piece     piece
}{
	{"YYYY", 'Y', number(4, time.Time.Year)},
	{"YY", 'y', number(2, func(t time.Time) int { return t.Year() % 100 })},
	{"IYYY", 'G', numberOf(4, isoYear)},
	{"IW", 'V', numberOf(2, isoWeek)},
	{"ID", 'u', numberOf(1, isoWeekday)},
	{"Q", 0, number(1, func(t time.Time) int { return (int(t.Month()) + 2) / 3 })},
	{"MM", 'm', number(2, func(t time.Time) int { return int(t.Month()) })},
	{"MONTH", 'B', word(9, func(t time.Time) string { return t.Month().String() })},
	{"MON", 'b', word(3, func(t time.Time) string { return t.Month().String()[:3] })},
	{"DAY", 'A', word(9, func(t time.Time) string { return t.Weekday().String() })},
	{"DY", 'a', word(3, func(t time.Time) string { return t.Weekday().String()[:3] })},
	{"DDD", 'j', number(3, time.Time.YearDay)},
	{"DD", 'd', number(2, time.Time.Day)},
	{"D", 0, number(1, func(t time.Time) int { return int(t.Weekday()) + 1 })},
	{"", 'w', numberOf(1, weekday)},
	{"HH24", 'H', number(2, time.Time.Hour)},
	{"HH12", 'I', number(2, hourOfTwelve)},
	{"HH", 'I', number(2, hourOfTwelve)},
	{"MI", 'M', number(2, time.Time.Minute)},
	{"SS", 'S', number(2, time.Time.Second)},
	{"MS", 'g', fractionOfSecond(3, 1e6)},
	{"US", 'f', fractionOfSecond(6, 1e3)},
	{"FF1", 'f', fractionOfSecond(1, 1e8)},
	{"FF2", 'f', fractionOfSecond(2, 1e7)},
	{"FF3", 'f', fractionOfSecond(3, 1e6)},
	{"FF4", 'f', fractionOfSecond(4, 1e5)},
	{"FF5", 'f', fractionOfSecond(5, 1e4)},
	{"FF6", 'f', fractionOfSecond(6, 1e3)},
	{"AM", 'p', word(2, meridiem)},
	{"PM", 'p', word(2, meridiem)},
	{"OF", 'z', fixed("+00")},
	{"TZH:TZM", 'z', fixed("+00:00")},
	{"TZHTZM", 'z', fixed("+0000")},
	{"TZH", 'z', fixed("+00")},
	{"TZ", 'Z', word(3, func(time.Time) string { return "UTC" })},
	{"", 'F', piece{layout: time.DateOnly}},
	{"", 'T', piece{layout: time.TimeOnly}},
	{"", '%', fixed("%")},
}

func hourOfTwelve(t time.Time) int { return (t.Hour()+11)%12 + 1 }

func hasPrefixFold(s []byte, prefix string) bool {
	return prefix != "" && len(s) >= len(prefix) && bytes.EqualFold(s[:len(prefix)], []byte(prefix))
}

func parseToChar(format []byte) (piece, []byte, error) {
	if format[0] == '"' {
		text, rest, _ := bytes.Cut(format[1:], []byte(`"`))
		return piece{text: text}, rest, nil
	}
	bare := hasPrefixFold(format, "FM")
	if bare {
		format = format[2:]
	}
	for _, pattern := range patterns {
		if !hasPrefixFold(format, pattern.name) {
			continue
		}
		p := pattern.piece
		if p.directive = pattern.directive; bare {
			p.width = 0
		}
		// A word is written in the case of its pattern: MON, Mon or mon.
		if format[0] >= 'a' {
			p.recase = &lowerCase
		} else if p.word != nil && format[1] < 'a' {
			p.recase = &upperCase
		}
		return p, format[len(pattern.name):], nil
	}
	end := min(len(format), 1)
	return piece{text: format[:end]}, format[end:], nil
}

func parseStrftime(format []byte) (piece, []byte, error) {
	rest, isDirective := bytes.CutPrefix(format, []byte("%"))
	if !isDirective {
		text, _, _ := bytes.Cut(format, []byte("%"))
		return piece{text: text}, format[len(text):], nil
	}
	rest, bare := bytes.CutPrefix(rest, []byte("-"))
	for _, pattern := range patterns {
		if len(rest) > 0 && rest[0] == pattern.directive && pattern.directive != 0 {
			p := pattern.piece
			if p.directive = pattern.directive; bare || p.word != nil {
				p.width = 0
			}
			return p, rest[1:], nil
		}
	}
	return piece{}, nil, errDirective
}
