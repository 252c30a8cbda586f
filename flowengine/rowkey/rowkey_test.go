package rowkey_test

import (
	"bytes"
	"encoding/hex"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
)

// vector returns a NULL and then some values.
func vector(t *testing.T, typeName string, values ...string) *column.Vector {
	t.Helper()
	of, err := column.ParseType(typeName)
	if err != nil {
		t.Fatal(err)
	}
	v := column.NewVector(of)
	v.AppendNull()
	for _, value := range values {
		if err := v.AppendParsed([]byte(value)); err != nil {
			t.Fatal(err)
		}
	}
	return v
}

func keyOf(row int, cols ...*column.Vector) []byte { return rowkey.Append(nil, cols, row) }

func TestKeysSortAsTheirValuesAndComeBack(t *testing.T) {
	for typeName, rising := range map[string][]string{
		"BOOLEAN":         {"false", "true"},
		"BIGINT":          {"-9223372036854775808", "-1", "0", "256", "9223372036854775807"},
		"BIGINT UNSIGNED": {"0", "9223372036854775808", "18446744073709551615"},
		"DOUBLE":          {"-Infinity", "-1.5", "0", "5e-324", "Infinity", "NaN"},
		"DECIMAL(38, 2)":  {"-1e30", "-0.01", "0", "0.01", "1e30"},
		"VARCHAR":         {"", "\x00", "\x00\x00", "\x01", "a", "a\x00", "ab", "é"},
		"DATE":            {"1969-12-31", "1970-01-01"},
		"TIMESTAMP":       {"0001-01-01 00:00:00", "2026-01-01 00:00:00.000001"},
		"INTERVAL":        {"-1 day", "1 second", "29 days"},
	} {
		// The second column falls as the first rises, and must never decide.
		first, second := vector(t, typeName, rising...), vector(t, "INT", "9", "8", "7", "6", "5", "4", "3", "2")
		back := []*column.Vector{column.NewVector(first.Type), column.NewVector(second.Type)}
		for row := range first.Len() {
			key := keyOf(row, first, second)
			if row > 0 && bytes.Compare(keyOf(row-1, first, second), key) >= 0 {
				t.Errorf("the %s %q does not sort after the one before", typeName, rising[row-1])
			}
			if rowkey.Decode(back, key); !bytes.Equal(keyOf(row, back...), key) || row > 0 && !bytes.Equal(back[0].Format(nil, row), first.Format(nil, row)) {
				t.Errorf("the %s key %x comes back as %x", typeName, key, keyOf(row, back...))
			}
		}
	}
}

func TestEqualValuesAreOneKey(t *testing.T) {
	for _, v := range []*column.Vector{vector(t, "DOUBLE", "0", "-0"), vector(t, "INTERVAL", "1 month", "30 days")} {
		if !bytes.Equal(keyOf(1, v), keyOf(2, v)) {
			t.Errorf("equal values of %s have the keys %x and %x", v.Type, keyOf(1, v), keyOf(2, v))
		}
	}
}

func TestTheStoredForm(t *testing.T) {
	cols := []*column.Vector{vector(t, "BIGINT", "42"), vector(t, "TINYINT", "42"), vector(t, "VARCHAR", "a\x00")}
	if got := hex.EncodeToString(append(keyOf(0, cols...), keyOf(1, cols...)...)); got != "000000"+"01800000000000002a"+"01800000000000002a"+"016100ff0001" {
		t.Errorf("got %s", got)
	}
}

func TestABatchHasTheKeysOfItsRows(t *testing.T) {
	whole, keys := column.NewVector(column.Of(column.Int64)), column.NewVector(column.Of(column.Text))
	whole.Ints = []int64{-1, 0, 1 << 40}
	for _, cols := range [][]*column.Vector{{}, {whole}, {whole, whole}, {whole, vector(t, "INT", "1", "2")}, {vector(t, "VARCHAR", "", "a\x00"), whole}} {
		rowkey.Encode(keys, cols, 3)
		for row := range 3 {
			if keys.Len() != 3 || !bytes.Equal(keys.Text(row), keyOf(row, cols...)) {
				t.Errorf("row %d of %d has the key %x, not %x", row, keys.Len(), keys.Text(row), keyOf(row, cols...))
			}
		}
	}
}
