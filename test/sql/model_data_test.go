package sql_test

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/test/internal/cases"
)

const second int64 = 1_000_000

type kind int

const (
	null kind = iota
	boolean
	integer
	double
	text
	timestamp
	span // a window
)

// value is NULL if it is zero. A window goes from n to end.
type value struct {
	kind   kind
	n, end int64
	f      float64
	s      string
}

func intValue(n int64) value { return value{kind: integer, n: n} }

func truth(b bool) value {
	if b {
		return value{kind: boolean, n: 1}
	}
	return value{kind: boolean}
}

func (v value) compare(w value) int {
	return cmp.Or(cmp.Compare(v.n, w.n), cmp.Compare(v.end, w.end), cmp.Compare(v.f, w.f), cmp.Compare(v.s, w.s))
}

func (v value) json() string {
	switch v.kind {
	case boolean:
		return strconv.FormatBool(v.n == 1)
	case integer:
		return strconv.FormatInt(v.n, 10)
	case double:
		return strconv.FormatFloat(v.f, 'g', -1, 64)
	case text:
		return strconv.Quote(v.s)
	case timestamp:
		return timeJSON(v.n)
	case span:
		return fmt.Sprintf(`{"start":%s,"end":%s}`, timeJSON(v.n), timeJSON(v.end))
	default:
		return "null"
	}
}

func timeJSON(micros int64) string {
	spelt := time.UnixMicro(micros).UTC().Format("2006-01-02T15:04:05.000000")
	return strconv.Quote(strings.TrimSuffix(strings.TrimSuffix(spelt, "000"), ".000"))
}

type row struct {
	values []value
	// time is the event time.
	time int64
	// arrivals are those of the lines that the row is made of, until a window has judged them.
	arrivals []arrival
}

// arrival is a line's event time, and its file's watermark when it was read.
type arrival struct {
	time      value
	watermark int64
}

type field struct {
	name string
	kind kind
}

// relation is a table, a query or a FROM clause, with its rows.
type relation struct {
	sql    string
	fields []field
	rows   []row
	// window is that of the rows; its value is then the first field of a query.
	window *window
}

func (r relation) lines() (lines []string) {
	for _, row := range r.rows {
		var members []string
		for i, f := range r.fields {
			members = append(members, fmt.Sprintf("%q:%s", f.name, row.values[i].json()))
		}
		lines = append(lines, "{"+strings.Join(members, ",")+"}")
	}
	return lines
}

type table struct {
	cases.Table
	relation
}

// newTable makes files whose times mostly rise from origin, and often fall on or
// beside the edge of a window.
func (m *model) newTable(name string, origin int64) table {
	delay := pick[int64](m, 0, 0, 2, 7)
	t := table{
		Name: name, Options: "'bad_data' = 'reject'", Columns: fmt.Sprintf(
			"(k %s, v INT, s VARCHAR, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '%d' SECOND)", pick(m, "INT", "BIGINT"), delay),
		sql: name, fields: []field{{"k", integer}, {"v", integer}, {"s", text}, {"ts", timestamp}},
	}
	// A large table fills batches, and the tables of partial aggregates.
	lines, keys, pace := 40, int64(4), 1
	if m.oneIn(100) {
		lines, keys, pace = 6000, 5000, 500
	}
	for range 1 + m.IntN(3) {
		file := relation{fields: t.fields}
		clock, watermark := origin+m.Int64N(20)*second, int64(math.MinInt64)
		for range m.IntN(lines) {
			if m.oneIn(pace) {
				clock += pick(m, 0, 0, 0, 0, 1, 1, 1, 2, 3, pick[int64](m, 1, 5, 30)) * second
			}
			at := m.orNull(40, value{kind: timestamp, n: clock - pick(m, 0, 0, 0, m.Int64N(10))*second + pick[int64](m, 0, 0, 0, 0, 1, -1)})
			file.rows = append(file.rows, row{time: at.n, arrivals: []arrival{{at, watermark}}, values: []value{
				m.orNull(8, intValue(m.Int64N(keys))), m.orNull(6, intValue(m.Int64N(15)-4)), m.orNull(6, m.word()), at,
			}})
			if at.kind != null {
				watermark = max(watermark, at.n-delay*second)
			}
		}
		t.Files, t.rows = append(t.Files, strings.Join(append(file.lines(), ""), "\n")), append(t.rows, file.rows...)
	}
	return t
}

func (m *model) word() value {
	return value{kind: text, s: pick(m, "", "a", "b", "ab", "é", "a rather longer text than the others")}
}

func (m *model) orNull(oneIn int, v value) value {
	if m.oneIn(oneIn) {
		return value{}
	}
	return v
}
