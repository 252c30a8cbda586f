package flowengine

import (
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
)

// scalarType moves the values of a Go type out of columns and into them.
type scalarType[T any] struct {
	kind     column.Kind
	nullable bool
	// read may allocate for a column, but not for a row. A function may keep what it is given.
	read  func(*column.Vector) func(row int) T
	write func(*column.Vector, T) error
}

var (
	textScalar = scalarType[string]{
		kind: column.Text,
		read: func(v *column.Vector) func(int) string {
			all := string(v.Bytes)
			return func(row int) string { return all[v.Offsets[row]:v.Offsets[row+1]] }
		},
		write: func(v *column.Vector, text string) error {
			if !utf8.ValidString(text) {
				return errors.New("the result is not valid UTF-8")
			}
			v.Bytes = append(v.Bytes, text...)
			v.EndText()
			return nil
		},
	}
	integerScalar = scalarType[int64]{
		kind:  column.Int64,
		read:  func(v *column.Vector) func(int) int64 { return func(row int) int64 { return v.Ints[row] } },
		write: func(v *column.Vector, n int64) error { v.Ints = append(v.Ints, n); return nil },
	}
	floatScalar = scalarType[float64]{
		kind:  column.Float64,
		read:  func(v *column.Vector) func(int) float64 { return func(row int) float64 { return v.Floats[row] } },
		write: func(v *column.Vector, x float64) error { v.Floats = append(v.Floats, x); return nil },
	}
	boolScalar = scalarType[bool]{
		kind: column.Bool,
		read: func(v *column.Vector) func(int) bool { return func(row int) bool { return v.Ints[row] != 0 } },
		write: func(v *column.Vector, b bool) error {
			if v.Ints = append(v.Ints, 0); b {
				v.Ints[len(v.Ints)-1] = 1
			}
			return nil
		},
	}
	timeScalar = scalarType[time.Time]{
		kind: column.Timestamp,
		read: func(v *column.Vector) func(int) time.Time {
			return func(row int) time.Time { return time.UnixMicro(v.Ints[row]).UTC() }
		},
		write: func(v *column.Vector, t time.Time) error {
			if year := t.UTC().Year(); year < 1 || year > 9999 {
				return fmt.Errorf("the result is in the year %d, and a TIMESTAMP has only 1 to 9999", year)
			}
			v.Ints = append(v.Ints, t.UnixMicro())
			return nil
		},
	}
)

func scalarOf[T Scalar]() scalarType[T] {
	for _, candidate := range []any{
		textScalar, integerScalar, floatScalar, boolScalar, timeScalar,
		orNull(textScalar), orNull(integerScalar), orNull(floatScalar), orNull(boolScalar), orNull(timeScalar),
	} {
		if s, ok := candidate.(scalarType[T]); ok {
			return s
		}
	}
	panic("flowengine: a Scalar has no scalarType")
}

func orNull[T Scalar](s scalarType[T]) scalarType[*T] {
	return scalarType[*T]{
		kind: s.kind, nullable: true,
		read: func(v *column.Vector) func(int) *T {
			at, values := s.read(v), make([]T, v.Len())
			return func(row int) *T {
				if v.Nulls.Has(row) {
					return nil
				}
				values[row] = at(row)
				return &values[row]
			}
		},
		write: func(v *column.Vector, value *T) error {
			if value == nil {
				return appendNull(v)
			}
			return s.write(v, *value)
		},
	}
}

func appendNull(v *column.Vector) error {
	v.AppendNull()
	return nil
}

func (s scalarType[T]) give(out *column.Vector, result T, err error) error {
	if err != nil {
		return err
	}
	return s.write(out, result)
}

// scalarColumn is an argument's values in one batch.
type scalarColumn[T any] struct {
	value func(row int) T
	// missing has the NULLs that T cannot hold.
	missing column.Bitmap
	// mask is 0 if one row stands for all, and else all ones.
	mask int
}

func (s scalarType[T]) over(v *column.Vector) scalarColumn[T] {
	c := scalarColumn[T]{value: s.read(v)}
	if !s.nullable {
		c.missing = v.Nulls
	}
	if v.Len() > 1 {
		c.mask = -1
	}
	return c
}

func (c scalarColumn[T]) lacks(row int) bool { return c.missing.Has(row & c.mask) }
func (c scalarColumn[T]) at(row int) T       { return c.value(row & c.mask) }
