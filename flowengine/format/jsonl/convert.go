package jsonl

import (
	"errors"
	"math"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/rawjson"
)

// round is some rows that have been scanned and not yet converted.
type round struct {
	*scanner
	cells  []cell
	stride int
}

// cell returns a column's value, given the index of the first of its slots.
func (r *round) cell(i int) cell {
	if r.cells[i].kind == missing {
		i++
	}
	return r.cells[i]
}

// converter turns one column's cells into its values.
type converter struct {
	field column.Field
	// vector is nil if the column is only checked for NULLs.
	vector *column.Vector
	slot   int
	// run is a loop that converts the column's commonest spellings, from cell i
	// on, and returns the first cell that it leaves to convertOne.
	run   func(c *converter, r round, i int) int
	times column.TimeReader
	text  []byte
	nest  *nest
}

func newConverter(field column.Field, vector *column.Vector, slot int, opts Options) converter {
	c := converter{field: field, vector: vector, slot: slot}
	switch t := field.Type; {
	case vector == nil:
		c.run = (*converter).runPresent
	case t.IsNested():
		c.run, c.nest = (*converter).runNone, newNest(t, opts)
	case t.Kind == column.Text:
		c.run = (*converter).runTexts
	case t.Kind == column.Timestamp:
		c.run, c.times = (*converter).runTimestamps, column.TimeReader{Type: t, Unit: opts.TimestampUnit}
	case t.Kind == column.Bool:
		c.run = (*converter).runBooleans
	case t.Kind == column.Decimal, t.Kind == column.Uint64:
		c.run = (*converter).runWides
	case t.IsInteger():
		c.run = (*converter).runIntegers
	case t.IsFloat():
		c.run = (*converter).runFloats
	default:
		c.run = (*converter).runNone
	}
	return c
}

// convert adds a value for each row of a round. A bad one is reported, and a NULL stands in for it.
func (c *converter) convert(r round, report func(row int, err error)) {
	if c.nest != nil {
		c.nest.convertParts(r.scanner)
	}
	for i := c.run(c, r, c.slot); i < len(r.cells); i = c.run(c, r, i+r.stride) {
		var err error
		if value := r.cell(i); value.kind == gathered {
			err = c.nest.pack(c.vector, value)
		} else if err = c.convertOne(r.scanner, value); err != nil {
			err = errors.New(explainValue(r.data[value.start:value.end], c.field.Type, err))
		}
		if err == nil {
			continue
		}
		if c.vector != nil {
			c.vector.AppendNull()
		}
		report(i/r.stride, err)
	}
}

var (
	errMissing = errors.New("the key is missing, but the column is NOT NULL")
	errNull    = errors.New("the value is null, but the column is NOT NULL")
)

// convertOne converts any value that was not gathered.
func (c *converter) convertOne(s *scanner, value cell) error {
	text := s.data[value.start:value.end]
	to := c.field.Type.Kind
	switch {
	case value.kind <= null:
		return c.convertNull(value)
	case to == column.JSON:
		c.vector.Bytes = rawjson.AppendCompact(c.vector.Bytes, text)
		c.vector.EndText()
		return nil
	case to == column.Array:
		return column.ErrNotJSONArray
	case to == column.Struct:
		return column.ErrNotJSONObject
	case value.kind == plainString:
		text = text[1 : len(text)-1]
	case value.kind == escapedString:
		c.text = s.appendString(c.text[:0], int(value.start))
		text = c.text
	}
	if to == column.Bytes {
		return c.vector.AppendJSONBytes(text)
	} else if to != column.Timestamp {
		return c.vector.AppendParsed(text)
	}
	micros, err := c.times.Read(text)
	if err == nil {
		c.vector.Ints = append(c.vector.Ints, micros)
	}
	return err
}

func (c *converter) convertNull(value cell) error {
	switch {
	case !c.field.NotNull:
		c.vector.AppendNull()
		return nil
	case value.kind == missing:
		return errMissing
	default:
		return errNull
	}
}

func (*converter) runNone(_ round, i int) int { return i }

func (c *converter) runPresent(r round, i int) int {
	for i < len(r.cells) && r.cell(i).kind > null {
		i += r.stride
	}
	return i
}

func (c *converter) runTexts(r round, i int) int {
	bytes, offsets := c.vector.Bytes, c.vector.Offsets
	for ; i < len(r.cells); i += r.stride {
		value := r.cell(i)
		if value.kind != plainString && value.kind != escapedString {
			break
		}
		if value.kind == plainString {
			bytes = column.AppendShort(bytes, r.data[value.start+1:], int(value.end-value.start-2))
		} else {
			bytes = r.appendString(bytes, int(value.start))
		}
		offsets = append(offsets, len(bytes))
	}
	c.vector.Bytes, c.vector.Offsets = bytes, offsets
	return i
}

func (c *converter) runTimestamps(r round, i int) int {
	ints := c.vector.Ints
	for ; i < len(r.cells); i += r.stride {
		var micros int64
		var ok bool
		if value := r.cell(i); value.kind == plainString {
			var err error
			micros, err = c.times.Read(r.data[value.start+1 : value.end-1])
			ok = err == nil
		} else if n, plain := readPlain(r.data, value); plain && !n.negative && n.scale == 0 {
			micros, ok = c.times.ReadCount(n.digits)
		}
		if !ok {
			break
		}
		ints = append(ints, micros)
	}
	c.vector.Ints = ints
	return i
}

func (c *converter) runBooleans(r round, i int) int {
	for ; i < len(r.cells) && r.cell(i).kind == boolean; i += r.stride {
		value := r.cell(i)
		// "false" is one byte longer than "true".
		c.vector.Ints = append(c.vector.Ints, int64(len("false"))-int64(value.end-value.start))
	}
	return i
}

func (c *converter) runIntegers(r round, i int) int {
	least, greatest := c.field.Type.IntegerRange()
	ints := slices.Grow(c.vector.Ints, (len(r.cells)-i)/r.stride+1)
	for short := greatest.Lo >= 1e8; i < len(r.cells); i += r.stride {
		if short && r.cells[i].isShortNatural() {
			if ints, i = appendShortNaturals(ints, r.data, r.cells, i, r.stride); i >= len(r.cells) {
				break
			}
		}
		n, ok := readPlain(r.data, r.cell(i))
		if !ok || n.scale != 0 || n.digits > greatest.Lo || n.negative && least.Hi == 0 {
			break
		}
		ints = append(ints, n.signed())
	}
	c.vector.Ints = ints
	return i
}

func (c *converter) runWides(r round, i int) int {
	t := c.field.Type
	for ; i < len(r.cells); i += r.stride {
		n, ok := readPlain(r.data, r.cell(i))
		shift := int(t.Scale) - n.scale
		if !ok || shift < 0 || shift > maxPlainDigits {
			break
		}
		value := column.Int128{Lo: n.digits}.MulAdd(column.Pow10(shift).Lo, 0)
		if t.Kind == column.Uint64 && n.negative || t.Kind == column.Decimal && value.Compare(column.Pow10(int(t.Precision))) >= 0 {
			break
		}
		if n.negative {
			value = value.Neg()
		}
		c.vector.Wides = append(c.vector.Wides, value)
	}
	return i
}

// runFloats divides the digits by a power of ten where both are exact, so that
// the quotient is rounded once.
func (c *converter) runFloats(r round, i int) int {
	single := c.field.Type.Kind == column.Float32
	for ; i < len(r.cells); i += r.stride {
		n, ok := readPlain(r.data, r.cell(i))
		if !ok || n.digits > 1<<53 || single && (n.digits > 1<<24 || n.scale > 10) {
			break
		}
		value := float64(int64(n.digits)) / math.Pow10(n.scale)
		if single {
			value = float64(float32(value))
		}
		if n.negative {
			value = -value
		}
		c.vector.Floats = append(c.vector.Floats, value)
	}
	return i
}
