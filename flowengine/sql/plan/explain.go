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
	var text strings.Builder
	shown := map[*Step]bool{}
	var write func(s *Step, depth int)
	write = func(s *Step, depth int) {
		if shown[s] {
			fmt.Fprintf(&text, "%*s%s (shared with the step above)\n", 2*depth, "", s.Text)
			return
		}
		shown[s] = true
		fmt.Fprintf(&text, "%*s%s%s\n", 2*depth, "", s.Text, s.Remark)
		for _, input := range s.Inputs {
			write(input, depth+1)
		}
	}
	write(p.Graph(), 0)
	return text.String()
}

func (p *Plan) destination() string {
	switch {
	case p.Stored == nil && p.Updating:
		return fmt.Sprintf("to %s as %s, updating the results that have changed at each barrier", p.Place(), p.Format)
	case p.Stored == nil:
		return fmt.Sprintf("to %s as %s, appending", p.Place(), p.Format)
	case p.key == nil:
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
