package statement

import (
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/operator"
)

// Answer is the rows that a SHOW gives.
type Answer struct {
	Fields []column.Field
	// Lines has them as JSON.
	Lines []byte
}

// cell is a column of an answer about Ts.
type cell[T any] struct {
	name string
	kind column.Kind
	add  func(*column.Vector, T)
}

// text is NULL where it is empty.
func text[T any](name string, of func(T) string) cell[T] {
	return cell[T]{name, column.Text, func(v *column.Vector, row T) {
		if value := of(row); value == "" {
			v.AppendNull()
		} else {
			v.AppendText([]byte(strings.ToValidUTF8(value, "\ufffd")))
		}
	}}
}

func number[T any](name string, of func(T) int64) cell[T] {
	return cell[T]{name, column.Int64, func(v *column.Vector, row T) { v.Ints = append(v.Ints, of(row)) }}
}

func fraction[T any](name string, of func(T) float64) cell[T] {
	return cell[T]{name, column.Float64, func(v *column.Vector, row T) { v.Floats = append(v.Floats, of(row)) }}
}

func flag[T any](name string, of func(T) bool) cell[T] {
	return cell[T]{name, column.Bool, func(v *column.Vector, row T) {
		if v.Ints = append(v.Ints, 0); of(row) {
			v.Ints[len(v.Ints)-1] = 1
		}
	}}
}

// watermark is NULL until there is one.
func watermark[T any](name string, of func(T) int64) cell[T] {
	return cell[T]{name, column.Timestamp, func(v *column.Vector, row T) {
		if value := of(row); value == operator.NoWatermark {
			v.AppendNull()
		} else {
			v.Ints = append(v.Ints, value)
		}
	}}
}

func tabulate[T any](rows []T, cells ...cell[T]) Answer {
	var a Answer
	batch := column.Batch{Len: len(rows)}
	for _, c := range cells {
		v := column.NewVector(column.Of(c.kind))
		for _, row := range rows {
			c.add(v, row)
		}
		a.Fields, batch.Cols = append(a.Fields, column.Field{Name: c.name, Type: v.Type}), append(batch.Cols, v)
	}
	a.Lines = jsonl.NewEncoder(a.Fields).Encode(nil, &batch)
	return a
}
