package plan

import (
	"cmp"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/state"
)

type build = func(operator.Env) operator.Operator

// feedTo gives a keyed node the rows of some others as one of its sides, each through a pack.
func feedTo(keyed *dataflow.Node, side int, inputs []*dataflow.Node, pack build) {
	for _, input := range inputs {
		keyed.Inputs = append(keyed.Inputs, &dataflow.Node{Inputs: []*dataflow.Node{input}, Operator: pack, Side: side})
	}
}

// lower returns the nodes that together give a step's rows. done has those of the steps so far.
// A union is no place where rows meet: each of its inputs gets its own copy of the steps after it,
// as far as the next exchange.
func (p *Plan) lower(s *step, host catalog.Host, done map[*step][]*dataflow.Node) []*dataflow.Node {
	if done[s] != nil {
		return done[s]
	}
	if op, ok := s.op.(scan); ok {
		done[s] = []*dataflow.Node{{Step: s.id, Source: p.source(op.table, host)}}
	} else if op, ok := s.op.(keyedOp); ok {
		n := &dataflow.Node{Step: s.id, Operator: op.Final, Keyed: &dataflow.Keyed{ID: s.id, Name: s.explained(), Shapes: op.Shapes()}}
		for side, input := range s.inputs {
			feedTo(n, side, p.lower(input, host, done), func(env operator.Env) operator.Operator { return op.pack(side, env) })
		}
		done[s] = []*dataflow.Node{n}
	} else {
		for _, input := range s.inputs {
			for _, from := range p.lower(input, host, done) {
				done[s] = append(done[s], &dataflow.Node{Step: s.id, Inputs: []*dataflow.Node{from}, Operator: s.builder(host)})
			}
		}
	}
	return done[s]
}

// keyedOp is an op that has state, and an exchange before it.
type keyedOp interface {
	pack(side int, env operator.Env) operator.Operator
	Final(operator.Env) operator.Operator
	Shapes() []state.Shape
	// state says what it keeps, and what bounds that.
	state() string
}

func (op group) pack(_ int, env operator.Env) operator.Operator   { return op.Partial(env) }
func (op join) pack(side int, env operator.Env) operator.Operator { return op.Pack(side, env) }
func (op rank) pack(_ int, env operator.Env) operator.Operator    { return op.Pack(env) }
func (op changes) pack(_ int, env operator.Env) operator.Operator { return op.Pack(env) }

func (op group) Final(env operator.Env) operator.Operator {
	if op.Updating {
		return op.Updates(op.having, env)
	}
	return op.Grouping.Final(env)
}

// builder returns that of a step which needs no exchange.
func (s *step) builder(host catalog.Host) build {
	return func(env operator.Env) operator.Operator {
		switch op := s.op.(type) {
		case filter:
			return operator.NewFilter(op.Condition, env)
		case project:
			return operator.NewProject(op.exprs, s.names, env)
		case late:
			return operator.NewLate(op.Lateness, env)
		case required:
			return operator.NewRequired(op.Required, s.names, env)
		case unnest:
			return operator.NewUnnest(op.Unnest, s.types[len(op.Columns)], env)
		case lookup:
			return operator.NewLookup(op.Lookup, host.NewFind(op.table.Stored), env)
		default:
			return env.Next
		}
	}
}

func (p *Plan) source(t *catalog.Table, host catalog.Host) *dataflow.Source {
	source := &dataflow.Source{
		Table: t.Name, RejectBad: t.RejectBad || p.RejectBad, Mendable: t.Path != "", Endless: t.Path == "",
		Time: operator.NoTime, Delay: t.Delay, MaxFuture: t.MaxFuture.Microseconds(),
		IdleTimeout: t.IdleTimeout, IdleAdvance: t.IdleAdvance, Watch: t.Watch,
	}
	source.Connector, source.NewDecoder = t.Read(host, p.wanted[t][:cmp.Or(p.widths[t], len(t.Fields))])
	if p.timed[t] {
		source.Time = t.Time
	}
	return source
}
