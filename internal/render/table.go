package render

import (
	"bytes"

	"github.com/mattn/go-runewidth"
)

const (
	gutter = 2
	// maxWidth keeps one long value from padding all the other rows. It is shown whole.
	maxWidth = 120
)

// Align returns rows of cells, the header among them, lined up as the Table format does.
func Align(rows [][]string) string {
	cells := make([][]cell, len(rows))
	for i, row := range rows {
		cells[i] = texts(row)
	}
	return string(appendTable(nil, cells, widen(nil, cells)))
}

// widen makes room for rows. Columns never narrow, so a long answer soon stops shifting.
func widen(widths []int, rows [][]cell) []int {
	for _, row := range rows {
		for i, c := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(runewidth.StringWidth(SafeLine(c.text)), maxWidth))
		}
	}
	return widths
}

func appendTable(out []byte, rows [][]cell, widths []int) []byte {
	for _, row := range rows {
		padding := 0
		for i, c := range row {
			text := SafeLine(c.text)
			if text != "" {
				out, padding = append(append(out, bytes.Repeat([]byte(" "), padding)...), text...), 0
			}
			padding += max(widths[i]-runewidth.StringWidth(text), 0) + gutter
		}
		out = append(out, '\n')
	}
	return out
}
