//go:build unix

package kafka_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/broker"
)

func (j *job) writeTo(topic string) { j.out, j.sink["topic"] = topic, topic }

func TestAKeyGoesWhereTheJavaClientPutsIt(t *testing.T) {
	t.Parallel()
	const partitions, rows = 7, 300
	for name, c := range map[string]struct{ delivery, key, format string }{
		"text":            {"exactly_once", "name", `né "%d"`},
		"a number":        {"at_least_once", "id", "%d"},
		"several columns": {"exactly_once", "name, id", `{"name":"né \"%[1]d\"","id":%[1]d}`},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 1)
			j.writeTo(j.NewTopic(partitions))
			j.sink["delivery"], j.sink["key"] = c.delivery, c.key
			j.query = `SELECT id, 'né "' || id || '"' AS name FROM events`
			j.Produce(j.in, 0, ids(0, rows)...)
			var lines strings.Builder
			for id := range rows {
				fmt.Fprintf(&lines, c.format+"|x\n", id)
			}
			reference := j.NewTopic(partitions)
			j.Kcat(lines.String(), "-P", "-t", reference, "-K", "|", "-X", "topic.partitioner=murmur2")
			want := map[string]int{}
			for _, record := range j.Await(reference, rows) {
				want[record.Key] = record.Partition
			}
			j.run()
			for _, record := range j.Await(j.out, rows) {
				if key := fmt.Sprintf(c.format, idOf(t, record)); record.Key != key || record.Partition != want[key] {
					t.Fatalf("got %+v, want the key %s in partition %d", record, key, want[key])
				}
			}
		})
	}
}

func TestEveryCompressionIsWritten(t *testing.T) {
	t.Parallel()
	for _, codec := range codecs {
		t.Run(codec, func(t *testing.T) {
			j := newJob(t, 1)
			j.sink["compression"], j.query = codec, "SELECT id, repeat('x', 500) AS pad FROM events"
			j.Produce(j.in, 0, ids(0, 100)...)
			j.finish(j.run(), padded(ids(0, 100), 500))
			if used := j.codecsIn(j.out, 100); len(used) != 1 || !used[codec] {
				t.Errorf("it wrote %v", used)
			}
		})
	}
}

func TestAMissingSinkTopicIsCreated(t *testing.T) {
	t.Parallel()
	for _, delivery := range []string{"exactly_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			j := newJob(t, 1)
			j.writeTo(broker.Unique("missing"))
			j.sink["delivery"] = delivery
			j.Produce(j.in, 0, ids(0, 10)...)
			j.finish(j.run(), ids(0, 10))
		})
	}
}

func TestOnlyAtLeastOnceSendsBeforeACheckpoint(t *testing.T) {
	eager := newJob(t, 1)
	exact := newJobOn(t, eager.broker, 1)
	exact.source["topic"] = eager.in
	eager.sink["delivery"] = "at_least_once"
	eager.sink["checkpoint.interval"], exact.sink["checkpoint.interval"] = "1 hour", "1 hour"
	eager.Produce(eager.in, 0, ids(0, 10)...)
	exact.run()
	eager.run()
	eager.wantOutput(ids(0, 10))
	if ends := exact.Ends(exact.out); slices.Max(ends) > 0 {
		t.Errorf("with no checkpoint, the offsets of an exactly_once sink are %v", ends)
	}
}

func TestAtLeastOnceCommitsNothingThatKafkaLacks(t *testing.T) {
	j := newJob(t, 1)
	j.sink["delivery"] = "at_least_once"
	hold := j.gate(j.sink).Hold(broker.Point{Key: kmsg.Produce})
	j.Produce(j.in, 0, ids(0, 10)...)
	p := j.run()
	hold.Await()
	// It says that it waits only after many checkpoints would have been due.
	p.Until(func() bool { return p.Stderr.String() != "" }).Kill()
	hold.Drop()
	j.finish(j.run(), ids(0, 10))
}

func TestPipelinesOfOneNameDoNotFenceEachOther(t *testing.T) {
	t.Parallel()
	b := broker.Shared(t)
	jobs := []*job{newJobOn(t, b, 1), newJobOn(t, b, 1), newJobOn(t, b, 1), newJobOn(t, b, 1)}
	first := jobs[0]
	for _, j := range jobs {
		j.name = first.name
		j.produceAtOnce(ids(0, 10))
	}

	// The first has a transaction open while another data directory and two clusters publish.
	hold := first.gate(first.sink).Hold(uncommitted)
	first.run()
	hold.Await()
	jobs[1].run()
	jobs[2].deploy()
	jobs[3].deploy()
	for _, j := range jobs[1:] {
		j.wantOutput(ids(0, 10))
	}
	if open := first.openTransactions(); len(open) == 0 {
		t.Error("the first's transaction was ended")
	}
	hold.Release()

	for _, j := range jobs {
		j.Produce(j.in, 0, ids(10, 20)...)
	}
	for _, j := range jobs {
		j.wantOutput(ids(0, 20))
	}
	if groups := first.markers(); len(groups) != len(jobs) {
		t.Errorf("the markers are in %v, want a group for each pipeline", groups)
	}
}

func TestAResultTooLargeForTheTopicIsABadRow(t *testing.T) {
	t.Parallel()
	for _, delivery := range []string{"exactly_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			j := newJob(t, 1)
			j.writeTo(j.NewTopic(1, "max.message.bytes=10000"))
			j.sink["delivery"] = delivery
			// Those that fit do so only one to a batch.
			j.query = "SELECT id, repeat('x', CASE WHEN id = 5 THEN 10000 ELSE 9000 END) AS pad FROM events"
			j.Produce(j.in, 0, ids(0, 10)...)
			j.run().WantFailure("bytes", "'bad_data' = 'reject'")

			j.writeTo(j.NewTopic(1, "max.message.bytes=10000"))
			j.dir, j.sink["bad_data"] = t.TempDir(), "reject"
			j.finish(j.run(), padded(slices.Concat(ids(0, 5), ids(6, 10)), 9000), " 1 bad")
		})
	}
}

func TestACompactedTopicGetsNoResultWithoutAKey(t *testing.T) {
	j := newJob(t, 1)
	j.writeTo(j.NewTopic(1, "cleanup.policy=compact"))
	j.Produce(j.in, 0, `{"id":0}`, `{}`, `{"id":1}`)
	j.run().WantFailure("compacted", "give the streaming table a 'key'")
	j.sink["key"] = "id"
	j.run().WantFailure("offset 1", "'key' is NULL", "'bad_data' = 'reject'")
	j.sink["bad_data"] = "reject"
	j.finish(j.run(), ids(0, 2), " 1 bad")
}

func TestASinkTopicThatIsDeletedIsCreatedAgain(t *testing.T) {
	j := newJob(t, 1)
	j.Produce(j.in, 0, ids(0, 5)...)
	_, conn := j.deploy()
	j.wantOutput(ids(0, 5))
	j.awaitStatus(conn, cells{"rows_out": "5"})
	j.DeleteTopic(j.out)
	j.Produce(j.in, 0, ids(5, 10)...)
	j.awaitStatus(conn, cells{"rows_out": "10"})
	j.wantOutput(ids(5, 10))
}

func TestASinkThatCouldNeverWorkIsRefusedAtTheStart(t *testing.T) {
	j := newJob(t, 1)
	j.sink["topic"] = j.in
	j.run().WantFailure("would read its own results")
	j.broker.NeedReal(t)
	j.sink["topic"], j.sink["transaction.timeout"] = j.out, "1 hour"
	j.run().WantFailure("transaction.max.timeout.ms")
}
