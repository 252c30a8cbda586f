//go:build unix

package kafka_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	impressions, clicks = "raw_ad_impressions", "raw_ad_clicks"
	trafficPartitions   = 4
	// Each beat of the clock sends a stride of event time, with rows for every partition.
	beat, stride = 50 * time.Millisecond, 20 * time.Second
)

// traffic keeps sending the guide's impressions and clicks, out of order but never late.
type traffic struct {
	client *broker.Client
	random *rand.Rand
	now    time.Duration
	// rows has all that were sent, by topic.
	rows map[string][]string
	stop func() error
}

func startTraffic(t *testing.T, client *broker.Client) *traffic {
	tr := &traffic{client: client, random: rand.New(rand.NewPCG(1, 2)), rows: map[string][]string{}}
	stopping, stopped := make(chan struct{}), make(chan error)
	go func() { stopped <- tr.flow(t.Context(), stopping) }()
	tr.stop = sync.OnceValue(func() error {
		close(stopping)
		return <-stopped
	})
	t.Cleanup(func() { _ = tr.stop() }) // Either end has told of its error, or the test has failed.
	return tr
}

func (tr *traffic) flow(ctx context.Context, stopping <-chan struct{}) error {
	for ticks := time.Tick(beat); ; {
		var records []*kgo.Record
		for second := range int32(stride / time.Second) {
			tr.now += time.Second
			records = append(records, tr.record(impressions, second), tr.record(impressions, second+1), tr.record(clicks, second))
		}
		for _, record := range records {
			tr.rows[record.Topic] = append(tr.rows[record.Topic], string(record.Value))
		}
		if err := tr.client.Kafka.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-stopping:
			return nil
		}
	}
}

func (tr *traffic) record(topic string, turn int32) *kgo.Record {
	at := origin.Add(tr.now - time.Duration(tr.random.IntN(1900))*time.Millisecond).Format(time.RFC3339Nano)
	id, ad := tr.random.Uint32(), tr.random.IntN(12)
	// Some ads are never clicked.
	row := fmt.Sprintf(`{"click_id":"c%d","impression_id":"i%[1]d","ad_id":%d,"click_time":%q}`, id, ad%9, at)
	if topic == impressions {
		row = fmt.Sprintf(`{"impression_id":"i%d","ad_id":%d,"campaign_id":%d,"user_id":"u%d","impression_time":%q}`, id, ad, ad%5, tr.random.IntN(60), at)
	}
	return &kgo.Record{Topic: topic, Partition: turn % trafficPartitions, Value: []byte(row)}
}

// end stops the traffic, and closes its windows with a later row in every partition. Those are not in rows.
func (tr *traffic) end(t *testing.T) {
	t.Helper()
	cluster.Must(t, tr.stop())
	// They are in the middle of a minute, so that none closes the window of another.
	tr.now = tr.now.Truncate(time.Minute) + 24*time.Hour + 30*time.Second
	var records []*kgo.Record
	for partition := range int32(trafficPartitions) {
		records = append(records, tr.record(impressions, partition), tr.record(clicks, partition))
	}
	tr.client.Send(records...)
}
