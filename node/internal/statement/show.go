package statement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Dropped is the phase of a streaming table that its script went on to drop.
const Dropped dataflow.Phase = "dropped"

// Running is what answers need to know of the pipelines that run.
type Running struct {
	Status   func(name string) (_ dataflow.Status, found bool)
	Rejected func(name string) ([]operator.Rejection, error)
	// Only a cluster has these.
	Partitions func(name string) ([]Partition, error)
	Nodes      func() []*weirv1.Node
	HotKeys    func(log *catalog.Table) ([]HotKey, error)
	// These take the name of a stored table or of an index.
	StoredPartitions func(name string) ([]StoredPartition, error)
	StoredHotKeys    func(name string) ([]HotKey, error)
	IndexState       func(name string) (IndexState, error)
}

// Partition is one of a pipeline's or of a grpc table's.
type Partition struct {
	ID        int
	Node      string
	Followers []string
	// Incoming is the node that it is moving to.
	Incoming string
	Bytes    int64
	// First and Next are the offsets of a grpc table's oldest row and of the next to come.
	First, Next uint64
}

func (a *application) live(answer func(Running) (Answer, error)) {
	a.Steps = append(a.Steps, Step{Answer: answer, Live: true})
}

func (a *application) answer(answer Answer) {
	a.Steps = append(a.Steps, Step{Answer: func(Running) (Answer, error) { return answer, nil }})
}

func (a *application) ask(statement syntax.Statement) error {
	switch s := statement.(type) {
	case *syntax.Explain:
		planned, err := a.plan(s.Of)
		if err != nil {
			return err
		}
		a.Steps = append(a.Steps, Step{Text: planned.Explain()})
	case *syntax.ShowCreate:
		return a.showCreate(s)
	case *syntax.ShowViews:
		return a.showViews(s)
	case *syntax.ShowTables:
		if s.Streaming {
			pipelines := slices.Clone(a.Pipelines)
			a.live(func(r Running) (Answer, error) { return showPipelines(pipelines, r), nil })
		} else {
			a.answer(showTables(a.Tables()))
		}
	case *syntax.ShowRejected:
		_, err := a.pipeline(s.Name)
		a.live(func(r Running) (Answer, error) {
			rejected, err := r.Rejected(s.Name.Text)
			return showRejected(rejected), err
		})
		return err
	case *syntax.ShowNodes:
		a.live(func(r Running) (Answer, error) { return showNodes(r.Nodes()), nil })
		return a.needCluster(s)
	case *syntax.ShowPartitions:
		return a.showPartitions(s)
	case *syntax.ShowHotKeys:
		return a.showHotKeys(s)
	case *syntax.ShowIndexes:
		return a.showIndexes(s)
	case *syntax.Describe:
		return a.describe(s)
	default:
		return a.refuse(s)
	}
	return nil
}

func (a *application) needCluster(s syntax.Statement) error {
	if a.rules.Cluster {
		return nil
	}
	return a.script.Errorf(s, "ask one with weir sql", "this is a question for a cluster, and weir run has none")
}

func (a *application) showCreate(s *syntax.ShowCreate) error {
	if s.Streaming {
		p, err := a.pipelineOrFlow(s.Name, s.Flow)
		if err == nil {
			a.Steps = append(a.Steps, Step{Text: p.SQL(catalog.WithoutSecrets) + "\n" + a.indexesSQL(p.Name.Text) + "\n" + p.Explain()})
		}
		return err
	}
	t, err := a.plainTable(s.Name)
	if err == nil {
		a.Steps = append(a.Steps, Step{Text: t.SQL(catalog.WithoutSecrets) + "\n" + a.indexesSQL(t.Name)})
	}
	return err
}

func (a *application) indexesSQL(table string) string {
	var lines strings.Builder
	for _, index := range a.IndexesOf(table) {
		lines.WriteString(catalog.IndexSQL(index) + "\n")
	}
	return lines.String()
}

func showTables(tables []*catalog.Table) Answer {
	type row = *catalog.Table
	return tabulate(tables,
		text("name", func(t row) string { return t.Name }),
		text("connector", func(t row) string { return cmp.Or(t.Connector, "stored") }),
		text("path", func(t row) string { return t.Path }),
		text("format", func(t row) string {
			if t.IsStored() {
				return ""
			}
			return t.Format
		}),
		number("columns", func(t row) int64 { return int64(len(t.Fields)) }),
		text("event_time", func(t row) string {
			if t.Time == operator.NoTime {
				return ""
			}
			return t.Fields[t.Time].Name
		}),
		text("topic", func(t row) string { return t.Kafka.Topic }),
	)
}

func showPipelines(pipelines []*plan.Plan, r Running) Answer {
	type row struct {
		name string
		dataflow.Status
	}
	rows := make([]row, len(pipelines))
	for i, p := range pipelines {
		status, found := r.Status(p.Name.Text)
		if !found {
			status = dataflow.Status{Phase: Dropped, Watermark: operator.NoWatermark}
		}
		rows[i] = row{p.Name.Text, status}
	}
	return tabulate(rows,
		text("name", func(p row) string { return p.name }),
		text("status", func(p row) string { return string(p.Phase) }),
		number("restarts", func(p row) int64 { return int64(p.Restarts) }),
		number("rows_in", func(p row) int64 { return p.In }),
		number("rows_out", func(p row) int64 { return p.Out }),
		number("late_rows", func(p row) int64 { return p.Late }),
		number("bad_rows", func(p row) int64 { return p.Bad }),
		watermark("watermark", func(p row) int64 { return p.Watermark }),
		number("future_rows", func(p row) int64 { return p.Future }),
		number("skipped_rows", func(p row) int64 { return p.Skipped }),
		flag("idle", func(p row) bool { return p.Idle }),
		number("lag_rows", func(p row) int64 { return p.LagRows }),
		number("lag_bytes", func(p row) int64 { return p.LagBytes }),
		number("state_bytes", func(p row) int64 { return p.StateBytes }),
		number("partitions", func(p row) int64 { return int64(p.Partitions) }),
		text("error", func(p row) string { return strings.ReplaceAll(p.Reason, "\n  ", "; ") }),
	)
}

func showRejected(rejected []operator.Rejection) Answer {
	type row = operator.Rejection
	return tabulate(rejected,
		text("kind", func(r row) string { return map[bool]string{false: "bad", true: "late"}[r.Late] }),
		text("place", func(r row) string { return r.Place }),
		text("column", func(r row) string { return r.Column }),
		text("reason", func(r row) string { return r.Reason }),
		text("row", func(r row) string { return r.Row }),
	)
}

func showNodes(nodes []*weirv1.Node) Answer {
	type row = *weirv1.Node
	return tabulate(nodes,
		text("node", row.GetName),
		text("status", row.GetStatus),
		number("partitions", func(n row) int64 { return int64(n.Partitions) }),
		flag("leader", row.GetLeader),
		text("address", row.GetAddress),
		number("state_bytes", func(n row) int64 { return int64(n.StateBytes) }),
		number("state_budget", func(n row) int64 { return int64(n.StateBudget) }),
		text("zone", row.GetZone),
		fraction("weight", row.GetWeight),
	)
}

// showPartitions lists a pipeline's state, or the rows of a stored or grpc table.
func (a *application) showPartitions(s *syntax.ShowPartitions) error {
	if err := a.needCluster(s); err != nil {
		return err
	}
	if keys, err := a.keyspace(s.Name); err != nil {
		return err
	} else if keys != nil {
		a.showStoredPartitions(s.Name.Text, keys)
		return nil
	}
	cells := []cell[Partition]{
		number("partition", func(p Partition) int64 { return int64(p.ID) }),
		text("node", func(p Partition) string { return p.Node }),
		text("followers", func(p Partition) string { return strings.Join(p.Followers, ",") }),
		number("bytes", func(p Partition) int64 { return p.Bytes }),
	}
	if a.Pipeline(s.Name.Text) != nil {
		cells = append(cells, text("moving_to", func(p Partition) string { return p.Incoming }))
	} else {
		t, err := a.readable(s.Name, nil)
		if err != nil {
			return err
		} else if t.Log == nil {
			return a.script.Errorf(s.Name, "name a stored table, a grpc table or a streaming table", "the %s table %s has no partitions", t.Connector, t.Name)
		}
		cells = append(cells,
			text("name", func(p Partition) string {
				if p.ID >= len(t.Log.Names) {
					return ""
				}
				return t.Log.Names[p.ID]
			}),
			number("first_offset", func(p Partition) int64 { return int64(p.First) }),
			number("next_offset", func(p Partition) int64 { return int64(p.Next) }))
	}
	a.live(func(r Running) (Answer, error) {
		partitions, err := r.Partitions(s.Name.Text)
		return tabulate(partitions, cells...), err
	})
	return nil
}
