package jsonl

import (
	"errors"

	"github.com/weirstream/weir/flowengine/column"
)

// MaxParts is how many elements and fields the arrays and structs of one line may have in all.
const MaxParts = 1 << 22

// nest is a table of its own for the parts of an array or a struct, which the scanner fills
// as it passes them. It has a row for each element, or for each object. Its columns are
// converted as the line's are, and then packed.
type nest struct {
	typ        column.Type
	opener     byte
	converters []converter
	// inner has the nest, if any, for each slot of a row.
	inner  []*nest
	cells  []cell
	stride int
	// names and guesses are a struct's. A guess is the key that last stood at that place in an object.
	names   names
	guesses []key
	// spoiled has the first error of each row that has one.
	spoiled map[int32]error
}

func newNest(t column.Type, opts Options) *nest {
	n := &nest{typ: t, opener: '[', spoiled: map[int32]error{}}
	if element, ok := t.Element(); ok {
		n.converters = []converter{newConverter(column.Field{Type: element}, column.NewVector(element), 0, opts)}
		n.inner, n.stride = []*nest{n.converters[0].nest}, 1
		return n
	}
	n.opener, n.stride = '{', discardSlot+1
	var slots []int
	for _, f := range t.Fields() {
		n.converters = append(n.converters, newConverter(f, column.NewVector(f.Type), n.stride, opts))
		slots, n.stride = append(slots, n.stride), n.stride+slotsPerColumn
	}
	n.inner = nestsBySlot(n.converters, n.stride)
	n.names.init(t.Fields(), slots)
	return n
}

func nestsBySlot(converters []converter, stride int) []*nest {
	nests := make([]*nest, stride)
	for _, c := range converters {
		nests[c.slot], nests[c.slot+1] = c.nest, c.nest
	}
	return nests
}

// part scans a value for a slot whose nest may be nil.
func (s *scanner) part(start int, n *nest) (int, cell) {
	if n == nil || s.data[start] != n.opener {
		end, kind := s.value(start)
		return end, cell{int32(start), int32(end), kind}
	}
	var end int
	first := len(n.cells)
	if s.depth++; n.opener == '[' {
		end = s.elements(start, n)
	} else {
		end = s.members(start, n)
	}
	s.depth--
	return end, cell{int32(first), int32(len(n.cells)), gathered}
}

func (s *scanner) elements(i int, n *nest) int {
	data := s.data
	if i = skipSpace(data, i+1); data[i] == ']' {
		return i + 1
	}
	for {
		if s.parts++; s.parts > MaxParts {
			return s.fail(i, fewerParts)
		}
		var element cell
		if i, element = s.part(i, n.inner[0]); i < 0 {
			return failed
		}
		n.cells = append(n.cells, element)
		if i = skipSpace(data, i); data[i] == ']' {
			return i + 1
		} else if data[i] != ',' {
			return s.fail(i, moreElements)
		}
		i = skipSpace(data, i+1)
	}
}

func (s *scanner) members(i int, n *nest) int {
	if s.parts += len(n.converters); s.parts > MaxParts {
		return s.fail(i, fewerParts)
	}
	n.cells = append(n.cells, make([]cell, n.stride)...)
	data, row := s.data, n.cells[len(n.cells)-n.stride:]
	for place := 0; ; place++ {
		var slot int
		if place < len(n.guesses) && n.guesses[place].matches(data, i) {
			slot, i = n.guesses[place].slot, i+n.guesses[place].length
		} else if slot, i = s.member(i, place, n); slot < 0 {
			return i
		}
		// The rows of a malformed line are converted too, so they must have only whole values.
		var value cell
		if i, value = s.part(skipSpace(data, i), n.inner[slot]); i < 0 {
			return failed
		}
		if row[slot] = value; data[i] == '}' {
			return i + 1
		}
	}
}

// member scans from an object's start, or the end of one of its values, to the start of the
// next, and returns that one's slot. If the object has ended or failed, the slot is negative.
func (s *scanner) member(start, place int, n *nest) (slot, end int) {
	data, i := s.data, skipSpace(s.data, start)
	switch {
	case data[i] == '}':
		return -1, i + 1
	case place > 0 && data[i] != ',':
		return -1, s.fail(i, moreMembers)
	}
	if i = skipSpace(data, i+1); place == 0 && data[i] == '}' {
		return -1, i + 1
	} else if end = s.name(i); end < 0 {
		return -1, failed
	}
	s.keyName = s.appendString(s.keyName[:0], i)
	slot = n.names.slotOf(s.keyName)
	if place <= len(n.guesses) && place < maxKeys && end-start <= maxKeyBytes {
		if place == len(n.guesses) {
			n.guesses = append(n.guesses, key{})
		}
		n.guesses[place].become(data[start:end], slot)
	}
	return slot, end
}

// convertParts converts all that the scanner has gathered in a round.
func (n *nest) convertParts(s *scanner) {
	clear(n.spoiled)
	for i := range n.converters {
		c := &n.converters[i]
		c.vector.Reset()
		c.convert(round{s, n.cells, n.stride}, func(row int, err error) {
			if n.spoiled[int32(row)] != nil {
				return
			} else if n.typ.Kind == column.Struct {
				err = column.InField(c.field.Name, err)
			}
			n.spoiled[int32(row)] = err
		})
	}
	if n.cells = n.cells[:0]; cap(n.cells) > keptBytes {
		n.cells = nil
	}
}

// pack adds a gathered value to a vector, unless one of its parts is bad.
func (n *nest) pack(v *column.Vector, value cell) error {
	first, end := value.start/int32(n.stride), value.end/int32(n.stride)
	for row := first; len(n.spoiled) > 0 && row < end; row++ {
		if err := n.spoiled[row]; err != nil && n.typ.Kind == column.Array {
			return column.InElement(int(row-first)+1, err)
		} else if err != nil {
			return err
		}
	}
	packed := v.Bytes
	for row := first; row < end; row++ {
		for i := range n.converters {
			packed = n.converters[i].vector.Pack(packed, int(row))
		}
	}
	v.Bytes = packed
	v.EndText()
	return nil
}

// reasonOf spells an error in a column's value, with the path to the part at fault if it has parts.
func reasonOf(name string, err error) string {
	if e, ok := errors.AsType[*column.PathError](err); ok {
		return "at " + name + e.Path + ": " + e.Cause.Error()
	}
	return err.Error()
}
