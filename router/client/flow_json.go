package client

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"reflect"

	"github.com/weirstream/weir/internal/gojson"
)

func encodePayload[T any](values []T) (string, error) {
	lines := make([][]byte, len(values))
	for i := range values {
		var err error
		if lines[i], err = json.Marshal(&values[i], gojson.Exact); err != nil {
			return "", fmt.Errorf("cannot send a %s as JSON: %w", reflect.TypeFor[T](), err)
		}
	}
	return string(bytes.Join(lines, []byte("\n"))), nil
}

func decodeResults[T any](lines []byte) (results []T, _ error) {
	bare := gojson.IsRow(reflect.TypeFor[T]())
	for line := range bytes.Lines(lines) {
		var result T
		var err error
		value := line
		if !bare {
			value, err = unwrap(line)
		}
		if err == nil {
			err = json.Unmarshal(value, &result, gojson.Exact)
		}
		if err != nil {
			return results, fmt.Errorf("the result %.200s is not a %s: give client.Flow the type that the flow ends with: %w", bytes.TrimSpace(line), reflect.TypeFor[T](), err)
		}
		results = append(results, result)
	}
	return results, nil
}

func unwrap(line []byte) (jsontext.Value, error) {
	var row gojson.Cell[jsontext.Value]
	err := json.Unmarshal(line, &row, json.RejectUnknownMembers(true))
	return row.Value, err
}
