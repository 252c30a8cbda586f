package dashboard

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"
)

// cellBytes is the most of a value that is shown.
const cellBytes = 4 << 10

// rows is the latest of an answer's.
type rows struct {
	// Count is of all, with those that are left out.
	Count int `json:"count,omitzero"`
	// Cells are text, or nil for NULL. A browser would round a number to 53 bits.
	Cells [][]*string `json:"rows,omitempty"`
}

// add takes in JSON lines, and keeps only some of the latest.
func (r *rows) add(text string, keep int) error {
	lines := slices.Collect(strings.Lines(text))
	r.Count += len(lines)
	for _, line := range lines[max(len(lines)-keep, 0):] {
		cells, err := cellsOf(line)
		if err != nil {
			return fmt.Errorf("cannot read a row of the answer: %w", err)
		}
		r.Cells = append(r.Cells, cells)
	}
	r.Cells = r.Cells[max(len(r.Cells)-keep, 0):]
	return nil
}

// cellsOf returns an object's values in order, since two columns may have one name.
func cellsOf(line string) (cells []*string, _ error) {
	decoder := jsontext.NewDecoder(strings.NewReader(line), anyBytes, jsontext.AllowDuplicateNames(true))
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	for decoder.PeekKind() != '}' {
		if err := decoder.SkipValue(); err != nil {
			return nil, err
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		cells = append(cells, cellOf(value))
	}
	return cells, nil
}

func cellOf(value jsontext.Value) *string {
	switch value.Kind() {
	case 'n':
		return nil
	case '"':
		value, _ = jsontext.AppendUnquote(nil, value) // It fails only for what is not UTF-8, which it replaces.
	}
	if len(value) > cellBytes {
		return new(strings.ToValidUTF8(string(value[:cellBytes]), "") + "…")
	}
	return new(string(value))
}
