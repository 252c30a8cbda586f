package syntax

const (
	useStreamingTable = "to write a query's rows to a sink, use CREATE STREAMING TABLE name WITH (…) AS SELECT …"
	useNoReference    = "remove it: no write looks at another row"
)

var (
	refusedTableAs  = refusal{"CREATE TABLE … AS SELECT is not supported", "write CREATE STREAMING TABLE name WITH (…) AS SELECT …"}
	refusedReplace  = refusal{"only a view or a streaming table can be replaced", "write ALTER, or DROP … IF EXISTS and then CREATE"}
	refusedIdentity = refusal{"identity columns are not supported: there are no sequences", refusedSerial.hint}
	refusedUnique   = refusal{"UNIQUE is not supported: rows with one value may be in different partitions, and no write spans two", "make those columns the PRIMARY KEY, or remove it"}
	refusedCheck    = refusal{"CHECK is not supported", "remove it, and check rows before they are written, or filter them with WHERE"}
	refusedSerial   = refusal{"SERIAL is not supported: there are no sequences", "give each row a key of your own, or leave out the PRIMARY KEY, and rows get hidden ids"}
)

var refusedStatements = refusals{
	{"CREATE", "UNIQUE"}:       refusedUnique,
	{"SAVEPOINT"}:              refusedSavepoint,
	{"RELEASE"}:                refusedSavepoint,
	{"MERGE", "INTO"}:          {"MERGE is not supported", "write INSERT … ON CONFLICT"},
	{"PREPARE"}:                {"PREPARE is not supported", "let your driver prepare the statement"},
	{"DECLARE"}:                {"DECLARE is not supported", "run the SELECT itself: its rows are streamed"},
	{"EXPLAIN", "ANALYZE"}:     {"EXPLAIN ANALYZE is not supported", "write EXPLAIN alone"},
	{"CREATE", "MATERIALIZED"}: {"CREATE MATERIALIZED VIEW is not supported", useStreamingTable},
}

// refusedTableConstraints would stand in place of a column.
var refusedTableConstraints = refusals{
	{"FOREIGN", "KEY"}: {"FOREIGN KEY is not supported", useNoReference},
	{"UNIQUE", "("}:    refusedUnique,
	{"CHECK", "("}:     refusedCheck,
}

// refusedColumnConstraints would follow a column's type.
var refusedColumnConstraints = refusals{
	{"REFERENCES"}: {"REFERENCES is not supported", useNoReference},
	{"UNIQUE"}:     refusedUnique,
	{"CHECK", "("}: refusedCheck,
}

// refusedTableClauses would follow a table's columns or its options.
var refusedTableClauses = refusals{
	{"AS"}:                refusedTableAs,
	{"PARTITIONED", "BY"}: {"PARTITIONED BY is not supported", "remove it, or for a stored or grpc table write PARTITION BY HASH (column)"},
}
