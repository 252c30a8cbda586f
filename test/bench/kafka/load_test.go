//go:build linux

package kafka_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	rowBytes = 130
	rowStart = `{"id":`
	// tick is how often the rows that have come due are sent. The wait is part of their delay.
	tick = time.Millisecond
	// mostAtOnce bounds a send after a stall.
	mostAtOnce = 8192
)

// ProduceSync cuts a linger short once it has all its rows, so they go in one request.
var producerOptions = []kgo.Opt{kgo.ProducerLinger(time.Second)}

func consumerOptions(topic string) []kgo.Opt {
	return []kgo.Opt{kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted())}
}

// schedule spaces rows evenly. A row's id says when it was due, however late it is sent.
type schedule struct {
	start  time.Time
	rate   int
	length time.Duration
}

func (s schedule) rows() int { return s.dueBy(s.length) }

func (s schedule) dueBy(elapsed time.Duration) int {
	return int(elapsed * time.Duration(s.rate) / time.Second)
}

func (s schedule) dueAt(id int) time.Duration {
	return time.Duration(id) * time.Second / time.Duration(s.rate)
}

// rowEnds returns what may follow an id, to make a row of about rowBytes.
func rowEnds() []string {
	ends := make([]string, 1009)
	for i := range ends {
		end := fmt.Sprintf(`,"user_id":"user-%d","ad":%d,"at":"2024-03-01T10:%02d:%02d.%03d","page":"/`,
			rand.N(1_000_000), rand.N(10_000), rand.N(60), rand.N(60), rand.N(1000))
		ends[i] = end + strings.Repeat("p", rowBytes-len(rowStart+"1000000"+end+`"}`)) + `"}`
	}
	return ends
}

func (s schedule) send(ctx context.Context, producer *kgo.Client, topic string) error {
	ends, records := rowEnds(), make([]*kgo.Record, mostAtOnce)
	for i := range records {
		records[i] = &kgo.Record{}
	}
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for id := 0; id < s.rows(); {
		now := time.Now()
		due := records[:min(s.dueBy(now.Sub(s.start))-id, s.rows()-id, mostAtOnce)]
		for _, record := range due {
			row := strconv.AppendInt(append(record.Value[:0], rowStart...), int64(id), 10)
			*record = kgo.Record{Topic: topic, Partition: int32(id % partitions), Timestamp: now, Value: append(row, ends[id%len(ends)]...)}
			id++
		}
		if err := producer.ProduceSync(ctx, due...).FirstErr(); err != nil {
			return err
		}
		<-ticker.C
	}
	return nil
}

// receive wants each expected row once, and returns the delays of those from some id on.
func (s schedule) receive(ctx context.Context, consumer *kgo.Client, expected func(id int) bool, from int) ([]time.Duration, error) {
	awaited, missing := make([]bool, s.rows()), 0
	for id := range awaited {
		if awaited[id] = expected(id); awaited[id] {
			missing++
		}
	}
	delays := make([]time.Duration, 0, missing)
	ctx, cancel := context.WithTimeout(ctx, s.length+cluster.Patience)
	defer cancel()
	for missing > 0 {
		fetches := consumer.PollFetches(ctx)
		now := time.Since(s.start)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("%d rows are missing: %w", missing, err)
		}
		for record := range fetches.RecordsAll() {
			digits, _, _ := bytes.Cut(bytes.TrimPrefix(record.Value, []byte(rowStart)), []byte(","))
			id, err := strconv.Atoi(string(digits))
			if err != nil || id >= len(awaited) || !awaited[id] {
				return nil, fmt.Errorf("a row is wrong or repeated: %s", record.Value)
			}
			awaited[id] = false
			if missing--; id >= from {
				delays = append(delays, now-s.dueAt(id))
			}
		}
	}
	return delays, nil
}
