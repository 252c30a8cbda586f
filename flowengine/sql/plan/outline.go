package plan

import (
	"fmt"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/catalog"
)

// Outline says what another query must have in common with this one to go on from its checkpoint.
func (p *Plan) Outline() dataflow.Outline {
	o := dataflow.Outline{Tables: map[string]string{}, Steps: map[uint64]string{}, Fixed: map[string]string{"the sink": p.sinkOutline()}}
	for t := range p.wanted {
		o.Tables[catalog.Fold(t.Name)] = tablePlace(t)
	}
	for name, f := range p.Functions {
		o.Fixed["the function "+name] = f.String()
	}
	if p.Flow != nil {
		o.Fixed["the sink"] = p.Signature() // Its runs depend on all that has fed them.
	}
	seen := map[*step]bool{nil: true}
	var add func(*step)
	add = func(s *step) {
		if seen[s] {
			return
		}
		seen[s] = true
		if op, keyed := s.op.(keyedOp); keyed {
			o.Steps[s.id] = s.explained() + "; state: " + op.state()
		}
		for _, input := range s.inputs {
			add(input)
		}
	}
	add(p.root)
	// A key that gets no further row keeps the result that it has, so that is state too.
	if p.Updating && o.Steps[p.root.id] == "" {
		o.Steps[p.root.id] = p.root.explained() + "; state: the results in the sink, each until its key changes"
	}
	return o
}

// sinkOutline spells what makes new results belong with those that have been written.
func (p *Plan) sinkOutline() string {
	text := p.sinkPlace()
	if p.Stored != nil {
		text = "a stored table"
	}
	if !p.Updating {
		return text
	}
	if text += ", updated"; p.Connector == "kafka" {
		// The order and names of a key's columns are in its bytes, which must match for a message to replace the last.
		key, _, _ := p.MessageKey(p.Fields) // It has been checked.
		for _, i := range key {
			text += fmt.Sprintf(" by %q %s", p.Fields[i].Name, p.Fields[i].Type)
		}
	}
	return text
}

func (p *Plan) sinkPlace() string {
	if p.Into != nil && p.Into.Log != nil {
		return tablePlace(p.Into)
	}
	return fmt.Sprintf("%s as %s", p.Place(), p.Format)
}

func tablePlace(t *catalog.Table) string {
	if t.Log != nil {
		return "the log of " + catalog.Fold(t.Name)
	}
	return fmt.Sprintf("%s as %s", t.Place(), t.Format)
}
