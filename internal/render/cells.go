package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// cell is a value as it is shown. NULL is the zero cell.
type cell struct {
	text     string
	isString bool
}

func texts(values []string) []cell {
	row := make([]cell, len(values))
	for i, value := range values {
		row[i] = cell{value, true}
	}
	return row
}

func textRow(text string) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]string{"text": text}) // Any string can be encoded.
	return line.Bytes()
}

func parse(columns []string, lines []byte) (rows [][]cell, _ error) {
	for decoder := json.NewDecoder(bytes.NewReader(lines)); decoder.More(); {
		row, err := parseRow(columns, decoder)
		if err != nil {
			return nil, fmt.Errorf("a row of the answer is not a JSON object: %w", err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// parseRow reads an object's members in turn, since two columns may have one name.
func parseRow(columns []string, decoder *json.Decoder) ([]cell, error) {
	if opener, err := decoder.Token(); err != nil {
		return nil, err
	} else if opener != json.Delim('{') {
		return nil, errors.New("it does not begin with {")
	}
	row, filled := make([]cell, len(columns)), make([]bool, len(columns))
	var value json.RawMessage
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		for i, name := range columns {
			if !filled[i] && key == name {
				row[i], filled[i] = parseCell(value), true
				break
			}
		}
	}
	_, err := decoder.Token()
	return row, err
}

// parseCell keeps a number's own digits, which a float would round.
func parseCell(value json.RawMessage) (c cell) {
	if c.isString = value[0] == '"'; c.isString {
		_ = json.Unmarshal(value, &c.text) // The decoder has checked it.
	} else if string(value) != "null" {
		c.text = string(value)
	}
	return c
}
