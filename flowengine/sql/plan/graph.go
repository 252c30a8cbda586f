package plan

import (
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/dataflow"
)

// Role is what kind of thing a Step is.
type Role string

// The roles.
const (
	Source   Role = "source"
	Local    Role = "local"
	Exchange Role = "exchange"
	Keyed    Role = "keyed"
	Sink     Role = "sink"
)

// Step is a line of EXPLAIN. Steps form a graph, since several may read one.
type Step struct {
	// ID finds it in dataflow.Traffic. The sink has none.
	ID   uint64
	Role Role
	// Text says what it does, and Remark, which begins with its punctuation, what it reads or keeps.
	Text, Remark string
	Inputs       []*Step
}

// Graph returns the step that writes the results.
func (p *Plan) Graph() *Step {
	var fields []string
	for _, f := range p.Fields {
		fields = append(fields, f.Name+" "+f.Type.String())
	}
	sink := &Step{Role: Sink, Text: fmt.Sprintf("write (%s) %s", strings.Join(fields, ", "), p.destination())}
	var last *Step
	if p.root != nil {
		last = p.graphOf(p.root, map[*step]*Step{})
	}
	if p.Flow != nil {
		last = p.flowGraph(last)
	}
	sink.Inputs = []*Step{last}
	return sink
}

// graphOf returns a step as it is shown. done has those of the steps so far.
func (p *Plan) graphOf(s *step, done map[*step]*Step) *Step {
	if done[s] != nil {
		return done[s]
	}
	shown := &Step{ID: s.id, Role: Local, Text: s.explained()}
	done[s] = shown
	crossing := "rows"
	switch op := s.op.(type) {
	case scan:
		shown.Role, shown.Remark = Source, p.decoding(s, op)
	case lookup:
		shown.Remark = "; state: none"
	case keyedOp:
		shown.Role, shown.Remark = Keyed, "; state: "+op.state()
		if _, ok := op.(group); ok {
			crossing = "partial aggregates"
		}
	}
	for _, input := range s.inputs {
		if from := p.graphOf(input, done); shown.Role == Keyed {
			p.exchange(from, shown, crossing+" by key")
		} else {
			shown.Inputs = append(shown.Inputs, from)
		}
	}
	return shown
}

// exchange gives a keyed step its next input.
func (p *Plan) exchange(from, to *Step, what string) {
	to.Inputs = append(to.Inputs, &Step{
		ID: dataflow.ExchangeStep(to.ID, len(to.Inputs)), Role: Exchange, Inputs: []*Step{from},
		Text: fmt.Sprintf("exchange %s, over %d partitions", what, p.Partitions),
	})
}

func (p *Plan) decoding(s *step, op scan) string {
	var columns []int
	for i, wanted := range p.wanted[op.table] {
		if wanted {
			columns = append(columns, i)
		}
	}
	text := fmt.Sprintf(", decoding [%s]", namer(shownName).list(s, columns))
	if p.timed[op.table] {
		text += fmt.Sprintf(", watermark %s - %s", s.names[op.table.Time], span(op.table.Delay))
	}
	return text
}
