package render

import (
	"bytes"
	"encoding/csv"

	"github.com/weirstream/weir/internal/formula"
)

// appendCSV puts an apostrophe before text that a spreadsheet would run as a formula.
func appendCSV(out []byte, rows [][]cell, terminal bool) []byte {
	buffer := bytes.NewBuffer(out)
	w := csv.NewWriter(buffer)
	var record []string
	for _, row := range rows {
		record = record[:0]
		for _, c := range row {
			if c.isString && formula.Is([]byte(c.text)) {
				c.text = "'" + c.text
			}
			if terminal {
				c.text = SafeLine(c.text)
			}
			record = append(record, c.text)
		}
		if len(record) == 1 && record[0] == "" {
			// Readers would skip an empty line.
			w.Flush()
			buffer.WriteString(`""`)
		}
		_ = w.Write(record) // A Buffer takes all.
	}
	w.Flush()
	return buffer.Bytes()
}
