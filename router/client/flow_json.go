package client

import (
	"bytes"
	"encoding"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"slices"
)

// Sorted maps keep a repeated resume equal to the first.
var jsonOptions = json.JoinOptions(jsonv1.FormatDurationAsNano(true), json.Deterministic(true))

func encodePayload[T any](values []T) (string, error) {
	lines := make([][]byte, len(values))
	for i := range values {
		var err error
		if lines[i], err = json.Marshal(&values[i], jsonOptions); err != nil {
			return "", fmt.Errorf("cannot send a %s as JSON: %w", reflect.TypeFor[T](), err)
		}
	}
	return string(bytes.Join(lines, []byte("\n"))), nil
}

func decodeResults[T any](lines []byte) (results []T, _ error) {
	bare := isRow(reflect.TypeFor[T]())
	for line := range bytes.Lines(lines) {
		var result T
		var err error
		value := line
		if !bare {
			value, err = unwrap(line)
		}
		if err == nil {
			err = json.Unmarshal(value, &result, jsonOptions)
		}
		if err != nil {
			return results, fmt.Errorf("the result %.200s is not a %s: give client.Flow the type that the flow ends with: %w", bytes.TrimSpace(line), reflect.TypeFor[T](), err)
		}
		results = append(results, result)
	}
	return results, nil
}

func unwrap(line []byte) (jsontext.Value, error) {
	var row struct {
		Value jsontext.Value `json:"value"`
	}
	err := json.Unmarshal(line, &row, json.RejectUnknownMembers(true))
	return row.Value, err
}

var marshalers = []reflect.Type{reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.MarshalerTo](), reflect.TypeFor[encoding.TextMarshaler]()}

// isRow reports whether a type's fields are a result's columns. Those of a time.Time are not.
func isRow(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !slices.ContainsFunc(marshalers, reflect.PointerTo(t).Implements)
}
