//go:build unix

package kafka_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	idleTimeout = 300 * time.Millisecond
	// stall is how long something is held up, to show that no split goes idle meanwhile.
	stall = 10 * idleTimeout
	// never is an idle timeout that no test outlasts.
	never = time.Hour
)

func TestASilentPartitionHoldsNoWindowOpenAndItsOldRowIsLate(t *testing.T) {
	j := newJob(t, 2).countByMinute(idleTimeout)
	j.Produce(j.in, 0, events(0, 1, 2)...)
	_, conn := j.deploy()
	j.wantOutput(counts(1, 0, 1))

	j.Produce(j.in, 1, events(0)...)
	j.awaitStatus(conn, cells{"rows_in": "4", "late_rows": "1"})
	wantText(t, fmt.Sprint(conn.SQL("SHOW REJECTED ROWS FROM "+j.name)), `"late"`, "topic "+j.in+", partition 1, offset 0")
	j.Produce(j.in, 1, events(3, 4)...)
	j.wantOutput(counts(1, 0, 1, 2, 3))
}

func TestIdleAdvanceClosesTheLastWindow(t *testing.T) {
	j := newJob(t, 2).countByMinute(idleTimeout)
	j.source["idle_advance"] = "true"
	j.Produce(j.in, 0, fmt.Sprintf(`{"at":%q}`, stamp(59*time.Second)))
	j.finish(j.run(), counts(1, 0))
}

func TestAStalledSinkMakesNoSplitIdle(t *testing.T) {
	t.Parallel()
	// Each partition has more than a fetch or a queue takes, and the output is more than a sink holds.
	const partitions, rows = 3, 4000
	for _, delivery := range []string{"exactly_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			j := newJob(t, partitions).countByMinute(idleTimeout)
			j.sink["delivery"], j.sink["compression"] = delivery, "lz4"
			j.query = "SELECT TUMBLE(INTERVAL '1' MINUTE).start AS minute, COUNT(*) AS n, repeat('x', 5000) AS pad FROM events GROUP BY minute"
			// Rows of different sizes leave the partitions' fetches at different times.
			for partition := range partitions {
				j.Produce(j.in, partition, padded(events(span(0, rows+1)...), 1000*partition)...)
			}
			hold := j.gate(j.sink).Hold(broker.Point{Key: kmsg.Produce})
			p := j.run()
			hold.Await()
			time.Sleep(stall)
			hold.Release()
			j.finish(p, padded(counts(partitions, span(0, rows)...), 5000), " 0 late")
		})
	}
}

// padded adds a column of some size to rows.
func padded(rows []string, size int) []string {
	for i, row := range rows {
		rows[i] = strings.TrimSuffix(row, "}") + `,"pad":"` + strings.Repeat("x", size) + `"}`
	}
	return rows
}

func TestASlowBrokerMakesNoSplitIdle(t *testing.T) {
	j := newJob(t, 1).countByMinute(idleTimeout)
	slow := options{"connector": "kafka", "topic": j.NewTopic(1), "idle_timeout": j.source["idle_timeout"]}
	hold := j.gate(slow).Hold(broker.Point{Key: kmsg.Fetch, Answer: true})
	j.query = `SELECT a.w.start AS minute, a.n + b.n AS n
		FROM (SELECT TUMBLE(INTERVAL '1' MINUTE) AS w, COUNT(*) AS n FROM events GROUP BY w) a
		JOIN (SELECT TUMBLE(INTERVAL '1' MINUTE) AS w, COUNT(*) AS n FROM slow GROUP BY w) b ON a.w = b.w`
	j.Produce(j.in, 0, events(0, 1, 2)...)
	j.Produce(slow["topic"], 0, events(0, 1, 2)...)
	p := runScript(t, j.dir, fmt.Sprintf("CREATE TABLE slow (%s) WITH %s;\n%s", j.columns, slow, j.sql()), nil)
	hold.Await()
	time.Sleep(stall)
	hold.Release()
	j.finish(p, counts(2, 0, 1), " 0 late")
}

func TestABackfillWithOnePartitionHoursAheadTakesLittleMemory(t *testing.T) {
	// The partition that is ahead has 200 MB of messages, which would make 40 MB of state.
	const minutes, perMinute, pad, memory = 500, 100, 4000, 200 << 20
	j := newJob(t, 2).countByMinute(idleTimeout)
	j.query = strings.Replace(j.query, "COUNT(*)", "COUNT(DISTINCT lpad(id::VARCHAR, 800))", 1)
	producer := j.broker.Connect(t, kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.ProducerLinger(10*time.Millisecond))
	for first := 0; first < 2*minutes; first += minutes / 10 {
		var rows []string
		for id := first * perMinute; id < (first+minutes/10)*perMinute; id++ {
			rows = append(rows, fmt.Sprintf(`{"id":%d,"at":%q}`, id, stamp(time.Duration(id/perMinute)*time.Minute)))
		}
		partition := first / minutes
		producer.Produce(j.in, partition, padded(rows, partition*pad)...)
	}
	j.Produce(j.in, 1, events(2*minutes)...)
	// The partition that is behind comes to an end, and must then go idle.
	p := j.run("--memory", "64MiB")
	j.Await(j.out, 2*minutes)
	if process, err := procfs.NewProc(p.Cmd.Process.Pid); err == nil { // Only Linux tells.
		status, err := process.NewStatus()
		cluster.Must(t, err)
		if t.Logf("it took %d MiB", status.VmHWM>>20); status.VmHWM > memory {
			t.Errorf("that is more than %d MiB", memory>>20)
		}
	}
	j.finish(p, counts(perMinute, span(0, 2*minutes)...), " 0 late")
}

func TestASplitIsCaughtUpHoweverItsLogEnds(t *testing.T) {
	t.Parallel()
	// Each fills partition 0, and returns how many rows it leaves there.
	for name, fill := range map[string]func(*job) int{
		"in a commit marker": func(j *job) int {
			x := j.broker.Begin(j.t)
			x.Produce(j.in, 0, events(0)...)
			x.Commit()
			return 1
		},
		"in aborted records": func(j *job) int {
			j.Produce(j.in, 0, events(0)...)
			x := j.broker.Begin(j.t)
			x.Produce(j.in, 0, events(0, 9)...)
			x.Abort()
			return 1
		},
		"in a tombstone": func(j *job) int {
			j.Produce(j.in, 0, events(0)...)
			j.Send(&kgo.Record{Topic: j.in, Key: []byte("gone")})
			return 1
		},
		"with all its records deleted": func(j *job) int {
			j.Produce(j.in, 0, events(0, 0)...)
			j.Trim(j.in, 0, 2)
			return 0
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 2).countByMinute(idleTimeout)
			rows := fill(j)
			j.Produce(j.in, 1, events(0, 1, 2)...)
			j.group()
			_, conn := j.deploy()
			j.wantOutput(slices.Concat(counts(1+rows, 0), counts(1, 1)))
			j.awaitGroup(j.Ends(j.in)...)
			j.awaitStatus(conn, cells{"status": "running", "idle": "true", "lag_rows": "0", "late_rows": "0"})
		})
	}
}

func TestACompactedLogLosesNothingAndIsCaughtUp(t *testing.T) {
	j := newJob(t, 2, "cleanup.policy=compact", "segment.ms=1000", "min.cleanable.dirty.ratio=0.001").countByMinute(idleTimeout)
	j.group()
	sent := origin
	send := func(partition int32, key string, minute int) {
		// Each is too new for the segment before it, which can then be compacted.
		sent = sent.Add(time.Hour)
		j.Send(&kgo.Record{Topic: j.in, Partition: partition, Timestamp: sent, Key: []byte(key), Value: []byte(events(minute)[0])})
	}
	send(0, "a", 0)
	p := j.run()
	j.awaitGroup(1)
	interrupt(t, p)

	// The saved offset is left in a gap.
	for _, key := range []string{"b", "b", "b", "c"} {
		send(0, key, 0)
	}
	cluster.Eventually(t, func() error {
		if records := j.Read(j.in); len(records) != 3 {
			return fmt.Errorf("the log is not compacted: %v", records)
		}
		return nil
	})
	send(1, "d", 1)
	j.finish(j.run(), counts(3, 0), " 0 late")
}

func TestAnOpenTransactionKeepsItsPartitionFromIdling(t *testing.T) {
	j := newJob(t, 2).countByMinute(idleTimeout)
	j.group()
	x := j.broker.Begin(t)
	x.Produce(j.in, 0, events(0, 1)...)
	j.Produce(j.in, 1, events(0, 1, 2)...)
	p := j.run()
	j.awaitGroup(0)
	time.Sleep(stall)
	x.Commit()
	j.finish(p, counts(2, 0, 1), " 0 late")
}

func TestATransactionThatOpensWakesAnIdlePartition(t *testing.T) {
	j := newJob(t, 2).countByMinute(idleTimeout)
	j.Produce(j.in, 1, events(0, 1)...)
	_, conn := j.deploy()
	j.awaitStatus(conn, cells{"rows_out": "1", "idle": "true"})
	x := j.broker.Begin(t)
	x.Produce(j.in, 0, events(1)...)
	j.awaitStatus(conn, cells{"idle": "false", "lag_rows": "1"})
	j.Produce(j.in, 1, events(2)...)
	time.Sleep(stall)
	x.Commit()
	j.wantOutput(append(counts(1, 0), counts(2, 1)...))
}
