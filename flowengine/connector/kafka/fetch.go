package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxFetchBytes bounds an answer, unless its first batch is larger.
const maxFetchBytes = 16 << 20

// ask is what is wanted of one partition.
type ask struct {
	partition, bytes int32
	from             position
}

// detach copies the answers that are a small part of their response, which they would
// otherwise keep in memory for as long as their split is held back.
func detach(answers []*kmsg.FetchResponseTopicPartition) {
	total := 0
	for _, answer := range answers {
		total += len(answer.RecordBatches)
	}
	for _, answer := range answers {
		if 4*len(answer.RecordBatches) < total {
			answer.RecordBatches = append([]byte(nil), answer.RecordBatches...)
		}
	}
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
	detach(answers)
	return answers, nil
}
