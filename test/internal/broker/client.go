//go:build unix

package broker

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/test/internal/cluster"
)

// Client is a test's connection to the plaintext listener. Its own methods fail the test on an error.
type Client struct {
	// Kafka sends a record to the partition that the record names.
	Kafka *kgo.Client
	Admin *kadm.Client

	t      testing.TB
	broker *Broker
}

// Connect returns a client that is closed when the test ends.
func (b *Broker) Connect(t testing.TB, options ...kgo.Opt) *Client {
	t.Helper()
	defaults := []kgo.Opt{
		kgo.SeedBrokers(b.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerLinger(0), kgo.RetryBackoffFn(backoff), kgo.MetadataMinAge(backoff(0)), kgo.UnknownTopicRetries(-1),
	}
	client, err := kgo.NewClient(slices.Concat(defaults, options)...)
	cluster.Must(t, err)
	t.Cleanup(client.Close)
	return &Client{Kafka: client, Admin: kadm.NewClient(client), t: t, broker: b}
}

var names atomic.Int64

// Unique returns a name, for a topic or a group, that no other call in this process does.
func Unique(prefix string) string { return fmt.Sprint(prefix, "-", names.Add(1)) }

// NewTopic is CreateTopic with a Unique name, which it returns.
func (c *Client) NewTopic(partitions int, settings ...string) string {
	c.t.Helper()
	topic := Unique("topic")
	c.CreateTopic(topic, partitions, settings...)
	return topic
}

// CreateTopic returns once every partition answers. A setting is NAME=value.
func (c *Client) CreateTopic(topic string, partitions int, settings ...string) {
	c.t.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		configs[name] = &value
	}
	_, err := c.Admin.CreateTopic(c.t.Context(), int32(partitions), 1, configs, topic)
	cluster.Must(c.t, err)
	c.awaitPartitions(topic, partitions)
}

// Grow adds partitions to a topic until it has that many.
func (c *Client) Grow(topic string, partitions int) {
	c.t.Helper()
	responses, err := c.Admin.UpdatePartitions(c.t.Context(), partitions, topic)
	cluster.Must(c.t, err)
	cluster.Must(c.t, responses.Error())
	c.awaitPartitions(topic, partitions)
	c.Kafka.PurgeTopicsFromProducing(topic)
}

// DeleteTopic returns once the topic has gone.
func (c *Client) DeleteTopic(topic string) {
	c.t.Helper()
	_, err := c.Admin.DeleteTopic(c.t.Context(), topic)
	cluster.Must(c.t, err)
	cluster.Eventually(c.t, func() error {
		c.Kafka.PurgeTopicsFromClient(topic)
		if _, err := c.ends(topic); err == nil {
			return fmt.Errorf("%s is still there", topic)
		}
		return nil
	})
}

// Trim deletes a partition's records before an offset, as retention does.
func (c *Client) Trim(topic string, partition int, before int64) {
	c.t.Helper()
	var offsets kadm.Offsets
	offsets.AddOffset(topic, int32(partition), before, -1)
	responses, err := c.Admin.DeleteRecords(c.t.Context(), offsets)
	cluster.Must(c.t, err)
	cluster.Must(c.t, responses.Error())
}

// Ends returns the offset after the last record of each partition, committed or not.
func (c *Client) Ends(topic string) (ends []int64) {
	c.t.Helper()
	cluster.Eventually(c.t, func() (err error) {
		ends, err = c.ends(topic)
		return err
	})
	return ends
}

func (c *Client) ends(topic string) ([]int64, error) {
	listed, err := c.Admin.ListEndOffsets(c.t.Context(), topic)
	if err != nil {
		return nil, err
	} else if err := listed.Error(); err != nil {
		return nil, err
	}
	ends := make([]int64, len(listed[topic]))
	for partition, end := range listed[topic] {
		ends[partition] = end.Offset
	}
	return ends, nil
}

func (c *Client) awaitPartitions(topic string, partitions int) {
	c.t.Helper()
	cluster.Eventually(c.t, func() error {
		if ends := c.Ends(topic); len(ends) != partitions {
			return fmt.Errorf("%s has %d partitions, want %d", topic, len(ends), partitions)
		}
		return nil
	})
}

// Produce appends values with no key to a partition.
func (c *Client) Produce(topic string, partition int, values ...string) {
	c.t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: int32(partition), Value: []byte(value)}
	}
	c.Send(records...)
}

// Send returns once the broker has the records.
func (c *Client) Send(records ...*kgo.Record) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), cluster.Patience)
	defer cancel()
	cluster.Must(c.t, c.Kafka.ProduceSync(ctx, records...).FirstErr())
}

// Transaction is a client whose records all belong to one transaction.
type Transaction struct{ *Client }

// Begin returns a transaction that stays open until it is ended.
func (b *Broker) Begin(t testing.TB) Transaction {
	t.Helper()
	c := b.Connect(t, kgo.TransactionalID(Unique("transaction")), kgo.TransactionTimeout(5*cluster.Patience))
	cluster.Must(t, c.Kafka.BeginTransaction())
	return Transaction{c}
}

// Commit commits it.
func (x Transaction) Commit() {
	x.t.Helper()
	cluster.Must(x.t, x.Kafka.EndTransaction(x.t.Context(), kgo.TryCommit))
}

// Abort aborts it.
func (x Transaction) Abort() {
	x.t.Helper()
	cluster.Must(x.t, x.Kafka.EndTransaction(x.t.Context(), kgo.TryAbort))
}
