package dataflow_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stream is a split to which a test adds rows while it is being read.
type stream struct {
	name  string
	mu    sync.Mutex
	data  []byte
	at    int
	ended bool
	// unsure says that it cannot vouch for its silence.
	unsure bool
	wake   func()
}

func (s *stream) change(do func()) {
	s.mu.Lock()
	do()
	wake := s.wake
	s.wake = nil
	s.mu.Unlock()
	if wake != nil {
		wake()
	}
}

// send adds a row for each key, at that many seconds into 1999.
func (s *stream) send(second int, keys ...int) {
	s.change(func() {
		for _, key := range keys {
			s.data = fmt.Appendf(s.data, `{"k":%d,"ts":%d}`+"\n", key, 915148800+second)
		}
	})
}

func (s *stream) end() { s.change(func() { s.ended = true }) }

func (s *stream) Read(buf []byte, limit int, wake func()) (connector.Chunk, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rest := s.data[s.at:]
	if len(rest) == 0 {
		s.wake = wake
	} else if limit < len(rest) {
		rest = rest[:limit+bytes.IndexByte(rest[limit:], '\n')+1]
	}
	s.at += len(rest)
	return connector.Chunk{Data: append(buf[:0], rest...), End: s.ended && s.at == len(s.data), Unsure: s.unsure}, nil
}

func (s *stream) Remaining() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(len(s.data) - s.at)
}

func (s *stream) Name() string     { return s.name }
func (s *stream) Position() []byte { return strconv.AppendInt(nil, int64(s.at), 10) }
func (s *stream) Close() error     { return nil }

type streams []*stream

func (all streams) Open(saved map[string][]byte) (splits []connector.Split, _ error) {
	for _, s := range all {
		s.at, _ = strconv.Atoi(string(saved[s.name]))
		splits = append(splits, s)
	}
	return splits, nil
}

func (all streams) Resume(name string, position []byte) (connector.Split, error) {
	s := all[slices.IndexFunc(all, func(s *stream) bool { return s.name == name })]
	s.at, _ = strconv.Atoi(string(position))
	return s, nil
}

// sink keeps published rows. Like a real one, it shows a receipt's rows only once.
type sink struct {
	// write and publish, if set, run first, and may wait or fail.
	write, publish func() error

	mu        sync.Mutex
	staged    int
	published map[string]bool
}

func (*sink) Check(connector.Run) error                 { return nil }
func (*sink) Begin(connector.Run, [][]byte) error       { return nil }
func (*sink) Join(context.Context, connector.Run) error { return nil }
func (*sink) Close() error                              { return nil }
func (s *sink) NewWriter() connector.Writer             { return &writer{sink: s} }

func (s *sink) Publish(_ context.Context, receipts [][]byte) error {
	if s.publish != nil {
		if err := s.publish(); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, receipt := range receipts {
		s.published[string(receipt)] = true
	}
	return nil
}

func (s *sink) rows() (rows []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for receipt := range maps.Keys(s.published) {
		rows = append(rows, strings.Fields(receipt)[1:]...)
	}
	slices.Sort(rows)
	return rows
}

type writer struct {
	sink  *sink
	lines []byte
}

func (w *writer) Write(rows connector.Rows) (full bool, err error) {
	if w.sink.write != nil {
		err = w.sink.write()
	}
	w.lines = append(w.lines, rows.Lines...)
	return false, err
}

func (w *writer) Stage() (connector.Staged, error) {
	if len(w.lines) == 0 {
		return nil, nil
	}
	w.sink.mu.Lock()
	defer w.sink.mu.Unlock()
	w.sink.staged++
	receipt := fmt.Appendf(nil, "%d\n%s", w.sink.staged, w.lines)
	w.lines = nil
	return func() ([]byte, error) { return receipt, nil }, nil
}

// rig runs a query over the table t (k, ts), whose splits are a and b.
type rig struct {
	t      testing.TB
	plan   *plan.Plan
	a, b   *stream
	sink   *sink
	config dataflow.Config
	// adjust, if set, changes each plan.
	adjust func(*dataflow.Plan, *dataflow.Source)

	*dataflow.Pipeline
	interrupt context.CancelFunc
	wait      func() error
}

// perMinute counts all rows by the minute.
const perMinute = `SELECT minute(TUMBLE(INTERVAL '1' MINUTE).start) AS m, COUNT(*) AS n FROM t`

func newRig(t testing.TB, query string, tableOptions ...string) *rig {
	t.Helper()
	options := strings.Join(append(tableOptions, "'connector' = 'file', 'path' = 't'"), ", ")
	script, err := syntax.NewScript("test", []byte("CREATE TABLE t (k INT, ts TIMESTAMP, WATERMARK FOR ts) WITH ("+options+");"+query))
	must(t, err)
	statements, err := syntax.Parse(script)
	must(t, err)
	table, err := catalog.NewTable(script, statements[0].(*syntax.CreateTable), nil)
	must(t, err)
	planned, err := plan.New(catalog.Printed(script, "test", statements[1].(*syntax.Query)),
		func(syntax.Name, []string) (*catalog.Table, error) { return table, nil })
	must(t, err)

	dir := t.TempDir()
	return &rig{
		t: t, plan: planned, a: &stream{name: "a"}, b: &stream{name: "b"}, sink: &sink{published: map[string]bool{}},
		config: dataflow.Config{
			Store: store.Dir(filepath.Join(dir, "objects")), Committer: checkpoint.CommitFile(filepath.Join(dir, "commit")),
			Budget: dataflow.NewBudget(1 << 40), Threads: 3,
		},
	}
}

func (r *rig) flow() *dataflow.Plan {
	flow := r.plan.Dataflow(catalog.Host{Stdout: r.sink})
	source := flow.Root
	for source.Source == nil {
		source = source.Inputs[0]
	}
	source.Source.Connector = streams{r.a, r.b}
	if r.adjust != nil {
		r.adjust(flow, source.Source)
	}
	return flow
}

// start runs the pipeline from its last commit, until the test ends at the latest.
func (r *rig) start() {
	r.t.Helper()
	pipeline, err := dataflow.Open(r.flow(), r.config)
	must(r.t, err)

	ctx, interrupt := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- pipeline.Run(ctx) }()
	wait := sync.OnceValue(func() error { return <-done })
	r.Pipeline, r.interrupt, r.wait = pipeline, interrupt, wait
	r.t.Cleanup(func() { interrupt(); _ = wait() })
}

// finish ends the input, and waits for the pipeline.
func (r *rig) finish() {
	r.t.Helper()
	r.a.end()
	r.b.end()
	must(r.t, r.wait())
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	if got := r.sink.rows(); !slices.Equal(got, want) {
		r.t.Fatalf("the sink has %v, want %v", got, want)
	}
}

func keys(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}
