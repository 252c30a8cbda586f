// Package dataflow owns the running of a pipeline: its coordinator and workers, their
// threads, the exchanges between them, watermarks, barriers, and committing and restoring
// epochs. What the operators do is package operator's, how SQL becomes a Plan is package
// plan's, and the streams between processes are package node's.
package dataflow

import (
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/state"
)

// Plan is a pipeline that is ready to run once.
type Plan struct {
	Name string
	// Signature describes all that the results depend on. Saved state fits a plan
	// with the same signature, unless its Outline has another sink.
	Signature string
	// Outline says which other plans' state fits too.
	Outline Outline
	// Root has the nodes whose rows go to the sink as its Inputs, and nothing else.
	Root       *Node
	Sink       connector.Sink
	NewEncoder func() format.Encoder
	// NewKeyer is nil unless the sink takes keys.
	NewKeyer func() format.Keyer
	// KeepOrder has rows that cross no exchange reach the sink in the order of their split.
	KeepOrder bool
	// Troubles is where the connectors say what they wait for.
	Troubles connector.Troubles
	// Time is their event time column, or operator.NoTime.
	Time int

	// Closing returns the least watermark that closes every window, given the
	// latest event time read. It is nil if there are no windows.
	Closing func(latest int64) int64
	// Drift is how far in event time a split may run ahead of the slowest.
	Drift int64

	Interval   time.Duration
	Partitions int
	// RejectBad lets the pipeline go on past bad data that has no one source.
	RejectBad bool
}

// Node is a source or an operator. Nodes form a graph, since several may read one.
type Node struct {
	Inputs []*Node
	// Step, unless it is 0, is the id under which Traffic counts the node's rows.
	Step uint64
	// Side is which of a keyed operator's the node's rows are, for Traffic.
	Side int
	// A node has either a Source or an Operator.
	Source   *Source
	Operator func(operator.Env) operator.Operator
	// Keyed is set if the operator has state. Its inputs then give operator.Keyed
	// rows, and reach it by an exchange.
	Keyed *Keyed
}

// Keyed describes an operator's state.
type Keyed struct {
	// ID is the same in every run of the same query, and is never 0.
	ID     uint64
	Name   string
	Shapes []state.Shape
	// Flow says that the operator is an operator.Flow, to which each split's rows come in order.
	Flow bool
}

// Source is a table as one pipeline reads it.
type Source struct {
	Table      string
	Connector  connector.Source
	NewDecoder func() format.Decoder
	RejectBad  bool
	// Mendable says that a person can change a row where it lies.
	Mendable bool
	// Endless says that the splits never end, so that those which are level take turns.
	Endless bool
	// Watch, unless it is 0, is how often the source looks for new splits. It then has a connector.Vacancy.
	Watch time.Duration
	// Inbox says that the rows are a flow's commands. They have no say in the watermark, keep
	// the pipeline from ever finishing, and are read even while the flow is behind.
	Inbox bool

	// Time is the event time column, or operator.NoTime if the pipeline needs none.
	Time int
	// Delay and MaxFuture are in microseconds.
	Delay, MaxFuture int64
	IdleTimeout      time.Duration
	IdleAdvance      bool
}

// graph is a plan's nodes by what feeds what.
type graph struct {
	sources []*Node
	keyed   []*Node
	// flow says that one of keyed is a flow, and inbox that it has an inbox.
	flow, inbox bool
	// forks says that some node has several readers.
	forks   bool
	readers map[*Node][]edge
}

// edge is a node's input.
type edge struct {
	to    *Node
	input int
}

func newGraph(root *Node) graph {
	g := graph{readers: map[*Node][]edge{}}
	g.add(root)
	return g
}

func (g *graph) add(n *Node) {
	for i, input := range n.Inputs {
		if g.readers[input] == nil {
			g.add(input)
		} else {
			g.forks = true
		}
		g.readers[input] = append(g.readers[input], edge{n, i})
	}
	if n.Source != nil {
		g.sources, g.inbox = append(g.sources, n), g.inbox || n.Source.Inbox
	} else if n.Keyed != nil {
		g.keyed, g.flow = append(g.keyed, n), g.flow || n.Keyed.Flow
	}
}
