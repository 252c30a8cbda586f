//go:build unix

package kafka_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

const interrupted = 130

// options are those of a WITH.
type options map[string]string

func (o options) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(o)) {
		pairs = append(pairs, fmt.Sprintf("'%s' = '%s'", name, o[name]))
	}
	return "(" + strings.Join(pairs, ", ") + ")"
}

// job is one pipeline from the topic in to the topic out, whose parts a test may change between runs.
// At first it copies the ids of a table named events.
type job struct {
	*broker.Client
	t      *testing.T
	broker *broker.Broker

	name, in, out         string
	table, columns, query string
	source, sink          options
	// dir has the script and the data directory of weir run, and env is added to its environment.
	dir string
	env []string
}

const sinkPartitions = 3

// newJob makes the test parallel, and returns a job on the shared broker whose source has that many partitions.
func newJob(t *testing.T, partitions int, settings ...string) *job {
	t.Helper()
	t.Parallel()
	return newJobOn(t, broker.Shared(t), partitions, settings...)
}

func newJobOn(t *testing.T, b *broker.Broker, partitions int, settings ...string) *job {
	t.Helper()
	c := b.Connect(t)
	j := &job{
		Client: c, t: t, broker: b, dir: t.TempDir(),
		name: strings.ReplaceAll(broker.Unique("job"), "-", "_"), in: c.NewTopic(partitions, settings...), out: c.NewTopic(sinkPartitions),
		table: "events", columns: "id BIGINT", query: "SELECT id FROM events",
	}
	j.source = options{"connector": "kafka", "bootstrap.servers": b.Address, "topic": j.in}
	j.sink = options{"connector": "kafka", "bootstrap.servers": b.Address, "topic": j.out, "checkpoint.interval": "100 ms"}
	return j
}

// countByMinute has the job count events in windows, and gives its source an idle timeout.
func (j *job) countByMinute(idle time.Duration) *job {
	j.columns = "id BIGINT, at TIMESTAMP, WATERMARK FOR at"
	j.query = "SELECT TUMBLE(INTERVAL '1' MINUTE).start AS minute, COUNT(*) AS n FROM events GROUP BY minute"
	j.source["idle_timeout"] = fmt.Sprint(idle.Milliseconds(), " ms")
	return j
}

// gate puts a new one between the broker and a source or sink.
func (j *job) gate(side options) *broker.Gate {
	gate := j.broker.NewGate(j.t)
	side["bootstrap.servers"] = gate.Address
	return gate
}

func (j *job) sql() string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH %s;\nCREATE STREAMING TABLE %s WITH %s AS %s;\n", j.table, j.columns, j.source, j.name, j.sink, j.query)
}

// run starts weir run on the job's data directory.
func (j *job) run(flags ...string) *weir.Process {
	j.t.Helper()
	return runScript(j.t, j.dir, j.sql(), j.env, flags...)
}

func runScript(t *testing.T, dir, script string, env []string, flags ...string) *weir.Process {
	t.Helper()
	cluster.Must(t, os.WriteFile(filepath.Join(dir, "job.sql"), []byte(script), 0o666))
	p := weir.Command(t, dir, append([]string{"run", "--data-dir", "state", "job.sql"}, flags...)...).With(env...)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("weir run said:\n%s", &p.Stderr)
		}
	})
	return p.Start()
}

// interrupt is Ctrl-C, after which the process must have said each part of a message.
func interrupt(t *testing.T, p *weir.Process, message ...string) {
	t.Helper()
	p.Signal(os.Interrupt).WantExit(interrupted, message...)
}

// finish interrupts a run once the sink has enough rows, and checks that it is left with just those.
func (j *job) finish(p *weir.Process, want []string, message ...string) {
	j.t.Helper()
	j.Await(j.out, len(want))
	interrupt(j.t, p, message...)
	j.wantOutput(want)
}

func (j *job) wantOutput(want []string) {
	j.t.Helper()
	wantRows(j.t, broker.Values(j.Await(j.out, len(want))), want)
}

// rejected returns what weir run has said of its late and rejected rows.
func (j *job) rejected() string {
	j.t.Helper()
	return readFile(j.t, filepath.Join(j.dir, "state", "pipelines", j.name, "rejected.json"))
}

// deploy starts the job on a new cluster of one node.
func (j *job) deploy() (*cluster.Server, *cluster.Conn) {
	j.t.Helper()
	c := cluster.Start(j.t, cluster.Options{Alone: true})
	conn := c.Connect(j.t)
	conn.SQL(j.sql())
	return c.Nodes[0], conn
}

// cells are some of a row's, by their columns, as text.
type cells map[string]string

// awaitStatus returns the job's row of SHOW STREAMING TABLES, once that has some cells.
func (j *job) awaitStatus(conn *cluster.Conn, want cells) (row cluster.Row) {
	j.t.Helper()
	cluster.Eventually(j.t, func() error {
		rows := conn.Rows("SHOW STREAMING TABLES")
		row = rows[slices.IndexFunc(rows, func(r cluster.Row) bool { return r.Text("name") == j.name })]
		for column, cell := range want {
			if row.Text(column) != cell {
				return fmt.Errorf("the status is %v, want %v", row, want)
			}
		}
		return nil
	})
	return row
}

// awaitMetric waits for one of the job's to have a value.
func (j *job) awaitMetric(node *cluster.Server, name string, want float64) {
	j.t.Helper()
	cluster.Eventually(j.t, func() error {
		if got, found := node.Metrics(j.t)[fmt.Sprintf("%s{pipeline=%q}", name, j.name)]; !found || got != want {
			return fmt.Errorf("%s is %v (found: %t), want %v", name, got, found, want)
		}
		return nil
	})
}

// group gives the source a new one.
func (j *job) group() { j.source["group.id"] = broker.Unique("group") }

// awaitGroup waits until the source's group has these offsets, partition by partition.
func (j *job) awaitGroup(want ...int64) {
	j.t.Helper()
	cluster.Eventually(j.t, func() error { return j.groupHas(want...) })
}

func (j *job) groupHas(want ...int64) error {
	offsets, err := j.Admin.FetchOffsets(j.t.Context(), j.source["group.id"])
	if err != nil {
		return err
	}
	for partition, at := range want {
		if got, found := offsets.Lookup(j.in, int32(partition)); !found || got.At != at {
			return fmt.Errorf("the group has %v, want the offsets %v", offsets, want)
		}
	}
	return nil
}
