package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxFetchBytes bounds an answer, unless its first batch is larger.
const maxFetchBytes = 16 << 20

// ask is what is wanted of one partition.
type ask struct {
	partition, bytes int32
	from             position
}

// fetch asks a partitions' leader for their committed records, and has it wait for some
// if there are none. Each answer is that of the ask in the same place.
//
// The client's own consumer does not say when a partition has nothing more, which a split
// must know to become idle.
func (c *client) fetch(ctx context.Context, leader int32, wait time.Duration, asks []ask) ([]*kmsg.FetchResponseTopicPartition, error) {
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes, request.IsolationLevel = int32(wait.Milliseconds()), 1, maxFetchBytes, 1
	wanted, places := kmsg.FetchRequestTopic{Topic: c.topic, TopicID: asks[0].from.topic}, make(map[int32]int, len(asks))
	for i, a := range asks {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.FetchOffset, p.PartitionMaxBytes = a.partition, a.from.offset, a.bytes
		wanted.Partitions, places[a.partition] = append(wanted.Partitions, p), i
	}
	request.Topics = []kmsg.FetchRequestTopic{wanted}
	response, err := request.RequestWith(ctx, c.Broker(int(leader)))
	if err != nil {
		return nil, err
	} else if response.ErrorCode != 0 {
		return nil, kerr.ErrorForCode(response.ErrorCode)
	}
	// A broker that throttles leaves partitions out, which is then no news of them.
	answers := slices.Repeat([]*kmsg.FetchResponseTopicPartition{{HighWatermark: -1, LastStableOffset: -1}}, len(asks))
	for _, t := range response.Topics {
		for i, p := range t.Partitions {
			if place, ok := places[p.Partition]; ok {
				answers[place] = &t.Partitions[i]
			}
		}
	}
	return answers, nil
}

// parser lends franz-go the memory for one answer's records, which are most of the garbage otherwise.
type parser struct {
	slab []kgo.Record
	// seen counts the records, with markers and aborted ones.
	seen int
}

var (
	parsers      = sync.Pool{New: func() any { return new(parser) }}
	decompressor = kgo.DefaultDecompressor()
)

// GetRecords implements kgo.PoolRecords.
func (p *parser) GetRecords(n int) []kgo.Record {
	if len(p.slab)+n > cap(p.slab) {
		p.slab = make([]kgo.Record, 0, max(n, 2*cap(p.slab)))
	}
	from := len(p.slab)
	p.slab, p.seen = p.slab[:from+n], p.seen+n
	return p.slab[from:][:n:n]
}

// PutRecords implements kgo.PoolRecords.
func (*parser) PutRecords([]kgo.Record) {}

// parsed is an answer's committed records, the offset after it, and how many records it had of any kind.
type parsed struct {
	records []*kgo.Record
	next    int64
	seen    int
}

// parse calls use, which must not keep the records, unless the answer is an error.
func (c *client) parse(a ask, answer *kmsg.FetchResponseTopicPartition, use func(parsed)) error {
	p, _ := parsers.Get().(*parser)
	defer func() {
		clear(p.slab)
		p.slab, p.seen = p.slab[:0], 0
		parsers.Put(p)
	}()
	options := kgo.ProcessFetchPartitionOpts{Offset: a.from.offset, IsolationLevel: kgo.ReadCommitted(), Topic: c.topic, Partition: a.partition, Pools: []kgo.Pool{p}}
	result, next := kgo.ProcessFetchPartition(options, answer, decompressor, nil)
	if result.Err == nil {
		use(parsed{result.Records, next, p.seen})
	}
	return result.Err
}
