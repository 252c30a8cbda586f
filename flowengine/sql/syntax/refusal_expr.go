package syntax

const (
	useText       = "keep the value in a VARCHAR column, which reads a JSON object or array as its text"
	useLike       = "match with LIKE or ILIKE"
	useArithmetic = "use arithmetic, or AND and OR for conditions"
)

var (
	refusedSubquery  = refusal{"a subquery in an expression is not supported", useJoin}
	refusedRow       = refusal{"a row of values in parentheses is not supported", "write each value by itself"}
	refusedArray     = refusal{"arrays are not supported", useText}
	refusedSymmetric = refusal{"BETWEEN SYMMETRIC is not supported", "write BETWEEN LEAST(a, b) AND GREATEST(a, b)"}
)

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
