package tablemodel

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// The columns.
const (
	a = iota
	b
	c
	d
	e
	n
	columns
)

type row [columns]value

func name(column int) string { return "abcden"[column : column+1] }

func names(list []int) string {
	var all []string
	for _, i := range list {
		all = append(all, name(i))
	}
	return strings.Join(all, ", ")
}

func isText(column int) bool { return column == b || column == e }

// value is NULL, a text or a number, which counts thousandths and is spelled with so many places.
type value struct {
	null, isText bool
	text         string
	number       int64
	places       int
}

const one = 1000

var null = value{null: true}

func whole(i int) value { return value{number: int64(i) * one} }

func (v value) String() string {
	switch {
	case v.null:
		return Null
	case v.isText:
		return v.text
	default:
		return strconv.FormatFloat(float64(v.number)/one, 'f', v.places, 64)
	}
}

func (v value) compare(o value) int {
	return cmp.Or(cmp.Compare(v.number, o.number), cmp.Compare(v.text, o.text))
}

// value returns one that a column can hold. There are few, so that they meet often.
func (m *Model) value(column int) value {
	switch column {
	case a:
		return whole(m.random.IntN(40) - 10)
	case b, e:
		return value{isText: true, text: m.pick("", "a", "ab", "abc", "a_", "b", "ba", "é", "it's", "z")}
	case c:
		return whole(m.pick(1, 1, 1<<32) * (m.random.IntN(12) - 4))
	case d:
		return value{number: int64(m.random.IntN(16)-6) * 250, places: 2}
	default:
		return whole(m.random.IntN(9))
	}
}

// spell returns a value as a literal or a parameter.
func (m *Model) spell(v value) string {
	switch {
	case v.null || m.NoParams || m.chance(60):
		return literal(v)
	default:
		m.args = append(m.args, v.String())
		return fmt.Sprint("$", len(m.args))
	}
}

func literal(v value) string {
	if v.isText {
		return "'" + strings.ReplaceAll(v.text, "'", "''") + "'"
	}
	return v.String()
}

// operand returns what to compare a column with, which may be of another type.
func (m *Model) operand(column int) (string, value) {
	v := m.value(column)
	if len(m.rows) > 0 && m.chance(50) {
		v = m.pick(m.rows...)[column]
	}
	if v.null || isText(column) {
		return m.spell(v), v
	}
	switch m.random.IntN(16) {
	case 0:
		v.number, v.places = v.number+m.pick[int64](-500, -125, 1, 125, 500), 3
		return v.String(), v
	case 1:
		v = whole(m.pick(-1<<40, 1<<40))
		return v.String(), v
	case 2:
		v.number, v.places = v.number+m.pick[int64](0, 125, 500), 3
		return v.String() + "e0", v
	case 3:
		return "'" + v.String() + "'", v
	case 4:
		return "CAST(" + m.spell(v) + " AS DECIMAL(20, 4)) + 0", v
	default:
		return m.spell(v), v
	}
}
