package kafka

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/fault"
)

// Verdict is what the user says of an epoch that may or may not have been published.
type Verdict int

// The verdicts.
const (
	Ask Verdict = iota
	Repeat
	Skip
)

// header is on the first record of a receipt's transaction.
func (r receipt) header() kgo.RecordHeader {
	return kgo.RecordHeader{Key: "weir.epoch", Value: fmt.Appendf(nil, "%s/%d", r.ID, r.Epoch)}
}

// search looks in the topic for a receipt whose id has no marker. It may never have had one,
// or the broker has let it expire.
func (p *publisher) search(ctx context.Context, r receipt, progress func()) (published bool, err error) {
	k := p.client
	ends, err := k.offsets(ctx, p.topic, k.admin.ListEndOffsets)
	if err != nil {
		return false, err
	}
	starts, err := k.offsets(ctx, p.topic, k.admin.ListStartOffsets)
	if err != nil {
		return false, err
	}
	before := make([]int64, len(ends))
	if !p.topic.recreated([16]byte(r.Topic)) {
		copy(before, r.Ends)
	}
	doubt := -1
	for partition, end := range ends {
		found, seen, err := p.scan(ctx, int32(partition), max(before[partition], starts[partition]), end, r.header(), progress)
		if found || err != nil {
			return found, err
		}
		// Retention or compaction may have taken the record with the header.
		if seen < end-before[partition] {
			doubt = partition
		}
	}
	if doubt >= 0 && p.sink.Unconfirmed == Ask {
		return false, fault.Lasting(fmt.Errorf("cannot tell whether epoch %d was published: the group %s has no offset, "+
			"and records after offset %d of partition %d have been deleted\n  To go on, give the streaming table the option "+
			"'unconfirmed' = 'repeat', which may double the epoch's results, or 'skip', which may lose them", r.Epoch, p.id, before[doubt], doubt))
	}
	return doubt >= 0 && p.sink.Unconfirmed == Skip, nil
}

// scan looks for a committed record with a header between two offsets, and counts those
// offsets that still have a record. It fails while a transaction is open there.
func (p *publisher) scan(ctx context.Context, partition int32, from, end int64, header kgo.RecordHeader, progress func()) (found bool, seen int64, err error) {
	gaps := int64(0)
	for at := from; at < end; progress() {
		answers, err := p.client.fetch(ctx, p.topic.leaders[partition], longWait, []ask{{partition, mostShare, position{p.topic.id, at}}})
		if err != nil {
			return false, 0, err
		}
		read, err := parse(answers[0], at, maxFetchBytes)
		switch {
		case err != nil:
			return false, 0, err
		case read.next == at:
			return false, 0, fmt.Errorf("another producer's transaction is open at offset %d of partition %d, and must end before the first results are published", at, partition)
		case slices.ContainsFunc(read.batches, func(b kmsg.RecordBatch) bool { return hasHeader(b, header) }):
			return true, 0, nil
		}
		gaps, at = gaps+max(read.next-at-int64(read.seen), 0), read.next
	}
	return false, end - from - gaps, nil
}

func hasHeader(b kmsg.RecordBatch, header kgo.RecordHeader) bool {
	for r := new(record); r.cut(&b); {
		if slices.ContainsFunc(r.readHeaders(), func(h connector.Header) bool { return h.Name == header.Key && bytes.Equal(h.Value, header.Value) }) {
			return true
		}
	}
	return false
}
