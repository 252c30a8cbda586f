package csv

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/weirstream/weir/flowengine/column"
)

// converter turns one column's fields into its values.
type converter struct {
	*Options
	field column.Field
	index int
	// vector is nil if the column is only checked for NULLs.
	vector *column.Vector
	times  column.TimeReader
	// respelled is a value in the form that package column reads.
	respelled []byte
}

var (
	errNull     = errors.New("the field is empty, but the column is NOT NULL")
	errPoint    = errors.New("its point may separate thousands")
	errGrouping = errors.New("its separators are not those of 'csv.decimal' and 'csv.thousands'")
)

func (c *converter) convert(f field, delimiter byte) (err error) {
	t, text := &c.field.Type, f.text
	isText := t.Kind == column.Text || t.Kind == column.Bytes
	if !isText && len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
		text = bytes.TrimSpace(text)
	}
	// As in PostgreSQL, quotes tell empty text from NULL.
	isNull := (len(text) == 0 || string(text) == c.Null) && (!f.quoted || !isText)
	switch {
	case isNull && c.field.NotNull:
		return errNull
	case c.vector == nil:
		return nil
	case isNull:
		c.vector.AppendNull()
		return nil
	case t.Kind == column.Text:
		c.vector.AppendText(text)
		return nil
	case t.Kind == column.Timestamp:
		micros, err := c.times.Read(c.yearFirst(text))
		if err == nil {
			c.vector.Ints = append(c.vector.Ints, micros)
		}
		return err
	case t.Kind == column.Date:
		text = c.yearFirst(text)
	case !t.IsNumber():
	case c.Decimal != 0 || c.Thousands != "":
		if text, err = c.plainNumber(text); err != nil {
			return err
		}
	case (t.IsInteger() || t.Kind == column.Decimal && t.Scale < 3 && delimiter == ';') && mayBeThousands(text):
		return errPoint
	}
	return c.vector.AppendParsed(text)
}

// mayBeThousands reports whether a number is like 1.000, which is a thousand in much of the world.
func mayBeThousands(text []byte) bool {
	return len(text) > 4 && text[len(text)-4] == '.' && pointedThousand.Match(text)
}

// plainNumber respells a number with a point and no grouping. A group must have its three
// digits, or two as in India, so that 1,5 is never read as 15.
func (c *converter) plainNumber(text []byte) ([]byte, error) {
	point := byte('.')
	if c.Decimal == ',' || c.Decimal == 0 && c.Thousands == "." {
		point = ','
	}
	out, inFraction := c.respelled[:0], false
	for len(text) > 0 {
		if size := c.groupMark(text); size > 0 {
			text = text[size:]
			digits := leadingDigits(text)
			if inFraction || len(out) == 0 || digits != 3 && (digits != 2 || c.groupMark(text[digits:]) == 0) {
				return nil, errGrouping
			}
		}
		b := text[0]
		switch b {
		case point:
			b, inFraction = '.', true
		case '.':
			return nil, errGrouping
		}
		out, text = append(out, b), text[1:]
	}
	c.respelled = out
	return out, nil
}

// groupMark returns the size of the thousands separator with which text begins, or 0.
func (c *converter) groupMark(text []byte) int {
	marks := [...]string{c.Thousands, "", ""}
	switch c.Thousands {
	case " ":
		marks[1], marks[2] = "\u00a0", "\u202f"
	case "'":
		marks[1] = "’"
	}
	for _, mark := range marks {
		if mark != "" && len(text) >= len(mark) && string(text[:len(mark)]) == mark {
			return len(mark)
		}
	}
	return 0
}

func leadingDigits(text []byte) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// yearFirst respells a date that ends in a year of four digits. It leaves all else as it is.
func (c *converter) yearFirst(text []byte) []byte {
	if c.DateOrder == YearFirst {
		return text
	}
	var parts [2][]byte
	rest := text
	for i := range parts {
		n := leadingDigits(rest)
		if n == 0 || n > 2 || n == len(rest) || rest[n] != '/' && rest[n] != '.' && rest[n] != '-' {
			return text
		}
		parts[i], rest = rest[:n], rest[n+1:]
	}
	if leadingDigits(rest) != 4 {
		return text
	}
	month, day := parts[0], parts[1]
	if c.DateOrder == DayFirst {
		month, day = day, month
	}
	out := append(append(c.respelled[:0], rest[:4]...), '-')
	c.respelled = append(append(append(append(out, month...), '-'), day...), bytes.TrimPrefix(rest[4:], []byte(","))...)
	return c.respelled
}

var (
	pointedThousand = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}\.\d{3}$`)
	separated       = regexp.MustCompile(`^[-+]?\d*([,.'’ \x{a0}\x{202f}]\d+)+$`)
	yearLast        = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)\b`)
	nullWord        = regexp.MustCompile(`(?i)^(null|none|nil|#?n/?a|\\N|-)$`)
)

// explain says why a value cannot be read, and which option would help.
func (c *converter) explain(text []byte, cause error) string {
	if errors.Is(cause, errNull) {
		return cause.Error()
	}
	t, text := c.field.Type, bytes.TrimSpace(text)
	reason := fmt.Sprintf("cannot read %.60q as %s: ", text, t)
	switch date := yearLast.FindSubmatch(text); {
	case errors.Is(cause, column.ErrNoUnit):
		return reason + cause.Error() + "; set 'timestamp.unit' = 's', 'ms', 'us' or 'ns'"
	case nullWord.Match(text):
		return reason + fmt.Sprintf("if it stands for NULL, set 'csv.null' = '%s'", text)
	case errors.Is(cause, errPoint):
		return reason + "its point may separate thousands; set 'csv.thousands' = '.' if it does, or else 'csv.decimal' = '.'"
	case t.IsNumber() && separated.Match(text) && c.Decimal == 0 && c.Thousands == "" && (bytes.Count(text, []byte(".")) > 1 || bytes.ContainsAny(text, ",'’ \u00a0\u202f")):
		return reason + "decimal commas and thousands separators are not guessed; set 'csv.decimal' = ',' for 1,5, and 'csv.thousands' = ',', '.' or ' ' for 1,000, 1.000 or 1 000"
	case t.IsNumber() && separated.Match(text) && bytes.ContainsAny(c.respelled, ",'’ \u00a0\u202f"):
		return reason + errGrouping.Error()
	case date == nil || t.Kind != column.Date && t.Kind != column.Timestamp:
	case len(date[1]) == 2:
		return reason + "the century is not guessed; write the year with four digits, and set 'csv.date_order' = 'dmy' or 'mdy' if it comes last"
	case c.DateOrder == YearFirst:
		return reason + "day-first and month-first dates are not guessed; set 'csv.date_order' = 'dmy' or 'mdy'"
	default:
		return reason + cause.Error() + "; check 'csv.date_order'"
	}
	return reason + cause.Error()
}
