package syntax

import (
	"strings"

	"github.com/weirstream/weir/internal/sqlstate"
)

// A refusal is a construct of other dialects that the parser knows only in order
// to say what to write instead.
type refusal struct{ message, hint string }

// A refusals table finds a refusal by the one or two keys that begin its construct.
type refusals map[[2]string]refusal

func (p *parser) refuse(at Node, r refusal) {
	p.failAs(sqlstate.FeatureNotSupported, at, r.hint, "%s", r.message)
}

// refuseAny fails if one of a table's constructs comes next.
func (p *parser) refuseAny(table refusals) {
	if second := p.peek(1).key; second != "" {
		if r, ok := table[[2]string{p.tok.key, second}]; ok {
			p.refuse(p.pair(), r)
		}
	}
	if r, ok := table[[2]string{p.tok.key}]; ok {
		p.refuse(p.tok, r)
	}
}

// RefuseEnding returns the error for a query over a stream that has ORDER BY, LIMIT or OFFSET, or else nil.
func (s *Script) RefuseEnding(q *Query) error {
	if q.Ending == (Span{}) {
		return nil
	}
	clause, hint := keyOf(s.Source(q.Ending)), useWhere
	if strings.HasPrefix(clause, "ORDER") {
		clause, hint = "ORDER BY", "remove it, and sort the rows where they are read; for the top rows of a window, use ROW_NUMBER() OVER (…)"
	}
	return s.Errorf(q.Ending, hint, "%s is not supported: a stream has no last row", clause).Coded(sqlstate.FeatureNotSupported)
}

const (
	useOn          = "write JOIN … ON a.key = b.key"
	useJoin        = "put the subquery in FROM, and JOIN it"
	useWindow      = "aggregate with GROUP BY and a TUMBLE, HOP or SESSION window"
	useWhere       = "remove it, and filter rows with WHERE"
	useOneGrouping = "write a streaming table for each grouping"
)

var (
	refusedRecursive   = refusal{"WITH RECURSIVE is not supported", "remove RECURSIVE: each query of a WITH may read those before it"}
	refusedDistinctOn  = refusal{"DISTINCT ON is not supported", "write QUALIFY ROW_NUMBER() OVER (PARTITION BY those columns ORDER BY the event time) = 1"}
	refusedCommaJoin   = refusal{"a comma join is not supported", useOn}
	refusedJoinAlias   = refusal{"a join in parentheses cannot have an alias", "give each table its own, or write (SELECT … FROM … JOIN …) AS name"}
	refusedNamedWindow = refusal{"a named window is not supported", "write it out, as in OVER (PARTITION BY k ORDER BY n DESC)"}
	refusedFrame       = refusal{"a frame in OVER is not supported", useWindow}
	refusedUnion       = refusal{"UNION without ALL would keep every row for ever, to know it again", "write UNION ALL; to drop repeats, SELECT DISTINCT from that with a window"}
	refusedTableWindow = refusal{
		"a window in FROM is not supported",
		"read the table itself, and put the window in the select list: SELECT TUMBLE(INTERVAL '1' MINUTE) AS w, … FROM t GROUP BY w",
	}
)

// refusedClauses would follow a query.
var refusedClauses = refusals{
	{"FOR", "UPDATE"}: refusedLock,
	{"FOR", "SHARE"}:  refusedLock,
	{"UNION"}:         {"UNION cannot follow ORDER BY, LIMIT or a table", "put each whole SELECT before and after it, in parentheses if need be"},
	{"INTERSECT"}:     {"INTERSECT is not supported", "JOIN the two queries on their columns"},
	{"EXCEPT"}:        {"EXCEPT is not supported", "LEFT JOIN the two queries by window, and keep the rows whose right side IS NULL"},
	{"WINDOW"}:        refusedNamedWindow,
}

// refusedStarClauses would follow the * of a select list.
var refusedStarClauses = refusals{
	{"EXCEPT", "("}: {"* EXCEPT is not supported", "list the columns that you want"},
	{"EXCLUDE"}:     {"* EXCLUDE is not supported", "list the columns that you want"},
	{"REPLACE"}:     {"* REPLACE is not supported", "list the columns that you want"},
}

// refusedTables would stand in place of a table.
var refusedTables = refusals{
	{"TABLE", "("}:       {"FROM TABLE(…) is not supported", refusedTableWindow.hint},
	{"TUMBLE", "("}:      refusedTableWindow,
	{"HOP", "("}:         refusedTableWindow,
	{"SESSION", "("}:     refusedTableWindow,
	{"CUMULATE", "("}:    refusedTableWindow,
	{"UNNEST", "("}:      {"UNNEST needs a table before it", "write FROM t, UNNEST(t.list) AS u(item)"},
	{"LATERAL", "("}:     {"LATERAL is not supported", useOn},
	{"LATERAL", "TABLE"}: {"LATERAL is not supported", useOn},
	{"VALUES", "("}:      {"VALUES is not supported", "put the rows in a file, and declare it with CREATE TABLE"},
}

// refusedJoins would follow a table.
var refusedJoins = refusals{
	{","}:                  refusedCommaJoin,
	{"CROSS"}:              {"CROSS JOIN is not supported", useOn},
	{"NATURAL"}:            {"NATURAL JOIN is not supported", useOn},
	{"USING"}:              {"USING is not supported", useOn},
	{"SEMI", "JOIN"}:       {"SEMI JOIN is not supported", useOn},
	{"ANTI", "JOIN"}:       {"ANTI JOIN is not supported", "write LEFT JOIN, and keep the rows whose right side IS NULL"},
	{"ASOF", "JOIN"}:       {"ASOF JOIN is not supported", useOn},
	{"ASOF", "LEFT"}:       {"ASOF JOIN is not supported", useOn},
	{"FOR", "SYSTEM_TIME"}: {"FOR SYSTEM_TIME is for the stored table of a lookup join", "write FROM stream JOIN stored ON …"},
}

// refusedGroupings would stand in place of a key of GROUP BY.
var refusedGroupings = refusals{
	{"GROUPING", "SETS"}: {"GROUPING SETS is not supported", useOneGrouping},
	{"ROLLUP", "("}:      {"ROLLUP is not supported", useOneGrouping},
	{"CUBE", "("}:        {"CUBE is not supported", useOneGrouping},
}
