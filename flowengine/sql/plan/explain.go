package plan

import (
	"fmt"
	"strings"
)

func shownName(s *step, i int) string {
	if _, ok := s.op.(project); ok && s.names[i] == keyName {
		return computedName(s, i)
	} else if _, ok := s.op.(late); ok {
		return shownName(s.inputs[0], i)
	}
	return s.names[i]
}

// computedName spells a column as the expression that a projection computes it by.
func computedName(s *step, i int) string {
	if op, ok := s.op.(project); ok {
		return op.exprs[i].Format(namer(shownName).of(s.inputs[0]))
	}
	return shownName(s, i)
}

func (s *step) explained() string {
	// An aggregate's argument is named after the whole call, for the sake of errors.
	if _, ok := s.op.(group); ok {
		return s.op.describe(s, computedName)
	}
	return s.op.describe(s, shownName)
}

// Explain returns the physical plan as a tree, with the sink at the top.
func (p *Plan) Explain() string {
	var fields []string
	for _, f := range p.Fields {
		fields = append(fields, f.Name+" "+f.Type.String())
	}
	e := &explainer{Plan: p, shown: map[*step]bool{}}
	e.line(0, "write (%s) %s", strings.Join(fields, ", "), p.destination())
	if p.Flow != nil {
		e.flow(1)
	} else {
		e.step(p.root, 1)
	}
	return e.text.String()
}

func (p *Plan) destination() string {
	if p.Stored == nil {
		return fmt.Sprintf("to %s as %s, appending", p.Place(), p.Format)
	} else if p.key == nil {
		return "to a stored table, appending"
	}
	var key []string
	for _, i := range p.Stored.Key {
		key = append(key, p.Stored.Fields[i].Name)
	}
	text := "to a stored table, keyed by (" + strings.Join(key, ", ") + ")"
	if p.Updating {
		text += ", updating the groups that have changed at each barrier"
	}
	return text
}

type explainer struct {
	*Plan
	text  strings.Builder
	shown map[*step]bool
}

func (e *explainer) line(depth int, format string, args ...any) {
	fmt.Fprintf(&e.text, strings.Repeat("  ", depth)+format+"\n", args...)
}

func (e *explainer) step(s *step, depth int) {
	if e.shown[s] {
		e.line(depth, "%s (shared with the step above)", s.explained())
		return
	}
	e.shown[s] = true
	before := ""
	switch op := s.op.(type) {
	case scan:
		var columns []int
		for i, wanted := range e.wanted[op.table] {
			if wanted {
				columns = append(columns, i)
			}
		}
		text := fmt.Sprintf("%s, decoding [%s]", s.explained(), namer(shownName).list(s, columns))
		if e.timed[op.table] {
			text += fmt.Sprintf(", watermark %s - %s", s.names[op.table.Time], span(op.table.Delay))
		}
		e.line(depth, "%s", text)
	case group:
		state := "open windows"
		if op.Updating {
			state = "all groups, for ever, so it is unbounded"
		}
		e.line(depth, "%s; state: %s", s.explained(), state)
		before = "partial aggregates"
	case join:
		state := "all rows, for ever"
		if op.Windowed {
			state = "open windows"
		} else if op.TTL > 0 {
			state = "recent rows"
		}
		e.line(depth, "%s; state: %s", s.explained(), state)
		before = "rows"
	default:
		e.line(depth, "%s", s.explained())
	}
	if before != "" {
		depth++
	}
	for _, input := range s.inputs {
		if before != "" {
			e.line(depth, "exchange %s by key, over %d partitions", before, e.Partitions)
		}
		e.step(input, depth+1)
	}
}
