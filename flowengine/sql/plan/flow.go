package plan

import (
	"fmt"
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/partition"
)

// flowID is that of every flow's state, whatever feeds it. It is stored.
const flowID = 0x666c6f77

// inboxID is that of the step which reads a flow's commands.
const inboxID = flowID - 1

// feed is the rows that a query gives to a flow.
type feed struct {
	fields []column.Field
	key    int
}

// addFlow puts the flow after the query, if there is one.
func (p *Plan) addFlow() (err error) {
	p.feed.fields, p.Fields, p.time = p.Fields, p.Flow.Fields, operator.NoTime
	if inbox := p.Flow.Inbox; inbox != nil {
		p.Tables, p.wanted[inbox] = append(p.Tables, inbox), slices.Repeat([]bool{true}, len(inbox.Fields))
	}
	if p.root != nil {
		if p.feed.key, err = p.RunKeyIn(p.feed.fields); err == nil {
			err = p.CheckFeed(p.feed.fields, p.feed.key)
		}
	}
	return err
}

// lowerFlow returns the node that gives the flow's results. query is empty if it has none.
func (p *Plan) lowerFlow(query []*dataflow.Node, host catalog.Host) *dataflow.Node {
	name, wanted := catalog.Fold(p.Name.Text), slices.Repeat([]bool{true}, len(p.Fields))
	op := operator.Flow{
		Name: name, Code: host.Set.Flows[name], Scheme: p.Flow.Scheme, Retention: p.RunRetention, Fields: p.feed.fields, Key: p.feed.key,
		NewDecoder: func() format.Decoder { return jsonl.NewDecoder(p.Fields, wanted, jsonl.Options{}) },
		NewEncoder: func() format.Encoder { return jsonl.NewEncoder(p.feed.fields) },
	}
	n := &dataflow.Node{Step: flowID, Operator: op.Final, Keyed: &dataflow.Keyed{ID: flowID, Name: "flow " + name, Shapes: op.Shapes(), Flow: true}}
	if p.Flow.Inbox != nil {
		source := p.source(p.Flow.Inbox, host)
		source.Inbox, source.RejectBad = true, true
		feedTo(n, 0, []*dataflow.Node{{Step: inboxID, Source: source}}, op.PackCommands)
	}
	side := len(n.Inputs)
	for branch := range query {
		feedTo(n, side, query[branch:branch+1], func(env operator.Env) operator.Operator { return op.PackRows(branch, env) })
	}
	return n
}

// flowSignature leaves out the flow's steps and results, which a new binary may add to.
func (p *Plan) flowSignature() string {
	scheme := p.Flow.Scheme
	text := fmt.Sprintf("run the flow %s over %d partitions by %s", catalog.Fold(p.Name.Text), scheme.Len(), scheme.Kind)
	if scheme.Kind != partition.ByHash {
		text += fmt.Sprintf(" %x", scheme.Keys)
	}
	if p.root != nil {
		text += fmt.Sprintf(", fed %q by %q", fieldNames(p.feed.fields), p.feed.fields[p.feed.key].Name)
	}
	return text
}

// flowGraph is lowerFlow for Graph.
func (p *Plan) flowGraph(query *Step) *Step {
	flow := &Step{
		ID: flowID, Role: Keyed, Text: "run the flow " + catalog.Fold(p.Name.Text),
		Remark: fmt.Sprintf("; state: open runs, and ended ones for %s, bounded by how many are left open", span(p.RunRetention.Microseconds())),
	}
	if inbox := p.Flow.Inbox; inbox != nil {
		p.exchange(&Step{ID: inboxID, Role: Source, Text: newScan(inbox).explained()}, flow, "commands by key")
	}
	if query != nil {
		p.exchange(query, flow, "rows by "+p.feed.fields[p.feed.key].Name)
	}
	return flow
}
