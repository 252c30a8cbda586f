//go:build unix

package broker_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

func TestBroker(t *testing.T) {
	b := broker.Start(t)
	t.Run("a gate holds requests or their answers", func(t *testing.T) { testGate(t, b) })
	t.Run("only committed records are read", func(t *testing.T) { testRead(t, b) })
}

func testRead(t *testing.T, b *broker.Broker) {
	c := b.Connect(t)
	topic := c.NewTopic(1)
	c.Produce(topic, 0, "plain")
	aborted, committed := b.Begin(t), b.Begin(t)
	aborted.Produce(topic, 0, "aborted")
	committed.Produce(topic, 0, "committed")
	aborted.Abort()
	committed.Commit()
	c.Grow(topic, 2)
	c.Produce(topic, 1, "later")
	b.Begin(t).Produce(topic, 1, "open")
	if got, want := broker.Values(c.Await(topic, 3)), []string{"plain", "committed", "later"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func testGate(t *testing.T, b *broker.Broker) {
	c, gate := b.Connect(t), b.NewGate(t)
	for _, answer := range []bool{false, true} {
		topic, want := c.NewTopic(1), map[bool]int64{false: 0, true: 1}[answer]
		hold, acknowledged := gate.Hold(broker.Point{Key: kmsg.Produce, Answer: answer}), make(chan error, 1)
		sender := b.Connect(t, kgo.SeedBrokers(gate.Address))
		sender.Kafka.Produce(t.Context(), &kgo.Record{Topic: topic}, func(_ *kgo.Record, err error) { acknowledged <- err })
		hold.Await()
		if got := c.Ends(topic)[0]; got != want || len(acknowledged) > 0 {
			t.Errorf("the topic has %d records, want %d; %d were acknowledged", got, want, len(acknowledged))
		}
		hold.Release()
		cluster.Must(t, <-acknowledged)
	}
}
