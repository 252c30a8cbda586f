//go:build unix

package kafka_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

// The points between an epoch's commit and the end of its publication at which a kill differs.
var (
	unsent      = broker.Point{Key: kmsg.Produce}
	uncommitted = broker.Point{Key: kmsg.EndTxn}
	unheard     = broker.Point{Key: kmsg.EndTxn, Answer: true}
)

// killAt has weir run publish the ids 0 to 19, and kills it at a point in publishing the
// ids 20 to 39. It returns once Kafka has committed that transaction or given up on it.
func (j *job) killAt(point broker.Point) {
	j.t.Helper()
	j.sink["key"] = "id"
	if point == uncommitted {
		j.sink["transaction.timeout"] = "2 seconds"
	}
	gate := j.gate(j.sink)
	j.Produce(j.in, 0, ids(0, 20)...)
	p := j.run()
	j.wantOutput(ids(0, 20))
	hold := gate.Hold(point)
	j.produceAtOnce(ids(20, 40))
	hold.Await()
	p.Kill()
	hold.Drop()
	if point != unsent {
		j.awaitNoTransaction()
	}
	if point == unheard {
		j.wantOutput(ids(0, 40))
	} else {
		j.wantOutput(ids(0, 20))
	}
}

// produceAtOnce gives the source some rows that fall in one epoch.
func (j *job) produceAtOnce(rows []string) {
	j.t.Helper()
	x := j.broker.Begin(j.t)
	x.Produce(j.in, 0, rows...)
	x.Commit()
}

func (j *job) awaitNoTransaction() {
	j.t.Helper()
	cluster.Eventually(j.t, func() error {
		listed, err := j.Admin.ListTransactions(j.t.Context(), nil, []string{"Ongoing", "PrepareCommit", "PrepareAbort", "PrepareEpochFence"})
		for id, transaction := range listed {
			if strings.HasPrefix(id, "weir-"+j.name+"-") {
				return fmt.Errorf("%s is %s", id, transaction.State)
			}
		}
		return err
	})
}

// expireMarkers does what the broker does after a week.
func (j *job) expireMarkers() {
	j.t.Helper()
	groups := j.markers()
	if len(groups) == 0 {
		j.t.Fatal("there is no marker")
	}
	responses, err := j.Admin.DeleteGroups(j.t.Context(), groups...)
	cluster.Must(j.t, err)
	cluster.Must(j.t, responses.Error())
}

func (j *job) expireOutput() {
	j.t.Helper()
	for partition, end := range j.Ends(j.out) {
		j.Trim(j.out, partition, end)
	}
}

func TestAKillWhilePublishingLosesAndDoublesNothing(t *testing.T) {
	for name, point := range map[string]broker.Point{"unsent": unsent, "uncommitted": uncommitted, "unheard": unheard} {
		for _, marker := range []string{"kept", "expired"} {
			t.Run(name+", marker "+marker, func(t *testing.T) {
				j := newJob(t, 1)
				j.killAt(point)
				if marker == "expired" {
					j.expireMarkers()
				}
				j.Produce(j.in, 0, ids(40, 60)...)
				j.finish(j.run(), ids(0, 60), "60 rows in, 60 out")
			})
		}
	}
}

func TestARestartAbortsTheTransactionThatAKillLeftOpen(t *testing.T) {
	j := newJob(t, 1)
	j.sink["transaction.timeout"] = "10 minutes"
	hold := j.gate(j.sink).Hold(uncommitted)
	j.Produce(j.in, 0, ids(0, 20)...)
	p := j.run()
	hold.Await()
	p.Kill()
	hold.Drop()
	j.finish(j.run(), ids(0, 20))
}

func TestTheMarkerIsEnoughOnceTheOutputHasExpired(t *testing.T) {
	for name, c := range map[string]struct {
		point broker.Point
		want  []string
	}{"uncommitted": {uncommitted, ids(20, 60)}, "unheard": {unheard, ids(40, 60)}} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 1)
			j.killAt(c.point)
			j.expireOutput()
			j.Produce(j.in, 0, ids(40, 60)...)
			j.finish(j.run(), c.want, "60 rows in")
		})
	}
}

func TestWithNoVerdictOnAnEpochTheUserDecides(t *testing.T) {
	for name, point := range map[string]broker.Point{"uncommitted": uncommitted, "unheard": unheard} {
		for choice, want := range map[string][]string{"repeat": ids(20, 60), "skip": ids(40, 60)} {
			t.Run(name+", "+choice, func(t *testing.T) {
				j := newJob(t, 1)
				j.killAt(point)
				j.expireMarkers()
				j.expireOutput()
				j.Produce(j.in, 0, ids(40, 60)...)
				for range 2 {
					j.run().WantFailure(j.out, "'unconfirmed'", "'repeat'", "'skip'")
				}
				j.wantOutput(nil)
				j.sink["unconfirmed"] = choice
				j.finish(j.run(), want, "60 rows in")
			})
		}
	}
}

func TestAStopLongerThanKafkaRemembersAsksNothing(t *testing.T) {
	j := newJob(t, 1)
	j.Produce(j.in, 0, ids(0, 20)...)
	j.finish(j.run(), ids(0, 20))
	j.awaitNoTransaction()
	j.expireMarkers()
	j.expireOutput()
	j.Produce(j.in, 0, ids(20, 40)...)
	j.finish(j.run(), ids(20, 40), "40 rows in")
}

func TestABrokenConnectionWhilePublishingDoublesNothing(t *testing.T) {
	j := newJob(t, 1)
	gate := j.gate(j.sink)
	points := []broker.Point{unsent, {Key: kmsg.Produce, Answer: true}, {Key: kmsg.TxnOffsetCommit, Answer: true}, uncommitted, unheard}
	p := j.run()
	for i, point := range points {
		hold := gate.Hold(point)
		j.produceAtOnce(ids(10*i, 10*i+10))
		hold.Await()
		hold.Drop()
		j.wantOutput(ids(0, 10*i+10))
	}
	j.finish(p, ids(0, 10*len(points)))
}

func TestATransactionThatTimesOutUnderALiveProcessIsRepeated(t *testing.T) {
	j := newJob(t, 1)
	j.sink["transaction.timeout"] = "2 seconds"
	hold := j.gate(j.sink).Hold(uncommitted)
	j.Produce(j.in, 0, ids(0, 20)...)
	p := j.run()
	hold.Await()
	j.awaitNoTransaction()
	hold.Release()
	j.finish(p, ids(0, 20))
}

func TestAPausedNodeThatWakesDoublesNothing(t *testing.T) {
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
			jobs, holds = append(jobs, j), append(holds, j.gate(j.sink).Hold(point))
			feed(j, 0)
			conn.SQL(j.sql())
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

func TestAnOldCopyOfTheDataDirectoryIsRefused(t *testing.T) {
	j := newJob(t, 1)
	j.Produce(j.in, 0, ids(0, 10)...)
	j.finish(j.run(), ids(0, 10))
	old := t.TempDir()
	cluster.Must(t, os.CopyFS(old, os.DirFS(j.dir)))
	for _, end := range []int{20, 30} {
		j.Produce(j.in, 0, ids(end-10, end)...)
		j.finish(j.run(), ids(0, end))
	}
	j.dir = old
	j.run().WantFailure("it is an old copy")
	j.wantOutput(ids(0, 30))
}
