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
	if point != unheard {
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
	j.awaitNoTransaction()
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

// owns reports whether a transactional id or a group is that of a sink of a pipeline with the job's name.
func (j *job) owns(id string) bool { return strings.HasPrefix(id, "weir-"+j.name+"-") }

func (j *job) openTransactions() []string {
	j.t.Helper()
	listed, err := j.Admin.ListTransactions(j.t.Context(), nil, []string{"Ongoing", "PrepareCommit", "PrepareAbort", "PrepareEpochFence"})
	cluster.Must(j.t, err)
	return slices.DeleteFunc(listed.TransactionalIDs(), func(id string) bool { return !j.owns(id) })
}

func (j *job) awaitNoTransaction() {
	j.t.Helper()
	cluster.Eventually(j.t, func() error {
		if open := j.openTransactions(); len(open) > 0 {
			return fmt.Errorf("%v are still open", open)
		}
		return nil
	})
}

// markers returns the groups in which the job's sink notes its epochs.
func (j *job) markers() []string {
	j.t.Helper()
	listed, err := j.Admin.ListGroups(j.t.Context())
	cluster.Must(j.t, err)
	return slices.DeleteFunc(listed.Groups(), func(group string) bool { return !j.owns(group) })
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
	t.Parallel()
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

// Before Kafka 4, a client had to name a transaction's partitions and groups to the broker.
func TestTheOlderProtocolOfTransactionsServesToo(t *testing.T) {
	t.Parallel()
	b := broker.Start(t, "transaction.version=0")
	for _, point := range []broker.Point{uncommitted, unheard} {
		j := newJobOn(t, b, 1)
		j.killAt(point)
		j.Produce(j.in, 0, ids(40, 60)...)
		j.finish(j.run(), ids(0, 60))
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
	t.Parallel()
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
	t.Parallel()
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
