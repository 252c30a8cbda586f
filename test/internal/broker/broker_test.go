//go:build unix

package broker_test

import (
	"slices"
	"testing"

	"github.com/weirstream/weir/test/internal/broker"
)

func TestOnlyCommittedRecordsAreReadAndTheyOutliveAKill(t *testing.T) {
	b := broker.Start(t)
	c := b.Connect(t)
	topic := c.NewTopic(1)
	c.Produce(topic, 0, "plain")
	aborted, committed := b.Begin(t), b.Begin(t)
	aborted.Produce(topic, 0, "aborted")
	committed.Produce(topic, 0, "committed")
	aborted.Abort()
	committed.Commit()
	c.Grow(topic, 2)
	b.Pause()
	b.Resume()
	b.Restart(t)
	c.Produce(topic, 1, "later")
	b.Begin(t).Produce(topic, 1, "open")
	if got, want := broker.Values(c.Await(topic, 3)), []string{"plain", "committed", "later"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}
