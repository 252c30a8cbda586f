package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
)

// stableName spells a column so that aliases, letter case and a table's other
// columns make no difference. Signatures are stored: a change to what they say of
// the same query needs a migration.
func stableName(s *step, i int) string {
	switch op := s.op.(type) {
	case scan:
		return stableColumn(op.table, i)
	case filter, late:
		return stableName(s.inputs[0], i)
	case lookup:
		if width := len(s.inputs[0].types); i >= width {
			return fmt.Sprintf("found(%d)", i-width)
		}
		return stableName(s.inputs[0], i)
	default:
		return numbered(i)
	}
}

func stableColumn(t *catalog.Table, i int) string {
	f := t.Fields[i]
	if e := t.Generated(i); e != nil {
		return fmt.Sprintf("generated(%s)::%s", e.Format(func(i int) string { return stableColumn(t.Input(), i) }), f.Type)
	} else if part := t.Metadata(i); part != "" {
		return fmt.Sprintf("metadata(%q)::%s", part, f.Type)
	}
	return fmt.Sprintf("%q::%s", catalog.Fold(f.Name), f.Type)
}

// merged returns the graph in which equal steps are one, and gives them their ids.
func (s *step) merged(seen map[uint64]*step) *step {
	text := []byte(s.op.describe(s, stableName))
	inputs := make([]*step, len(s.inputs))
	for i, input := range s.inputs {
		inputs[i] = input.merged(seen)
		text = fmt.Appendf(text, "\n%x", inputs[i].id)
	}
	id := max(xxhash.Sum64(text), 1)
	if seen[id] == nil {
		seen[id] = s.over(inputs...)
		seen[id].id = id
	}
	return seen[id]
}

// Signature describes all that the results depend on. It has a line for each step, inputs first,
// and then for each registered function, any flow, and the sink.
func (p *Plan) Signature() string {
	var lines []string
	var order []*step
	var add func(s *step) int
	add = func(s *step) int {
		if i := slices.Index(order, s); i >= 0 {
			return i + 1
		}
		var inputs []int
		for _, input := range s.inputs {
			inputs = append(inputs, add(input))
		}
		line := s.op.describe(s, stableName)
		if inputs != nil {
			line += fmt.Sprintf(" of steps %v", inputs)
		}
		order, lines = append(order, s), append(lines, line)
		return len(order)
	}
	if p.root != nil {
		add(p.root)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Functions)) {
		lines = append(lines, "call "+name+p.Functions[name].String())
	}
	written := fmt.Sprintf("%q", fieldNames(p.Fields))
	if p.Flow != nil {
		lines, written = append(lines, p.flowSignature()), "its results"
	}
	place := p.sinkPlace()
	if p.Stored != nil {
		place = fmt.Sprintf("a stored table, keyed by %v", p.Stored.Key)
	}
	return strings.Join(append(lines, "write "+written+" to "+place), "\n")
}

func fieldNames(fields []column.Field) (names []string) {
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}
