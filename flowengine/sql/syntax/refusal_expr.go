package syntax

const useArithmetic = "use arithmetic, or AND and OR for conditions"

var (
	refusedSubquery     = refusal{"a subquery in an expression is not supported", useJoin}
	refusedRow          = refusal{"a row of values in parentheses is not supported", "write each value by itself, or ROW(a, b) for a struct"}
	refusedSymmetric    = refusal{"BETWEEN SYMMETRIC is not supported", "write BETWEEN LEAST(a, b) AND GREATEST(a, b)"}
	refusedInnerNotNull = refusal{"NOT NULL inside an array or a struct is not supported", "remove it: any element or field may be NULL"}
	refusedZonedTime    = refusal{"a TIME with a zone is not supported", "use TIMESTAMP, or TIME with the zone in a column of its own"}
)

// refusedOperands would stand in place of a value.
var refusedOperands = refusals{
	{"EXISTS", "("}: {"EXISTS with a subquery is not supported", useJoin},
	{"ANY", "("}:    {"ANY (…) can only follow a comparison", "write x = ANY (array)"},
	{"ALL", "("}:    {"ALL (…) can only follow a comparison", "write x <> ALL (array)"},
}

// refusedOperators would follow a value.
var refusedOperators = refusals{
	{"&"}:  {"the operator & is not supported", useArithmetic},
	{"|"}:  {"the operator | is not supported", useArithmetic},
	{"<<"}: {"the operator << is not supported", "multiply by a power of two"},
	{">>"}: {"the operator >> is not supported", "divide by a power of two"},
}

var refusedTypes = refusals{
	{"SERIAL"}:    refusedSerial,
	{"BIGSERIAL"}: refusedSerial,
	{"MAP"}:       {"the type MAP is not supported", "use JSON and read a key with ->>, or a STRUCT if the keys are known"},
	{"UUID"}:      {"the type UUID is not supported", "use VARCHAR"},
	{"TIMETZ"}:    refusedZonedTime,
}
