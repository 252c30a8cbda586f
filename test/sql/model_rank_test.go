package sql_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cases"
)

func over(keys []expression, order []sortKey) string {
	var by, sorted []string
	for _, key := range keys {
		by = append(by, key.sql)
	}
	for _, key := range order {
		sorted = append(sorted, key.sql+map[bool]string{true: " DESC"}[key.descending]+map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[key.nullsFirst])
	}
	return fmt.Sprintf("OVER (PARTITION BY %s ORDER BY %s)", strings.Join(by, ", "), strings.Join(sorted, ", "))
}

// rank makes a query that numbers the rows of a FROM clause, within their window if they have one.
func (m *model) rank(r relation, function string, limit int64) relation {
	keys := []expression{m.scalar(r, pick(m, integer, text), 1)}
	list := []expression{m.scalar(r, integer, 1), m.scalar(r, text, 1)}
	order := []sortKey{m.sortKey(list[0])}
	if function == "ROW_NUMBER" || m.oneIn(2) { // Rows that tie are then alike.
		order = append(order, m.sortKey(list[1]))
	}
	if r.window != nil {
		w := m.windowColumn(r)
		keys, list = append(keys[:m.IntN(2)], w), slices.Insert(list, 0, w)
	}
	var rows []row
	// A window that an outer join has made NULL is still a window of its own.
	for _, same := range groupBy(r.rows, func(row row) string {
		return fmt.Sprint(evaluate(keys, row), map[bool]int64{true: row.time}[r.window != nil])
	}) {
		slices.SortFunc(same, func(a, b row) int { return compareBy(order, a, b) })
		number := int64(0)
		for i, row := range same {
			switch {
			case i > 0 && function != "ROW_NUMBER" && compareBy(order, same[i-1], row) == 0:
			case function == "DENSE_RANK":
				number++
			default:
				number = int64(i) + 1
			}
			row.values = append(slices.Clone(row.values), intValue(number))
			rows = append(rows, row)
		}
	}
	r.fields, r.rows = append(slices.Clone(r.fields), field{function + "() " + over(keys, order), integer}), rows
	number := r.field(len(r.fields) - 1)
	atMost := func(number expression) expression {
		form := fmt.Sprintf(pick(m, "%%s <= %d", "%d + 1 > %%s", "%%s BETWEEN 1 AND %d"), limit)
		return lenient(form, boolean, func(args []value) value { return truth(args[0].n <= limit) }, number)
	}
	switch list = append(list, number); {
	case limit == 0:
		return m.selected("SELECT", r, list)
	case m.oneIn(2):
		return m.selected("SELECT", r.filtered("QUALIFY", atMost(number)), list)
	default:
		r = m.subquery(m.selected("SELECT", r, list))
		return m.whole(r.filtered("WHERE", atMost(r.field(len(list)-1))))
	}
}

// totals makes a GROUP BY with no window.
func (m *model) totals(r relation) relation {
	key := m.scalar(r, pick(m, integer, text), 1)
	aggregates := []aggregate{m.aggregate(r, integer), m.aggregate(r, text)}
	groups := relation{sql: r.sql + "\nGROUP BY 1", fields: []field{{key.sql, key.kind}, aggregates[0].field, aggregates[1].field}}
	for _, same := range groupBy(r.rows, func(row row) string { return fmt.Sprint(key.of(row)) }) {
		groups.rows = append(groups.rows, row{values: []value{key.of(same[0]), aggregates[0].of(same), aggregates[1].of(same)}})
	}
	if m.oneIn(2) {
		groups = groups.filtered("HAVING", m.condition(groups, 1))
	}
	return m.whole(groups)
}

// TestUpdatesAddUpToTheModel replays the changes that a query writes. Which there are depends
// on the barriers, but each must replace a row that is there, and they must end at the answer.
func TestUpdatesAddUpToTheModel(t *testing.T) {
	for i := range *seeds / 5 {
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) {
			t.Parallel()
			m := &model{Rand: rand.New(rand.NewPCG(*firstSeed+i, 1))}
			c, dir := m.newCase(func(depth int) relation {
				r := m.where(m.streamInput(depth / 2))
				if r = pick(m, m.totals, func(r relation) relation { return m.rank(r, "ROW_NUMBER", 1+m.Int64N(3)) })(r); m.oneIn(2) {
					r = m.project(m.where(m.subquery(r)))
				}
				return r
			}), t.TempDir()
			s := &c.Streams[0]
			s.Options = strings.TrimPrefix(s.Options+", 'format' = 'debezium_json'", ", ")
			o, _ := runCase(t, c, dir, m.attempts(c.Lines())...)
			changes, err := cases.ReadSink(filepath.Join(dir, "out", s.Name))
			if o.Err != nil || err != nil {
				t.Fatalf("%v %v\n%s", o.Err, err, c.Script(dir))
			}
			if err := cases.SameRows(replay(t, changes), s.Want); err != nil {
				t.Errorf("%v\n%s", err, c.Script(dir))
			}
		})
	}
}

func replay(t *testing.T, changes []string) (rows []string) {
	counts := map[string]int{}
	for _, line := range changes {
		var change struct {
			Before, After json.RawMessage
			Op            string
		}
		err := json.Unmarshal([]byte(line), &change)
		before, after := string(change.Before), string(change.After)
		if err != nil || before == after || (before == "null") != (change.Op == "c") || (after == "null") != (change.Op == "d") || before != "null" && counts[before] == 0 {
			t.Fatalf("%s does not follow from the changes before it: %v", line, err)
		}
		counts[before]--
		counts[after]++
	}
	delete(counts, "null")
	for _, row := range slices.Sorted(maps.Keys(counts)) {
		rows = append(rows, slices.Repeat([]string{row}, counts[row])...)
	}
	return rows
}
