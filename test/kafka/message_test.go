//go:build unix

package kafka_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

// codecs are in the order of their numbers in the protocol.
var codecs = []string{"none", "gzip", "snappy", "lz4", "zstd"}

func TestEveryCompressionIsRead(t *testing.T) {
	j := newJob(t, 1)
	j.broker.NeedReal(t) // kcat takes kfake not to know most of them.
	for i, codec := range codecs {
		j.Kcat(strings.Join(padded(ids(100*i, 100*i+100), 100), "\n"), "-P", "-t", j.in, "-z", codec)
	}
	// A client sends plain batches if it takes a broker not to know a codec.
	if used := j.codecsIn(j.in, 100*len(codecs)); len(used) != len(codecs) {
		t.Fatalf("kcat used only %v", used)
	}
	j.finish(j.run(), ids(0, 100*len(codecs)))
}

// codecsIn returns those of a topic that has some number of records.
func (j *job) codecsIn(topic string, records int) map[string]bool {
	j.t.Helper()
	ctx, cancel := context.WithTimeout(j.t.Context(), cluster.Patience)
	defer cancel()
	used, consumer := map[string]bool{}, j.broker.Connect(j.t, kgo.ConsumeTopics(topic)).Kafka
	for records > 0 {
		fetches := consumer.PollFetches(ctx)
		cluster.Must(j.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			used[codecs[record.Attrs.CompressionType()]] = true
			records--
		}
	}
	return used
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	j := newJob(t, 1)
	aborted, committed, open := j.broker.Begin(t), j.broker.Begin(t), j.broker.Begin(t)
	for i := range 5 {
		aborted.Produce(j.in, 0, ids(100+i, 101+i)...)
		committed.Produce(j.in, 0, ids(i, i+1)...)
	}
	aborted.Abort()
	committed.Commit()
	open.Produce(j.in, 0, ids(5, 10)...)
	j.Produce(j.in, 0, ids(10, 15)...)
	j.finish(j.run(), ids(0, 5), "5 rows in")

	p := j.run()
	open.Commit()
	j.finish(p, ids(0, 15), "15 rows in")
}

func TestTombstonesAreSkippedAndCounted(t *testing.T) {
	j := newJob(t, 1)
	j.Produce(j.in, 0, ids(0, 1)...)
	j.Send(&kgo.Record{Topic: j.in, Key: []byte("gone")}, &kgo.Record{Topic: j.in, Value: []byte{}})
	j.Produce(j.in, 0, ids(1, 2)...)
	node, conn := j.deploy()
	j.awaitStatus(conn, cells{"status": "running", "skipped_rows": "2", "rows_in": "2", "bad_rows": "0"})
	j.awaitMetric(node, "weir_pipeline_skipped_rows_total", 2)
	j.wantOutput(ids(0, 2))
}

func TestAMalformedMessageIsBadDataAndHarmsNoOther(t *testing.T) {
	j := newJob(t, 2)
	j.columns, j.query = "id BIGINT, note VARCHAR, offset BIGINT METADATA", `SELECT id, note, "offset" FROM events`
	malformed := []string{
		`{"note":"left over","id":`, `7}`, `{"id":7,"note":"open`, `{"note":"left over","id":"seven"}`, `{"id":7}{"id":8}`,
		"{\"id\":7}\n{\"id\":8}", `[{"id":7}]`, "{\"id\":7,\"note\":\"a\nb\"}", "{\"id\":7\n7}", "\x00\x00\x00\x00\x01\xff", "\x1f\x8b\x08\x00",
	}
	// After a tombstone, good and malformed messages take turns.
	j.Send(&kgo.Record{Topic: j.in, Partition: 1})
	var messages, want []string
	for i, message := range malformed {
		messages = append(messages, message, ids(i, i+1)[0])
		want = append(want, fmt.Sprintf(`{"id":%d,"note":null,"offset":%d}`, i, 2*i+2))
	}
	j.Produce(j.in, 1, messages...)
	place := func(i int) string { return fmt.Sprintf("topic %s, partition 1, offset %d", j.in, 2*i+1) }
	j.run().WantFailure(place(0), "'bad_data' = 'reject'")

	j.source["bad_data"] = "reject"
	j.finish(j.run(), want, fmt.Sprintf(" %d bad", len(malformed)))
	for i := range malformed {
		wantText(t, j.rejected(), place(i)+`"`)
	}
}

func TestAMessageMayBePrettyPrinted(t *testing.T) {
	j := newJob(t, 1)
	j.columns, j.query = "id BIGINT, note VARCHAR", "SELECT * FROM events"
	j.Produce(j.in, 0, "{\n  \"id\": 0,\n  \"note\": \"a\\nb\"\n}\n", "\r\n{\r\n\t\"id\": 1,\r\n\t\"more\": [\r\n1\r\n]\r\n}", "{\"id\":2}\n")
	j.finish(j.run(), []string{`{"id":0,"note":"a\nb"}`, `{"id":1,"note":null}`, `{"id":2,"note":null}`}, "3 rows in")
}

func TestMetadataColumns(t *testing.T) {
	j := newJob(t, 2)
	j.columns = `id BIGINT, k VARCHAR METADATA FROM 'key', timestamp TIMESTAMP METADATA, p INT METADATA FROM 'partition',
		o BIGINT METADATA FROM 'offset', topic VARCHAR METADATA, headers VARCHAR METADATA, trace VARCHAR METADATA FROM 'headers.trace-id'`
	j.query = "SELECT * FROM events"
	j.Send(
		&kgo.Record{Topic: j.in, Partition: 1, Timestamp: origin},
		&kgo.Record{
			Topic: j.in, Partition: 1, Timestamp: origin.Add(1500 * time.Millisecond), Key: []byte(`clé "1"`), Value: []byte(`{"id":1,"k":"no","o":99}`),
			Headers: []kgo.RecordHeader{{Key: "trace-id", Value: []byte("abc")}, {Key: "void"}},
		},
		&kgo.Record{Topic: j.in, Partition: 0, Timestamp: origin, Value: []byte(`{"id":2,"k":"no"}`)},
	)
	j.finish(j.run(), []string{
		`{"id":1,"k":"clé \"1\"","timestamp":"2024-03-01T00:00:01.500","p":1,"o":1,"topic":"` + j.in + `","headers":"{\"trace-id\":\"abc\",\"void\":null}","trace":"abc"}`,
		`{"id":2,"k":null,"timestamp":"2024-03-01T00:00:00","p":0,"o":0,"topic":"` + j.in + `","headers":"{}","trace":null}`,
	})
}

func TestTheTimestampOfAMessageMayBeItsEventTime(t *testing.T) {
	j := newJob(t, 1).countByMinute(never)
	j.columns = "id BIGINT, at TIMESTAMP METADATA FROM 'timestamp', WATERMARK FOR at"
	for _, seconds := range []time.Duration{0, 59, 60, 120} {
		j.Send(&kgo.Record{Topic: j.in, Timestamp: origin.Add(seconds * time.Second), Value: []byte("{}")})
	}
	j.finish(j.run(), slices.Concat(counts(2, 0), counts(1, 1)))
}

func TestAFilterKeepsEachPartitionsOrder(t *testing.T) {
	t.Parallel()
	const partitions, rows = 3, 30_000
	for _, delivery := range []string{"exactly_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			j := newJob(t, partitions)
			j.sink["delivery"], j.sink["key"], j.env = delivery, "p", []string{"GOMAXPROCS=4"}
			j.columns, j.query = "id BIGINT, p INT METADATA FROM 'partition'", "SELECT id, p FROM events WHERE id % 3 = 0"
			// Half is a backlog, and half comes while it runs.
			feed := func(from, to int) {
				for partition := range partitions {
					j.Produce(j.in, partition, padded(ids(from, to), 100)...)
				}
			}
			feed(0, rows/2)
			p := j.run()
			j.Await(j.out, 1)
			feed(rows/2, rows)
			j.Await(j.out, partitions*rows/3)
			interrupt(t, p)
			wantEvery(t, j.Read(j.out), 3)
		})
	}
}

// wantEvery checks that each key's ids count up from 0 by a step.
func wantEvery(t *testing.T, records []broker.Record, step int) {
	t.Helper()
	next := map[string]int{}
	for _, record := range records {
		if idOf(t, record) != next[record.Key] {
			t.Fatalf("got %+v, want the id %d", record, next[record.Key])
		}
		next[record.Key] += step
	}
}
