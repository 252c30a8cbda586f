//go:build unix

package kafka_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

func TestAPausedNodeThatWakesDoublesNothing(t *testing.T) {
	t.Parallel()
	for _, role := range []string{"leader", "follower"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			testPause(t, role == "leader")
		})
	}
}

// testPause has, for each point of a publication, a pipeline that runs only on the node that
// is paused there and one that runs on all. What they had sent reaches the broker after their
// successors have published.
func testPause(t *testing.T, leader bool) {
	const partitions = 3
	b := broker.Shared(t)
	c := cluster.Start(t, cluster.Options{Nodes: 3})
	head := c.Settle()
	paused := c.Nodes[slices.IndexFunc(c.Nodes, func(n *cluster.Server) bool { return (n == head) == leader })]
	feed := func(j *job, round int) {
		for partition := range partitions {
			first := 10 * (round*partitions + partition)
			j.Produce(j.in, partition, ids(first, first+10)...)
		}
	}

	var jobs []*job
	var holds []*broker.Hold
	conn := c.Connect(t)
	for _, point := range []broker.Point{{Key: kmsg.InitProducerID}, unsent, {Key: kmsg.TxnOffsetCommit}, uncommitted, unheard} {
		for _, nodes := range []string{paused.Name, ""} {
			j := newJobOn(t, b, partitions)
			j.table, j.sink["nodes"] = j.name+"_events", nodes
			j.query = "SELECT id FROM " + j.table
			gate := j.gate(j.sink)
			conn.SQL(j.sql())
			j.awaitStatus(conn, cells{"status": "running"})
			jobs, holds = append(jobs, j), append(holds, gate.Hold(point))
			feed(j, 0)
		}
	}
	for _, hold := range holds {
		hold.Await()
	}
	paused.Pause()
	for _, hold := range holds {
		hold.Seal()
	}
	c.Settle()
	conn = c.Connect(t)
	for _, j := range jobs {
		conn.SQL("ALTER STREAMING TABLE " + j.name + " SET ('nodes' = '')")
		feed(j, 1)
	}
	for _, j := range jobs {
		j.wantOutput(ids(0, 20*partitions))
	}

	paused.Resume()
	for i, j := range jobs {
		holds[i].Release()
		feed(j, 2)
	}
	c.Settle()
	for _, j := range jobs {
		feed(j, 3)
	}
	for _, j := range jobs {
		j.wantOutput(ids(0, 40*partitions))
		j.awaitStatus(conn, cells{"status": "running", "rows_out": fmt.Sprint(40 * partitions)})
	}
	c.Stop()
	for _, j := range jobs {
		j.wantOutput(ids(0, 40*partitions))
	}
}
