//go:build unix

package kafka_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/broker"
)

func TestLostInputStopsARunUntilTheUserGoesOn(t *testing.T) {
	t.Parallel()
	// The first run reads the ids 0 to 9.
	for name, c := range map[string]struct {
		lose    func(*job)
		message []string
		left    []string
	}{
		"retention": {
			lose: func(j *job) {
				j.Produce(j.in, 0, ids(10, 40)...)
				j.Trim(j.in, 0, 25)
			},
			message: []string{"10 to 24"}, left: ids(25, 40),
		},
		"a new topic that is shorter": {lose: func(j *job) { j.recreate(ids(50, 55)) }, left: ids(50, 55)},
		"a new topic that is longer":  {lose: func(j *job) { j.recreate(ids(50, 80)) }, left: ids(50, 80)},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 1)
			j.Produce(j.in, 0, ids(0, 10)...)
			j.finish(j.run(), ids(0, 10))
			c.lose(j)
			for range 2 {
				j.run().WantFailure(append(c.message, j.in, "partition 0", "'data_loss' = 'continue'")...)
			}
			j.wantOutput(ids(0, 10))

			j.source["data_loss"] = "continue"
			want := slices.Concat(ids(0, 10), c.left)
			j.finish(j.run(), want, " 1 bad")
			wantText(t, j.rejected(), append(c.message, j.in)...)

			delete(j.source, "data_loss")
			j.Produce(j.in, 0, ids(90, 91)...)
			j.finish(j.run(), append(want, ids(90, 91)...), " 1 bad")
		})
	}
}

func (j *job) recreate(rows []string) {
	j.t.Helper()
	j.DeleteTopic(j.in)
	j.CreateTopic(j.in, 1)
	j.Produce(j.in, 0, rows...)
}

func TestRetentionOfWhatWasReadIsNoLoss(t *testing.T) {
	j := newJob(t, 1)
	j.Produce(j.in, 0, ids(0, 10)...)
	j.finish(j.run(), ids(0, 10))
	j.Trim(j.in, 0, 10)
	j.Produce(j.in, 0, ids(10, 20)...)
	j.finish(j.run(), ids(0, 20), " 0 bad")
}

func TestRetentionUnderARunningPipelineFailsIt(t *testing.T) {
	j := newJob(t, 1)
	gate := j.gate(j.source)
	j.Produce(j.in, 0, ids(0, 10)...)
	_, conn := j.deploy()
	j.wantOutput(ids(0, 10))
	hold := gate.Hold(broker.Point{Key: kmsg.Fetch})
	hold.Await()
	j.Produce(j.in, 0, ids(10, 40)...)
	j.Trim(j.in, 0, 25)
	hold.Release()
	wantText(t, j.awaitStatus(conn, cells{"status": "failed"}).Text("error"), j.in, "partition 0", "10 to 24", "data_loss")

	conn.SQL("ALTER TABLE events SET ('data_loss' = 'continue')")
	j.awaitStatus(conn, cells{"status": "running", "bad_rows": "1"})
	j.wantOutput(slices.Concat(ids(0, 10), ids(25, 40)))
}

func TestATopicRecreatedUnderARunningPipelineFailsIt(t *testing.T) {
	j := newJob(t, 1)
	j.Produce(j.in, 0, ids(0, 10)...)
	_, conn := j.deploy()
	j.wantOutput(ids(0, 10))
	j.recreate(ids(50, 80))
	wantText(t, j.awaitStatus(conn, cells{"status": "failed"}).Text("error"), j.in)
	j.wantOutput(ids(0, 10))

	conn.SQL("ALTER TABLE events SET ('data_loss' = 'continue')")
	j.wantOutput(slices.Concat(ids(0, 10), ids(50, 80)))
}
