package controller_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// Each of two splits gets a row at every rowPace. Every row has a bit of its own in its
// group's sum, so that a lost one cannot hide a doubled one.
const (
	partitions  = 6
	rowsInSplit = 8
	rowPace     = time.Second
	script      = `CREATE TABLE t (k INT, bit BIGINT, ts TIMESTAMP, WATERMARK FOR ts) WITH ('connector' = 'file', 'path' = 't');
		SELECT minute(TUMBLE(INTERVAL '1' MINUTE).start) AS m, k, SUM(bit) AS bits FROM t GROUP BY k`
)

func row(split byte, i int) (key, bit, second int) {
	return (i + 3*int(split)) % 5, 1 << (2*i + int(split)), 20 * i
}

// model returns the rows that the pipeline must publish.
func model() (rows []string) {
	sums := map[[2]int]int{}
	for i := range 2 * rowsInSplit {
		key, bit, second := row(byte(i%2), i/2)
		sums[[2]int{second / 60, key}] += bit
	}
	for group, sum := range sums {
		rows = append(rows, fmt.Sprintf(`{"m":%d,"k":%d,"bits":%d}`, group[0], group[1], sum))
	}
	slices.Sort(rows)
	return rows
}

func planQuery(t *testing.T) *plan.Plan {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	s, err := syntax.NewScript("test", []byte(script))
	must(err)
	statements, err := syntax.Parse(s)
	must(err)
	table, err := catalog.NewTable(s, statements[0].(*syntax.CreateTable), nil)
	must(err)
	planned, err := plan.New(catalog.Printed(s, "test", statements[1].(*syntax.Query)),
		func(syntax.Name, []string) (*catalog.Table, error) { return table, nil })
	must(err)
	return planned
}

func (p *process) flow() *dataflow.Plan {
	flow := p.query.Dataflow(catalog.Host{Stdout: sink{p}})
	n := flow.Root
	for n.Source == nil {
		n = n.Inputs[0]
	}
	// An idle split would make the late rows depend on the history.
	flow.Partitions, n.Source.Connector, n.Source.IdleTimeout = partitions, source{p.world}, time.Hour
	return flow
}

type source struct{ *world }

func (s source) Open(saved map[string][]byte) ([]connector.Split, error) {
	return []connector.Split{s.split("0", saved["0"]), s.split("1", saved["1"])}, nil
}

func (s source) Resume(name string, position []byte) (connector.Split, error) {
	return s.split(name, position), nil
}

func (s source) split(name string, position []byte) *split {
	return &split{world: s.world, name: name, at: max(len(position)-1, 0)}
}

type split struct {
	*world
	name string
	at   int
}

func (s *split) Read(buf []byte, _ int, wake func()) (c connector.Chunk, _ error) {
	if s.at < min(rowsInSplit, int(time.Since(s.began)/rowPace)) {
		key, bit, second := row(s.name[0]-'0', s.at)
		c.Data = fmt.Appendf(buf[:0], `{"k":%d,"bit":%d,"ts":%d}`+"\n", key, bit, 915148800+second)
		s.at++
	} else if s.locked(func() { c.End = s.ending && s.at == rowsInSplit }); !c.End {
		time.AfterFunc(rowPace, wake)
	}
	return c, nil
}

func (s *split) Name() string     { return s.name }
func (s *split) Position() []byte { return make([]byte, 1+s.at) } // An empty one would say that it is gone.
func (*split) Remaining() int64   { return 0 }
func (*split) Close() error       { return nil }

// sink shows a receipt's rows only once, like a real one. It fences nobody.
type sink struct{ process *process }

func (sink) Check(connector.Run) error                 { return nil }
func (sink) Begin(connector.Run, [][]byte) error       { return nil }
func (sink) Join(context.Context, connector.Run) error { return nil }
func (sink) Close() error                              { return nil }
func (s sink) NewWriter() connector.Writer             { return &writer{world: s.process.world} }

func (s sink) Publish(_ context.Context, receipts [][]byte) error {
	p := s.process
	_, err := call(p.ctx, p, func() (any, error) {
		for _, receipt := range receipts {
			p.locked(func() { p.published[string(receipt)] = true })
		}
		return nil, nil
	})
	return err
}

type writer struct {
	*world
	lines []byte
}

func (w *writer) Write(rows connector.Rows) (full bool, _ error) {
	lines := rows.Lines
	w.lines = append(w.lines, lines...)
	return false, nil
}

func (w *writer) Stage() (connector.Staged, error) {
	if len(w.lines) == 0 {
		return nil, nil
	}
	var receipt []byte
	w.locked(func() {
		w.staged++
		receipt, w.lines = fmt.Appendf(nil, "%d\n%s", w.staged, w.lines), nil
	})
	return func() ([]byte, error) { return receipt, nil }, nil
}

func (w *world) rows() (rows []string) {
	for receipt := range w.published {
		rows = append(rows, strings.Fields(receipt)[1:]...)
	}
	slices.Sort(rows)
	return rows
}

// share is a partition in one attempt.
type share struct {
	attempt   uint64
	partition partition.ID
}

// hire has all that a worker told its coordinator.
type hire struct {
	node    string
	attempt uint64
	notices *wire
}

// sendersOf returns the nodes that sent changes to each share, committed or not.
func sendersOf(hires []hire) map[share][]string {
	senders := map[share][]string{}
	for _, h := range hires {
		for decoder := gob.NewDecoder(bytes.NewReader(h.notices.sent)); ; {
			var notice struct {
				Report struct{ Sections []checkpoint.Section }
			}
			if decoder.Decode(&notice) != nil {
				break
			}
			for _, section := range notice.Report.Sections {
				if s := (share{h.attempt, section.Partition}); section.Operator != 0 && !slices.Contains(senders[s], h.node) {
					senders[s] = append(senders[s], h.node)
				}
			}
		}
	}
	return senders
}

// changedBy returns the partitions for which a commit has changes that are later than an epoch.
func (w *world) changedBy(c checkpoint.Commit, after uint64) (ids []partition.ID) {
	snapshot, err := checkpoint.OpenSnapshot(&w.store, slices.DeleteFunc(slices.Clone(c.Manifest), func(o checkpoint.Object) bool { return o.Last <= after }))
	for id := partition.ID(0); err == nil && id < partitions; id++ {
		err = snapshot.Replay(checkpoint.Address{Operator: w.operator, Partition: id}, func(checkpoint.Record) error {
			ids = append(ids, id)
			return nil
		})
	}
	if err != nil {
		w.fail(fmt.Errorf("a commit cannot be read: %w", err))
	}
	return slices.Compact(ids)
}

// operatorOf returns the id of a query's one keyed operator.
func operatorOf(query *plan.Plan) uint64 {
	n := query.Dataflow(catalog.Host{Stdout: sink{}}).Root
	for n.Keyed == nil {
		n = n.Inputs[0]
	}
	return n.Keyed.ID
}
