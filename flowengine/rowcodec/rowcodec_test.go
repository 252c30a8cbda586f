package rowcodec_test

import (
	"bytes"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
)

var kinds = []column.Kind{column.Int64, column.Text, column.Float64, column.Decimal, column.Text, column.Bool, column.Interval, column.Date, column.Text}

func fields() (fields []column.Field) {
	for _, kind := range kinds {
		fields = append(fields, column.Field{Type: column.Of(kind)})
	}
	return fields
}

func sample(t testing.TB) []byte {
	var cols []*column.Vector
	for i, text := range []string{"-300", "a\x00b", "1.5", "-2.25", "", "true", "1 month", "", "last"} {
		v := column.NewVector(column.Of(kinds[i]))
		if text == "" {
			v.AppendNull()
		} else if kinds[i] == column.Text {
			v.AppendText([]byte(text))
		} else if err := v.AppendParsed([]byte(text)); err != nil {
			t.Fatal(err)
		}
		cols = append(cols, v)
	}
	return rowcodec.Append(nil, cols, 0)
}

func TestARowThatIsCutShortAddsNothing(t *testing.T) {
	row, d := sample(t), rowcodec.NewDecoder(fields(), nil)
	for n := range row {
		if err := d.Add(row[:n]); err == nil {
			t.Fatalf("%d bytes of %d pass for a row", n, len(row))
		}
	}
	if err := d.Add(row); err != nil || d.Batch.Len != 1 || !bytes.Equal(rowcodec.Append(nil, d.Batch.Cols, 0), row) {
		t.Errorf("the whole row does not come back: %v", err)
	}
}

func FuzzDecoder(f *testing.F) {
	for _, mask := range []uint16{0, 1, 0x100, 0x0aa, 0x1ff} {
		f.Add(sample(f), mask)
	}
	f.Fuzz(func(t *testing.T, row []byte, mask uint16) {
		wanted := make([]bool, len(kinds))
		for i := range wanted {
			wanted[i] = mask>>i&1 == 1
		}
		all, some := rowcodec.NewDecoder(fields(), nil), rowcodec.NewDecoder(fields(), wanted)
		err := some.Add(row)
		if all.Add(row) != nil {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		rowcodec.Decode(all.Batch.Cols, rowcodec.Append(nil, all.Batch.Cols, 0))
		for i, col := range some.Batch.Cols {
			if (col != nil) != wanted[i] {
				t.Fatalf("column %d is there: %v", i, col != nil)
			} else if col != nil && !bytes.Equal(rowcodec.Append(nil, some.Batch.Cols[i:i+1], 0), rowcodec.Append(nil, all.Batch.Cols[i:i+1], 1)) {
				t.Fatalf("column %d differs", i)
			}
		}
	})
}
