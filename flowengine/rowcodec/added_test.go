package rowcodec_test

import (
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
)

// FuzzAddedColumns reads any bytes as a row of a table that has gained two columns before its hidden one.
func FuzzAddedColumns(f *testing.F) {
	number, text := column.Of(column.Int64), column.Of(column.Text)
	fields := []column.Field{{Type: number}, {Type: number, Added: "\x00\x0e"}, {Type: text, Added: rowcodec.AddedNull}, {Type: number}}
	spell := func(b *column.Batch) (row string) {
		for _, col := range b.Cols {
			if row += "|"; !col.Nulls.Has(0) {
				row += string(col.Format(nil, 0))
			}
		}
		return row
	}
	for row, want := range map[string]string{"\x00\x02\x04": "|1|7||2", "\x00\x02\x04\x01": "|1|||2", "\x00\x02\x04\x00\x06\x00\x01a": "|1|3|a|2"} {
		f.Add([]byte(row))
		f.Add([]byte(row + "\x00"))
		d := rowcodec.NewDecoder(fields, nil)
		if err := d.Add([]byte(row)); err != nil || spell(&d.Batch) != want {
			f.Errorf("%q is not read as %s: %v", row, want, err)
		}
	}
	f.Fuzz(func(t *testing.T, row []byte) {
		d, again := rowcodec.NewDecoder(fields, nil), rowcodec.NewDecoder(fields, nil)
		err := d.Add(row)
		for _, col := range d.Batch.Cols {
			if col.Len() != d.Batch.Len {
				t.Fatalf("a column has %d rows of %d", col.Len(), d.Batch.Len)
			}
		}
		if err != nil {
			return
		}
		encoded := column.NewVector(text)
		rowcodec.NewEncoder(fields).AppendBatch(encoded, &d.Batch)
		if err := again.Add(encoded.Text(0)); err != nil || spell(&again.Batch) != spell(&d.Batch) {
			t.Fatalf("%s is not the same once it is encoded: %v", spell(&d.Batch), err)
		}
	})
}
