package flowengine

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/gojson"
)

// asTyped refuses a field that the type lacks, which in an offer or a decision is a misspelling.
var asTyped = json.JoinOptions(gojson.Lenient, json.RejectUnknownMembers(true))

func (p *port[T]) decode(c runs.Command) (offer func(*session) error, err error) {
	var records []T
	if c.Action == runs.Feed {
		records = make([]T, 1)
		err = decodeRow(c.Payload, &records[0])
	} else {
		records, err = decodeAll[T](c.Payload)
	}
	return func(s *session) error { return p.offer(context.Background(), s, records, offering{origin: c.Origin}) }, err
}

func decodeAll[T any](payload string) (records []T, _ error) {
	for d := jsontext.NewDecoder(strings.NewReader(payload)); ; {
		var record T
		if kind := reflect.TypeFor[T]().Kind(); d.PeekKind() == 'n' && kind != reflect.Pointer && kind != reflect.Slice && kind != reflect.Map {
			return nil, fmt.Errorf("record %d is null, and not a %v", len(records)+1, reflect.TypeFor[T]())
		} else if err := json.UnmarshalDecode(d, &record, asTyped); errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, fmt.Errorf("record %d is not a %v: %w", len(records)+1, reflect.TypeFor[T](), explainJSON(err))
		}
		records = append(records, record)
	}
}

// decodeRow reads a query's row, of whose columns the type takes those that it has fields for.
func decodeRow[T any](row string, record *T) (err error) {
	if gojson.IsRow(gojson.Pointee(reflect.TypeFor[T]())) || reflect.TypeFor[T]().Kind() == reflect.Map {
		err = json.Unmarshal([]byte(row), record, gojson.Lenient)
	} else {
		var cell gojson.Cell[*T]
		if err = json.Unmarshal([]byte(row), &cell, gojson.Lenient); cell.Value != nil {
			*record = *cell.Value
		} else if err == nil {
			err = errors.New("its column named value is missing or NULL")
		}
	}
	if err != nil {
		return fmt.Errorf("the row is not a %v: %w", reflect.TypeFor[T](), explainJSON(err))
	}
	return nil
}

func (x *blocker[T, V]) decode(text, key string) (resume func(*session) int, err error) {
	var value V
	if strings.TrimSpace(text) == "" && reflect.TypeFor[V]().Size() > 0 {
		return nil, fmt.Errorf("the resume has no value, and block %q takes a %v", x.Name, reflect.TypeFor[V]())
	} else if strings.TrimSpace(text) != "" {
		if err := json.Unmarshal([]byte(text), &value, asTyped); err != nil {
			return nil, fmt.Errorf("the value for block %q is not a %v: %w", x.Name, reflect.TypeFor[V](), explainJSON(err))
		}
	}
	var keys []string
	if key != "" {
		if keys = []string{key}; x.Key == nil {
			return nil, errKeyless(x.step)
		}
	}
	return func(s *session) int { return x.resume(s, value, keys) }, nil
}

// explainJSON says which field is at fault in words that stay the same, as the library's do not.
func explainJSON(err error) error {
	e, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	field := "it"
	if e.JSONPointer != "" {
		field = fmt.Sprintf("the field %q", e.JSONPointer.LastToken())
	}
	switch {
	case errors.Is(e.Err, json.ErrUnknownName):
		return fmt.Errorf("%s is not in the Go type", field)
	case e.Err != nil:
		return fmt.Errorf("%s cannot be a %v: %w", field, e.GoType, e.Err)
	case e.JSONPointer == "":
		return fmt.Errorf("it is a JSON %s", jsonKinds[e.JSONKind])
	default:
		return fmt.Errorf("%s is a JSON %s, and must be a %v", field, jsonKinds[e.JSONKind], e.GoType)
	}
}

var jsonKinds = map[jsontext.Kind]string{'{': "object", '[': "array", '"': "string", '0': "number", 't': "boolean", 'f': "boolean", 'n': "null"}
