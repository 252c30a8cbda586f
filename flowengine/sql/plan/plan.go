// Package plan owns the meaning of a query: it resolves names, checks types,
// refuses what a stream cannot do, and turns the rest into a dataflow.Plan.
//
// A query is bound into a tree of steps. Conditions are pushed towards the sources,
// unused columns are pruned, and equal subtrees are merged so that they run once.
package plan

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/flowengine/connector/table"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/update"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
)

// Tables finds the table with a name, or says why there is none. others are the
// further names that the query could have meant.
type Tables func(name syntax.Name, others []string) (*catalog.Table, error)

// Plan is a streaming table whose query has been checked.
type Plan struct {
	*catalog.Streaming
	// Fields are the columns of the result.
	Fields []column.Field
	// Tables are those that the query reads, and a flow's inbox.
	Tables []*catalog.Table
	// Log is the grpc table that the results go to, if they do.
	Log *catalog.Table
	// Functions are the registered ones that the query calls.
	Functions map[string]*extension.Function
	// Stored is the table that keeps the results, if they have no connector. Fields then end with
	// the columns of its key that the query does not select.
	Stored *stored.Table
	// Updating says that a result replaces the last with its key.
	Updating bool

	// key has the Fields that a stored table is keyed by, of which the first visible are selected.
	key     []int
	visible int
	root    *step // nil for a flow with no query
	feed    feed
	keyers  func() format.Keyer
	time    int
	horizon horizon
	drift   int64
	wanted  map[*catalog.Table][]bool
	// widths leaves out the columns that were added after the query was written.
	widths map[*catalog.Table]int
	// timed has the tables whose event time matters.
	timed map[*catalog.Table]bool
}

// minDrift lets splits that are close in event time be read side by side.
const minDrift = column.Minute

// New plans a streaming table.
func New(s *catalog.Streaming, tables Tables) (p *Plan, err error) {
	defer containFault(&err)
	p = &Plan{Streaming: s, Functions: map[string]*extension.Function{}, time: operator.NoTime, drift: minDrift}
	p.wanted, p.timed = map[*catalog.Table][]bool{}, map[*catalog.Table]bool{}
	if s.Query != nil {
		err = p.addQuery(tables)
	}
	if err == nil && s.Flow != nil {
		err = p.addFlow()
	}
	if err != nil {
		return nil, err
	}
	if s.IsStored() && s.Flow == nil {
		p.Stored, err = s.Store(p.Fields, p.visible, p.key, Bind)
	} else if s.Into != nil {
		p.keyers, err = s.Keyers(p.Fields)
	} else if p.Log, err = s.Output(p.Fields); err == nil {
		p.keyers, err = s.Keyers(p.Fields)
	}
	return p, err
}

func (p *Plan) addQuery(tables Tables) error {
	b := &binder{script: p.Script, tables: tables, library: p.Library, functions: p.Functions, ttl: p.TTL.Microseconds(), drift: p.drift}
	p.widths = map[*catalog.Table]int{}
	b.widths, b.kept, b.updates = p.widths, p.IsStored() && p.Flow == nil, p.TakesUpdates()
	r, err := b.query(p.Query, nil)
	if err == nil && p.Into != nil {
		r, err = b.inserted(r, p.Insert, p.Into, p.written())
	}
	if err != nil {
		return err
	}
	p.horizon, p.drift = r.horizon, b.drift
	var outputs []*expr.Expr
	var names []string
	seen := map[string]bool{}
	for i, c := range r.columns {
		if seen[c.name] {
			return b.script.Errorf(c.at, "give each its own name with AS", "the result has two columns named %q", c.name)
		}
		seen[c.name] = true
		p.Fields = append(p.Fields, column.Field{Name: c.name, Type: r.step.types[i]})
		outputs, names = append(outputs, r.step.column(i)), append(names, c.name)
	}
	p.visible = len(outputs)
	outputs, names = p.addKey(r, outputs, names)
	if r.window != nil {
		p.time = len(outputs)
		outputs, names = append(outputs, r.step.column(r.time)), append(names, timeName)
	}
	root := pushDown(newProject(r.step, outputs, names), nil)
	p.root, _ = p.prune(root, all(len(outputs)))
	if !b.kept {
		if err := p.checkUpdates(); err != nil {
			return err
		} else if p.Into != nil {
			p.root = p.withRequired()
		}
		switch {
		case p.Updating && p.Format == catalog.Debezium:
			p.root = p.withChanges(p.root)
		case len(p.Fields) > p.visible:
			p.root = p.root.picked(append(all(p.visible), len(p.Fields)))
		}
		p.Fields, p.key = p.Fields[:p.visible], nil
	}
	p.root = p.root.merged(map[uint64]*step{})
	return nil
}

// Keyed reports whether the query has a keyed operator.
func (p *Plan) Keyed() bool { return p.Flow != nil || !p.root.local }

// Sink returns where the results go.
func (p *Plan) Sink(host catalog.Host) connector.Sink {
	if p.Stored != nil {
		return table.NewSink(host.Rows, p.Stored)
	} else if p.Into != nil && p.Into.Log != nil {
		return grpclog.NewSink(host.Submit(p.Into.Name))
	}
	return p.Streaming.Sink(host, p.Fields)
}

func (p *Plan) newEncoder() format.Encoder {
	switch {
	case p.Stored != nil:
		return table.NewEncoder(p.Stored, p.Updating)
	case p.Format == catalog.Debezium:
		return &update.Debezium{Rows: p.NewEncoder(p.Fields), Columns: len(p.Fields), Updating: p.Updating}
	case p.Updating:
		return &update.Upserts{Rows: p.NewEncoder(p.Fields), Mark: len(p.Fields)}
	default:
		return p.NewEncoder(p.Fields)
	}
}

// Dataflow returns the plan in the form that runs.
func (p *Plan) Dataflow(host catalog.Host) *dataflow.Plan {
	flow := &dataflow.Plan{
		Name: p.Name.Text, Signature: p.Signature(), Outline: p.Outline(),
		NewKeyer: p.keyers, KeepOrder: p.Connector == "kafka",
		NewEncoder: p.newEncoder, Time: p.time,
		Drift: p.drift, Interval: p.Interval, Partitions: p.Partitions, RejectBad: p.RejectBad,
	}
	host.Troubles = &flow.Troubles
	var results []*dataflow.Node
	if p.root != nil {
		results = p.lower(p.root, host, map[*step][]*dataflow.Node{})
	}
	if flow.Root = (&dataflow.Node{Inputs: results}); p.Flow != nil {
		flow.Root.Inputs = []*dataflow.Node{p.lowerFlow(results, host)}
	}
	flow.Sink = p.Sink(host)
	for _, t := range p.Tables {
		flow.RejectBad = flow.RejectBad || t.RejectBad
	}
	if p.horizon != nil {
		flow.Closing = func(latest int64) int64 {
			last, lag := p.horizon(latest)
			return last + 1 + lag
		}
	}
	return flow
}
