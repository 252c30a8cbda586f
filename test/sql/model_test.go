package sql_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cases"
)

var (
	seeds     = flag.Uint64("seeds", 300, "how many random queries to compare with the model")
	firstSeed = flag.Uint64("first-seed", 0, "the seed of the first random query")
)

// TestModel compares random queries with a model that holds all rows in slices, and
// knows nothing of batches, panes, partitions or an operator's watermark.
func TestModel(t *testing.T) {
	for i := range *seeds {
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) {
			t.Parallel()
			m := &model{Rand: rand.New(rand.NewPCG(*firstSeed+i, 0))}
			c, dir := m.newCase(m.query), t.TempDir()
			attempts := m.attempts(c.Lines())
			o, _ := runCase(t, c, dir, attempts...)
			if m.uncounted {
				c.Counts = o.Counts
			}
			if err := c.Check(dir, o); err != nil {
				t.Errorf("%v\nattempts: %+v\n%s", err, attempts, c.Script(dir))
			}
		})
	}
}

// model makes a query and its answer together, part by part.
type model struct {
	*rand.Rand
	tables []table
	// ttl is the pipeline's 'state.ttl', or 0.
	ttl int64
	// with has the query's named parts, and names counts the names made up so far.
	with  []string
	names int

	counts cases.Counts
	// uncounted says that the counts depend on which conditions the planner moves
	// ahead of the test for lateness, and on which steps it merges.
	uncounted bool
}

func pick[T any](m *model, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *model) oneIn(n int) bool { return m.IntN(n) == 0 }

func (m *model) name(prefix string) string {
	m.names++
	return fmt.Sprint(prefix, m.names)
}

// query makes one whose results only append.
func (m *model) query(depth int) relation {
	if m.oneIn(4) {
		return m.stream(depth)
	}
	return m.windowed(m.window(), depth)
}

func (m *model) newCase(query func(depth int) relation) *cases.Case {
	c, s := new(cases.Case), cases.Stream{Name: "result"}
	origin := pick(m, -20*second, 1_700_000_000*second)
	for _, name := range []string{"t", "u"} {
		m.tables = append(m.tables, m.newTable(name, origin))
		c.Tables = append(c.Tables, m.tables[len(m.tables)-1].Table)
	}
	if m.oneIn(3) {
		m.ttl = pick[int64](m, 1, 3, 10) * second
		s.Options = fmt.Sprintf("'state.ttl' = '%d seconds'", m.ttl/second)
	}
	r := query(m.IntN(4))
	if s.Query, s.Want = r.sql, r.lines(); len(m.with) > 0 {
		s.Query = "WITH " + strings.Join(m.with, ",\n") + "\n" + r.sql
	}
	c.Streams, c.Counts = []cases.Stream{s}, m.counts
	return c
}

// attempts returns up to three that are cut short, and one that is not.
func (m *model) attempts(lines int) []attempt {
	all := make([]attempt, 1+m.IntN(4))
	for i := range all {
		a := attempt{threads: pick(m, 1, 2, 3, 5), chunkBytes: pick(m, oneLine, 200, 1000, 0), partitions: pick(m, 1, 2, 7, 256)}
		if i < len(all)-1 {
			a.chunkBytes = pick(m, oneLine, 200)
			a.stop = stop{kind: pick(m, interrupted, objectLost, commitLost, replyLost), chunks: 1 + m.IntN(1+lines/4), write: 1 + m.Int64N(6)}
		}
		all[i] = a
	}
	return all
}
