package expr

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
)

// partTypes returns the type of an array's elements, or those of a struct's fields.
func partTypes(t column.Type) (types []column.Type) {
	if element, ok := t.Element(); ok {
		return []column.Type{element}
	}
	for _, f := range t.Fields() {
		types = append(types, f.Type)
	}
	return types
}

// pairParts says which part of one array or struct goes to each part of another, or -1 if none
// does. Fields pair by name or, if no name is shared, by position. It is nil if they do not pair.
func pairParts(from, to column.Type) (sources []int) {
	for _, f := range to.Fields() {
		sources = append(sources, from.FieldIndex(f.Name))
	}
	switch {
	case to.Kind == column.Array:
		return []int{0}
	case slices.Max(sources) >= 0:
		return sources
	case len(sources) != len(from.Fields()):
		return nil
	}
	for i := range sources {
		sources[i] = i
	}
	return sources
}

// pairedWhole returns the types of the parts of from in the order of to's, or nil if either has one to spare.
func pairedWhole(from, to column.Type) (paired []column.Type) {
	sources, types := pairParts(from, to), partTypes(from)
	if len(sources) != len(types) || slices.Contains(sources, -1) {
		return nil
	}
	for _, source := range sources {
		paired = append(paired, types[source])
	}
	return paired
}

func assignableParts(from, to column.Type) bool {
	return slices.EqualFunc(pairedWhole(from, to), partTypes(to), assignable)
}

// commonNested is commonType for two arrays or two structs. The fields are named as in a.
func commonNested(a, b column.Type) (column.Type, bool) {
	types, others := partTypes(a), pairedWhole(b, a)
	for i := range others {
		var ok bool
		if types[i], ok = commonType(types[i], others[i]); !ok {
			return a, false
		}
	}
	if a.Kind == column.Array {
		return column.ArrayOf(types[0]), true
	}
	fields := slices.Clone(a.Fields())
	for i := range fields {
		fields[i].Type = types[i]
	}
	return column.StructOf(fields), others != nil
}

// nestedCast converts arrays or structs by unpacking their parts into columns, and casting those.
type nestedCast struct {
	from, to column.Type
	// casts has one for each part of to.
	casts []*Expr
}

type nestedCastMemory struct {
	parts    column.Batch
	programs []*Program
	results  []*column.Vector
	// owners has the row that each row of parts came from.
	owners []int32
}

// castNested returns the zero kernel if the parts do not convert. A lenient one makes NULL of each part that fails.
func castNested(from, to column.Type, lenient bool) kernel {
	c, sources, types := nestedCast{from: from, to: to}, pairParts(from, to), partTypes(from)
	if sources == nil {
		return kernel{}
	}
	for i, t := range partTypes(to) {
		part := Null()
		if sources[i] >= 0 {
			part = Column(sources[i], types[sources[i]])
		}
		cast, err := Cast(part, t, lenient)
		if err != nil {
			return kernel{}
		}
		c.casts = append(c.casts, cast)
	}
	return kernel{run: c.run, traits: traitsOf(c.casts) & canFail}
}

func (c nestedCast) run(n *node) {
	m := memory[nestedCastMemory](n)
	if m.programs == nil {
		m.parts, m.results = column.NewBatch(partTypes(c.from)...), make([]*column.Vector, len(c.casts))
		for _, cast := range c.casts {
			m.programs = append(m.programs, Compile(cast))
		}
	}
	m.unpack(n)
	for i, program := range m.programs {
		var faults []Fault
		m.results[i], faults = program.Eval(&m.parts)
		for _, fault := range faults {
			n.fail(int(m.owners[fault.Row]), fault.cause)
		}
	}
	part := 0
	for row := range int32(n.rows) {
		for ; part < len(m.owners) && m.owners[part] == row; part++ {
			for _, result := range m.results {
				n.out.Bytes = result.Pack(n.out.Bytes, part)
			}
		}
		n.out.EndText()
	}
}

// unpack makes a row of parts of each element of the arrays, or of each struct.
func (m *nestedCastMemory) unpack(n *node) {
	m.parts.Reset()
	m.owners = m.owners[:0]
	for row := range n.rows {
		for packed := n.args[0].text(row); len(packed) > 0 && !n.isNull(row); m.owners = append(m.owners, int32(row)) {
			for _, col := range m.parts.Cols {
				packed = col.Unpack(packed)
			}
		}
	}
	m.parts.Len = len(m.owners)
}
