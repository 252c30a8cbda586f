//go:build linux

// Package kafka_test measures the delay from Kafka to Kafka. It needs Apache Kafka, as package
// broker describes, and measures for a set time, so run it alone, with:
//
//	go test ./test/bench/kafka -bench . -benchtime 1x
package kafka_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

var (
	rate     = flag.Int("rate", 100_000, "rows in a second")
	warmUp   = flag.Duration("warm-up", 30*time.Second, "how long the load runs before each measurement")
	measured = flag.Duration("measure", 30*time.Second, "how long each measurement is")
	logsIn   = flag.String("broker-dir", os.TempDir(), "where the broker keeps its logs; on Weir's disk, writing them out holds up checkpoints")
)

const (
	partitions = 2
	// brokerJVM is how Kafka's own script starts it.
	brokerJVM = "-Xms1g -Xmx1g -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35"
	// filter keeps the rows that isKept does: half of each partition's.
	filter = `CREATE TABLE clicks (id BIGINT, user_id VARCHAR, ad BIGINT, at TIMESTAMP, page VARCHAR)
WITH ('connector' = 'kafka', 'bootstrap.servers' = '%[1]s', 'topic' = '%[2]s', 'scan.startup.mode' = 'earliest');
CREATE STREAMING TABLE kept WITH ('connector' = 'kafka', 'bootstrap.servers' = '%[1]s', 'topic' = '%[3]s', %[4]s) AS
SELECT id, user_id, ad, at, page FROM clicks WHERE id %% 4 < 2;`
)

func isKept(id int) bool { return id%4 < 2 }

func TestMain(m *testing.M) { weir.Main(m) }

// BenchmarkLatency times each row from when it was due to be sent until a consumer has it.
func BenchmarkLatency(b *testing.B) {
	b.Setenv("WEIR_TEST_KAFKA_JVM", cmp.Or(os.Getenv("WEIR_TEST_KAFKA_JVM"), brokerJVM))
	temporary := os.TempDir()
	b.Setenv("TMPDIR", *logsIn)
	kafka := broker.Start(b)
	b.Setenv("TMPDIR", temporary)
	kafka.NeedReal(b)

	// The broker, the load and Weir share the cores, so this is the floor for one of the two hops.
	b.Run("no_weir", func(b *testing.B) {
		topic := newTopic(b, kafka)
		measure(b, kafka, topic, topic, func(int) bool { return true })
	})
	for _, host := range []struct {
		name  string
		start func(b *testing.B, script string)
	}{{"run", startRun}, {"node", startNode}} {
		for _, delivery := range []struct{ name, options string }{
			{"at_least_once", "'delivery' = 'at_least_once'"},
			{"exactly_once", "'delivery' = 'exactly_once', 'checkpoint.interval' = '100 milliseconds'"},
		} {
			b.Run(host.name+"_"+delivery.name, func(b *testing.B) {
				in, out := newTopic(b, kafka), newTopic(b, kafka)
				host.start(b, fmt.Sprintf(filter, kafka.Address, in, out, delivery.options))
				measure(b, kafka, in, out, isKept)
			})
		}
	}
}

func startRun(b *testing.B, script string) {
	dir := b.TempDir()
	cluster.Must(b, os.WriteFile(filepath.Join(dir, "job.sql"), []byte(script), 0o600))
	process := weir.Command(b, dir, "run", "--data-dir", "state", "job.sql").Start()
	b.Cleanup(func() {
		if b.Failed() {
			b.Log(&process.Stderr)
		}
	})
}

func startNode(b *testing.B, script string) {
	cluster.Start(b, cluster.Options{Alone: true}).Connect(b).SQL(script)
}

// newTopic returns one that is deleted after the benchmark, lest its pages be written out during the next.
func newTopic(b *testing.B, kafka *broker.Broker) string {
	client := kafka.Connect(b)
	topic := client.NewTopic(partitions)
	b.Cleanup(func() {
		_, err := client.Admin.DeleteTopic(context.Background(), topic)
		cluster.Must(b, err)
	})
	return topic
}

// measure sends rows to one topic, and reports the delays of those that it expects in another.
func measure(b *testing.B, kafka *broker.Broker, in, out string, expected func(id int) bool) {
	producer := kafka.Connect(b, producerOptions...).Kafka
	consumer := kafka.Connect(b, consumerOptions(out)...).Kafka
	load := schedule{start: time.Now(), rate: *rate, length: *warmUp + *measured}

	var delays []time.Duration
	var sending time.Duration
	both, ctx := errgroup.WithContext(b.Context())
	both.Go(func() error {
		defer func() { sending = time.Since(load.start) }()
		return load.send(ctx, producer, in)
	})
	both.Go(func() (err error) {
		delays, err = load.receive(ctx, consumer, expected, load.dueBy(*warmUp))
		return err
	})
	cluster.Must(b, both.Wait())

	if behind := sending - load.length; behind > *measured/100 {
		b.Errorf("the rate was not reached: the load ended %s behind", behind)
	}
	slices.Sort(delays)
	for unit, share := range map[string]float64{"p50-ms": 0.5, "p99-ms": 0.99, "max-ms": 1} {
		b.ReportMetric(delays[int(share*float64(len(delays)-1))].Seconds()*1000, unit)
	}
	b.ReportMetric(float64(load.rows())/sending.Seconds(), "rows/s")
	b.ReportMetric(0, "ns/op")
}
