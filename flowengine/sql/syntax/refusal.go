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
		clause, hint = "ORDER BY", "remove it, and sort the rows where they are read"
	}
	return s.Errorf(q.Ending, hint, "%s is not supported: a stream has no last row", clause).Coded(sqlstate.FeatureNotSupported)
}

const (
	useStreamingTable = "to write a query's rows to a sink, use CREATE STREAMING TABLE name WITH (…) AS SELECT …"
	useWith           = "name the query in a WITH clause of the statement that reads it"
	useOn             = "write JOIN … ON a.key = b.key"
	useJoin           = "put the subquery in FROM, and JOIN it"
	useWindow         = "aggregate with GROUP BY and a TUMBLE, HOP or SESSION window"
	useWhere          = "remove it, and filter rows with WHERE"
	useText           = "keep the value in a VARCHAR column, which reads a JSON object or array as its text"
	useLike           = "match with LIKE or ILIKE"
	useArithmetic     = "use arithmetic, or AND and OR for conditions"
	useNoReference    = "remove it: no write looks at another row"
	useOneGrouping    = "write a streaming table for each grouping"
)

var (
	refusedTableAs     = refusal{"CREATE TABLE … AS SELECT is not supported", "write CREATE STREAMING TABLE name WITH (…) AS SELECT …"}
	refusedGenerated   = refusal{"generated columns are not supported", "compute the value in the query's select list"}
	refusedUnique      = refusal{"UNIQUE is not supported: rows with one value may be in different partitions, and no write spans two", "make those columns the PRIMARY KEY, or remove it"}
	refusedCheck       = refusal{"CHECK is not supported", "remove it, and check rows before they are written, or filter them with WHERE"}
	refusedSerial      = refusal{"SERIAL is not supported: there are no sequences", "give each row a key of your own, or leave out the PRIMARY KEY, and rows get hidden ids"}
	refusedRecursive   = refusal{"WITH RECURSIVE is not supported", "remove RECURSIVE: each query of a WITH may read those before it"}
	refusedDistinctOn  = refusal{"DISTINCT ON is not supported", "GROUP BY a window and those columns, and aggregate the rest"}
	refusedCommaJoin   = refusal{"a comma join is not supported", useOn}
	refusedJoinAlias   = refusal{"a join in parentheses cannot have an alias", "give each table its own, or write (SELECT … FROM … JOIN …) AS name"}
	refusedSubquery    = refusal{"a subquery in an expression is not supported", useJoin}
	refusedRow         = refusal{"a row of values in parentheses is not supported", "write each value by itself"}
	refusedOver        = refusal{"OVER is not supported", useWindow}
	refusedArray       = refusal{"arrays are not supported", useText}
	refusedSymmetric   = refusal{"BETWEEN SYMMETRIC is not supported", "write BETWEEN LEAST(a, b) AND GREATEST(a, b)"}
	refusedTableWindow = refusal{
		"a window in FROM is not supported",
		"read the table itself, and put the window in the select list: SELECT TUMBLE(INTERVAL '1' MINUTE) AS w, … FROM t GROUP BY w",
	}
)

var refusedStatements = refusals{
	{"CREATE", "UNIQUE"}:       refusedUnique,
	{"SAVEPOINT"}:              refusedSavepoint,
	{"RELEASE"}:                refusedSavepoint,
	{"MERGE", "INTO"}:          {"MERGE is not supported", "write INSERT … ON CONFLICT"},
	{"PREPARE"}:                {"PREPARE is not supported", "let your driver prepare the statement"},
	{"DECLARE"}:                {"DECLARE is not supported", "run the SELECT itself: its rows are streamed"},
	{"EXPLAIN", "ANALYZE"}:     {"EXPLAIN ANALYZE is not supported", "write EXPLAIN alone"},
	{"CREATE", "VIEW"}:         {"CREATE VIEW is not supported", useWith},
	{"CREATE", "MATERIALIZED"}: {"CREATE MATERIALIZED VIEW is not supported", useStreamingTable},
	{"CREATE", "OR"}:           {"CREATE OR REPLACE is not supported", "write DROP [STREAMING] TABLE IF EXISTS first, then CREATE [STREAMING] TABLE"},
}

// refusedTableConstraints would stand in place of a column.
var refusedTableConstraints = refusals{
	{"FOREIGN", "KEY"}: {"FOREIGN KEY is not supported", useNoReference},
	{"UNIQUE", "("}:    refusedUnique,
	{"CHECK", "("}:     refusedCheck,
}

// refusedColumnConstraints would follow a column's type.
var refusedColumnConstraints = refusals{
	{"GENERATED", "ALWAYS"}: refusedGenerated,
	{"AS"}:                  refusedGenerated,
	{"REFERENCES"}:          {"REFERENCES is not supported", useNoReference},
	{"UNIQUE"}:              refusedUnique,
	{"CHECK", "("}:          refusedCheck,
}

// refusedTableClauses would follow a table's columns or its options.
var refusedTableClauses = refusals{
	{"AS"}:                refusedTableAs,
	{"PARTITIONED", "BY"}: {"PARTITIONED BY is not supported", "remove it, or for a stored or grpc table write PARTITION BY HASH (column)"},
}

// refusedClauses would follow a query.
var refusedClauses = refusals{
	{"FOR", "UPDATE"}: refusedLock,
	{"FOR", "SHARE"}:  refusedLock,
	{"UNION"}:         {"UNION is not supported", "write a streaming table for each query, or read all the files as one table with a glob in 'path'"},
	{"INTERSECT"}:     {"INTERSECT is not supported", "JOIN the two queries on their columns"},
	{"EXCEPT"}:        {"EXCEPT is not supported", "LEFT JOIN the two queries by window, and keep the rows whose right side IS NULL"},
	{"QUALIFY"}:       {"QUALIFY is not supported", "filter groups with HAVING"},
	{"WINDOW"}:        {"a WINDOW clause is not supported", useWindow},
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
	{"UNNEST", "("}:      {"UNNEST is not supported", useText},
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
	{"FOR", "SYSTEM_TIME"}: {"FOR SYSTEM_TIME is not supported", "remove it: a join matches the rows of two streams"},
}

// refusedGroupings would stand in place of a key of GROUP BY.
var refusedGroupings = refusals{
	{"GROUPING", "SETS"}: {"GROUPING SETS is not supported", useOneGrouping},
	{"ROLLUP", "("}:      {"ROLLUP is not supported", useOneGrouping},
	{"CUBE", "("}:        {"CUBE is not supported", useOneGrouping},
}

// refusedOperands would stand in place of a value.
var refusedOperands = refusals{
	{"EXISTS", "("}: {"EXISTS with a subquery is not supported", useJoin},
	{"ANY", "("}:    {"ANY (…) is not supported", "write IN with a list of values, or JOIN a subquery in FROM"},
	{"ALL", "("}:    {"ALL (…) is not supported", "write NOT IN with a list of values, or JOIN a subquery in FROM"},
	{"ARRAY", "["}:  refusedArray,
	{"["}:           refusedArray,
	{"{"}:           {"STRUCT values are not supported", "select each field as a column"},
}

// refusedOperators would follow a value.
var refusedOperators = refusals{
	{"["}:              refusedArray,
	{"->"}:             {"the JSON operator -> is not supported", "declare the key as a column of the table"},
	{"->>"}:            {"the JSON operator ->> is not supported", "declare the key as a column of the table"},
	{"~"}:              {"the operator ~ is not supported", useLike},
	{"!~"}:             {"the operator !~ is not supported", useLike},
	{"SIMILAR", "TO"}:  {"SIMILAR TO is not supported", useLike},
	{"NOT", "SIMILAR"}: {"SIMILAR TO is not supported", useLike},
	{"&"}:              {"the operator & is not supported", useArithmetic},
	{"|"}:              {"the operator | is not supported", useArithmetic},
	{"<<"}:             {"the operator << is not supported", "multiply by a power of two"},
	{">>"}:             {"the operator >> is not supported", "divide by a power of two"},
	{"AT", "TIME"}:     {"AT TIME ZONE is not supported", "timestamps are in UTC: add an INTERVAL for a fixed offset"},
}

var refusedTypes = refusals{
	{"SERIAL"}:    refusedSerial,
	{"BIGSERIAL"}: refusedSerial,
	{"STRUCT"}:    {"the type STRUCT is not supported", useText},
	{"ROW"}:       {"the type ROW is not supported", useText},
	{"MAP"}:       {"the type MAP is not supported", useText},
	{"ARRAY"}:     refusedArray,
	{"JSON"}:      {"the type JSON is not supported", useText},
	{"JSONB"}:     {"the type JSONB is not supported", useText},
	{"BYTEA"}:     {"the type BYTEA is not supported", "keep the encoded text in a VARCHAR"},
	{"BLOB"}:      {"the type BLOB is not supported", "keep the encoded text in a VARCHAR"},
	{"BINARY"}:    {"the type BINARY is not supported", "keep the encoded text in a VARCHAR"},
	{"VARBINARY"}: {"the type VARBINARY is not supported", "keep the encoded text in a VARCHAR"},
	{"UUID"}:      {"the type UUID is not supported", "use VARCHAR"},
	{"TIME"}:      {"the type TIME is not supported", "use TIMESTAMP, or VARCHAR for a time of day"},
	{"TIMETZ"}:    {"the type TIMETZ is not supported", "use TIMESTAMP, or VARCHAR for a time of day"},
}
