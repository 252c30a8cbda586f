//go:build unix

package kafka_test

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

// commit sets the offset of the source's group in partition 0.
func (j *job) commit(offset int64) {
	j.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(j.in, 0, offset, -1)
	cluster.Must(j.t, j.Admin.CommitAllOffsets(j.t.Context(), j.source["group.id"], offsets))
}

func TestStartupModesSayWhereOnlyTheFirstRunBegins(t *testing.T) {
	t.Parallel()
	// Partition 0 has the ids 0 to 9 an hour apart, and partition 1 has 10 and 11 in the first two hours.
	for name, c := range map[string]struct {
		mode, timestamp string
		want            []string
	}{
		"default":             {want: ids(0, 12)},
		"earliest":            {mode: "earliest", want: ids(0, 12)},
		"latest":              {mode: "latest"},
		"timestamp":           {mode: "timestamp", timestamp: stamp(4 * time.Hour), want: ids(4, 10)},
		"timestamp after all": {mode: "timestamp", timestamp: stamp(24 * time.Hour)},
		"group-offsets":       {mode: "group-offsets", want: ids(7, 12)},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 2)
			for id, row := range ids(0, 12) {
				j.Send(&kgo.Record{Topic: j.in, Partition: int32(id / 10), Timestamp: origin.Add(time.Duration(id%10) * time.Hour), Value: []byte(row)})
			}
			j.group()
			j.commit(7)
			if c.mode != "" {
				j.source["scan.startup.mode"] = c.mode
			}
			if c.timestamp != "" {
				j.source["scan.startup.timestamp"] = c.timestamp
			}
			p := j.run()
			j.awaitGroup(10, 2)
			p.Kill()

			j.commit(1)
			j.Produce(j.in, 0, ids(20, 22)...)
			j.Produce(j.in, 1, ids(22, 24)...)
			j.finish(j.run(), slices.Concat(c.want, ids(20, 24)))
		})
	}
}

func TestAPartitionAddedUnderLatestIsReadFromItsStart(t *testing.T) {
	j := newJob(t, 1)
	j.source["scan.startup.mode"] = "latest"
	j.group()
	j.Produce(j.in, 0, ids(100, 105)...)
	p := j.run()
	j.awaitGroup(5)
	j.Grow(j.in, 2)
	j.Produce(j.in, 1, ids(0, 10)...)
	j.finish(p, ids(0, 10))

	j.Grow(j.in, 3)
	j.Produce(j.in, 2, ids(10, 20)...)
	j.finish(j.run(), ids(0, 20))
}

func TestAClusterFindsANewPartitionWithNoRestart(t *testing.T) {
	j := newJob(t, 1)
	j.source["scan.startup.mode"] = "latest"
	j.group()
	j.Produce(j.in, 0, ids(100, 105)...)
	conn := cluster.Start(t, cluster.Options{Nodes: 2}).Connect(t)
	conn.SQL(j.sql())
	j.awaitGroup(5)
	j.Grow(j.in, 4)
	for partition := range 4 {
		j.Produce(j.in, partition, ids(10*partition, 10*partition+10)...)
	}
	j.awaitStatus(conn, cells{"status": "running", "rows_in": "40", "restarts": "0"})
	j.wantOutput(ids(0, 40))
}

func TestACleanStopLeavesItsPositionsInTheGroup(t *testing.T) {
	j := newJob(t, 2)
	j.group()
	p := j.run()
	j.Produce(j.in, 0, ids(0, 3)...)
	j.Produce(j.in, 1, ids(3, 10)...)
	j.finish(p, ids(0, 10))
	cluster.Must(t, j.groupHas(3, 7))
}

func TestLagIsShownAndTheGroupHasOnlyWhatIsCommitted(t *testing.T) {
	j := newJob(t, 2)
	j.group()
	gate := j.gate(j.source)
	j.Produce(j.in, 0, ids(0, 10)...)
	j.Produce(j.in, 1, ids(10, 15)...)
	hold := gate.Hold(broker.Point{Key: kmsg.Fetch})
	node, conn := j.deploy()
	j.awaitStatus(conn, cells{"lag_rows": "15", "rows_in": "0"})
	j.awaitMetric(node, "weir_pipeline_lag_rows", 15)
	j.awaitGroup(0, 0)

	hold.Release()
	j.awaitStatus(conn, cells{"status": "running", "lag_rows": "0", "rows_in": "15"})
	j.awaitMetric(node, "weir_pipeline_lag_rows", 0)
	j.awaitGroup(10, 5)
}
