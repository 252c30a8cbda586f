package syntax

const useTwoStatements = "SELECT the keys first, and then write those rows"

var (
	refusedSavepoint    = refusal{"savepoints are not supported: a write is never undone", "remove it"}
	refusedLock         = refusal{"locking rows is not supported", "put the check in the WHERE of the UPDATE, which is atomic for each row"}
	refusedInnerWrite   = refusal{"a write inside a query, or after WITH, is not supported", "write it as a statement by itself; INSERT INTO name WITH … SELECT works"}
	refusedOnConstraint = refusal{"ON CONSTRAINT is not supported", "write ON CONFLICT and the primary key's columns in parentheses"}
	refusedTableList    = refusal{"a list of tables is not supported", "write a statement for each"}
	refusedCopyTo       = refusal{"COPY TO is not supported", `run a SELECT; psql writes CSV with --csv`}
	refusedCopyFile     = refusal{"COPY cannot read the server's files", `in psql write \copy, which sends your own file; with a driver, COPY … FROM STDIN`}
	refusedCopyWhere    = refusal{"COPY … WHERE is not supported", "filter the rows before you send them"}
	refusedIndexMethod  = refusal{"an index has no method but btree", "remove it"}
	refusedIndexExpr    = refusal{"an index on an expression is not supported", "keep the value in a column of its own, and index that"}
	refusedIndexOrder   = refusal{"an index cannot have an order of its own", "remove it"}
)

// refusedWriteClauses would stand before the WHERE of a write, or at its end.
var refusedWriteClauses = refusals{
	{"RETURNING"}: {"RETURNING is not supported", "read the rows with a SELECT afterwards"},
	{"FROM"}:      {"UPDATE … FROM is not supported", useTwoStatements},
	{"USING"}:     {"DELETE … USING is not supported", useTwoStatements},
	{"ORDER"}:     {"a write takes no ORDER BY", useTwoStatements},
	{"LIMIT"}:     {"a write takes no LIMIT", useTwoStatements},
}

// refusedIndexClauses would follow an index's column, or all of them.
var refusedIndexClauses = refusals{
	{"DESC"}:    refusedIndexOrder,
	{"NULLS"}:   refusedIndexOrder,
	{"WHERE"}:   {"a partial index is not supported", "remove the WHERE"},
	{"INCLUDE"}: {"INCLUDE is not supported", "remove it: a GLOBAL index has every column, and a LOCAL one is beside its row"},
}

// refusedTransactionClauses would follow COMMIT or ROLLBACK.
var refusedTransactionClauses = refusals{
	{"TO"}:           refusedSavepoint,
	{"PREPARED"}:     {"prepared transactions are not supported", "remove it"},
	{"AND", "CHAIN"}: {"AND CHAIN is not supported", "write BEGIN after it"},
}
