package plan

import (
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
)

type build = func(operator.Env) operator.Operator

func after(input *dataflow.Node, op build) *dataflow.Node {
	return &dataflow.Node{Inputs: []*dataflow.Node{input}, Operator: op}
}

// lower returns the node that gives a step's rows. done has those of the steps so far.
func (p *Plan) lower(s *step, host catalog.Host, done map[*step]*dataflow.Node) *dataflow.Node {
	if done[s] != nil {
		return done[s]
	}
	var inputs []*dataflow.Node
	for _, input := range s.inputs {
		inputs = append(inputs, p.lower(input, host, done))
	}
	n := &dataflow.Node{Inputs: inputs, Step: s.id}
	switch op := s.op.(type) {
	case scan:
		n.Source = p.source(op.table, host)
	case filter:
		n.Operator = func(env operator.Env) operator.Operator { return operator.NewFilter(op.Condition, env) }
	case project:
		n.Operator = func(env operator.Env) operator.Operator { return operator.NewProject(op.exprs, s.names, env) }
	case late:
		n.Operator = func(env operator.Env) operator.Operator { return operator.NewLate(op.Lateness, env) }
	case group:
		inputs[0] = after(inputs[0], op.Partial)
		n.Operator, n.Keyed = op.Final, &dataflow.Keyed{ID: s.id, Name: s.explained(), Shapes: op.Shapes()}
		if op.Updating {
			n.Operator = func(env operator.Env) operator.Operator { return op.Updates(op.having, env) }
		}
	case join:
		for side := range inputs {
			inputs[side] = after(inputs[side], func(env operator.Env) operator.Operator { return op.Pack(side, env) })
		}
		n.Operator, n.Keyed = op.Final, &dataflow.Keyed{ID: s.id, Name: s.explained(), Shapes: op.Shapes()}
	}
	done[s] = n
	return n
}

func (p *Plan) source(t *catalog.Table, host catalog.Host) *dataflow.Source {
	source := &dataflow.Source{
		Table: t.Name, Connector: t.Source(host, p.wanted[t]), RejectBad: t.RejectBad || p.RejectBad, Mendable: t.Path != "", Endless: t.Path == "",
		NewDecoder: func() format.Decoder { return t.NewDecoder(p.wanted[t]) },
		Time:       operator.NoTime, Delay: t.Delay, MaxFuture: t.MaxFuture.Microseconds(),
		IdleTimeout: t.IdleTimeout, IdleAdvance: t.IdleAdvance,
	}
	if p.timed[t] {
		source.Time = t.Time
	}
	return source
}
