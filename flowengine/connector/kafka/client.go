package kafka

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/internal/fault"
)

// cluster is a topic and the way to its brokers.
type cluster struct {
	Config
	host Host
	// refusal is why the latest try to connect to a broker failed, if it did. A producer
	// tries again by itself, and tells no one else.
	refusal atomic.Pointer[error]
}

// OnBrokerConnect implements kgo.HookBrokerConnect.
func (c *cluster) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if !errors.Is(err, context.Canceled) {
		c.refusal.Store(&err)
	}
}

// client is connections to the brokers, which are made when they are needed.
type client struct {
	*kgo.Client
	admin *kadm.Client
	topic string
}

func (c *cluster) dial(more ...kgo.Opt) (*client, error) {
	security, err := c.options(c.host)
	if err != nil {
		return nil, fault.Lasting(err)
	}
	k, err := kgo.NewClient(slices.Concat(security, more, []kgo.Opt{
		kgo.SeedBrokers(c.Servers...), kgo.ClientID("weir"), kgo.WithHooks(c), kgo.DisableClientMetrics(),
		// Requests fail soon, so that the status can say why while they are tried again.
		kgo.DialTimeout(5 * time.Second), kgo.RequestRetries(3 * len(c.Servers)), kgo.MetadataMinAge(250 * time.Millisecond),
		kgo.RetryBackoffFn(backoff),
	})...)
	if err != nil {
		return nil, fault.Lasting(err)
	}
	return &client{k, kadm.NewClient(k), c.Topic}, nil
}

// topic is how one stands in the cluster.
type topic struct {
	// id is new each time that the topic is created. Brokers before Kafka 2.8 leave it zero.
	id [16]byte
	// leaders has each partition's broker, or noLeader.
	leaders []int32
}

const noLeader = -1

var errNoTopic = errors.New("the topic does not exist")

func (c *client) describe(ctx context.Context) (t topic, err error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &c.topic}}
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return t, err
	}
	if len(response.Topics) != 1 || response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code {
		return t, errNoTopic
	}
	found := response.Topics[0]
	t = topic{id: found.TopicID, leaders: slices.Repeat([]int32{noLeader}, len(found.Partitions))}
	for _, p := range found.Partitions {
		if 0 <= p.Partition && int(p.Partition) < len(t.leaders) {
			t.leaders[p.Partition] = p.Leader
		}
	}
	return t, kerr.ErrorForCode(found.ErrorCode)
}

// recreated reports whether an id is that of an earlier topic with this one's name.
func (t topic) recreated(id [16]byte) bool {
	return id != t.id && id != [16]byte{} && t.id != [16]byte{}
}

// listing is one of kadm's ways to list offsets.
type listing = func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error)

// offsets lists one for each of a topic's partitions. With an error, some are -1.
func (c *client) offsets(ctx context.Context, t topic, list listing) ([]int64, error) {
	listed, err := list(ctx, c.topic)
	if shards, ok := errors.AsType[*kadm.ShardErrors](err); ok {
		err = shards.Errs[0].Err
	} else if err == nil {
		err = listed.Error()
	}
	offsets := slices.Repeat([]int64{-1}, len(t.leaders))
	for p := range offsets {
		if at, ok := listed.Lookup(c.topic, int32(p)); ok && at.Err == nil {
			offsets[p] = at.Offset
		} else if err == nil {
			err = kerr.LeaderNotAvailable
		}
	}
	return offsets, err
}

// groupOffsets returns those that a group has in the topic, once no transaction may change them.
func (c *client) groupOffsets(ctx context.Context, group string) (map[int32]kadm.Offset, error) {
	fetched, err := c.admin.FetchOffsets(kadm.RequireStable(ctx), group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return map[int32]kadm.Offset{}, nil
	} else if err != nil {
		return nil, err
	}
	offsets := map[int32]kadm.Offset{}
	for p, at := range fetched[c.topic] {
		if at.Err != nil {
			return nil, at.Err
		} else if at.At >= 0 {
			offsets[p] = at.Offset
		}
	}
	return offsets, nil
}
