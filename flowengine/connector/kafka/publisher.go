package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/weirstream/weir/internal/fault"
)

const (
	// markerPartition is the one for which a group's offset is the last published epoch.
	markerPartition = 0
	// pieceRecords is how many records are handed to the client at a time.
	pieceRecords = 1 << 15
	// maxOverlong is how often an epoch's transaction may time out. An outage explains one or
	// two, and each try leaves aborted records in the topic.
	maxOverlong = 3
)

// publisher produces the receipts of one transactional id, each in a transaction that also
// sets the id's marker.
//
// Whoever holds the id may publish, even a node that has lost its place: a receipt is
// committed, so it does not matter who sends it, only that one does. Taking the id decides
// its predecessor's transaction and fences it, and only then is the marker read. So a
// publisher whose transaction commits has seen every earlier one.
type publisher struct {
	sink *Sink
	id   string
	// inherited says that the id is that of the incarnation which was backed up. That may have gone on to later epochs.
	inherited bool

	// client is nil unless the id was taken, and nothing has failed since.
	client *client
	topic  topic
	// implicit says that the brokers add a group to a transaction by themselves (KIP-890).
	implicit bool
	piece    []kgo.Record
}

func (p *publisher) publish(ctx context.Context, r receipt) error {
	overlong, limit := 0, p.sink.TransactionTimeout
	return p.sink.persist(ctx, func(progress func()) (err error) {
		defer func() {
			if err != nil {
				p.close()
			}
		}()
		if p.client == nil {
			if err := p.take(ctx); err != nil {
				return err
			}
			if published, err := p.published(ctx, r, progress); published || err != nil {
				return err
			}
		}
		start := time.Now()
		if err = p.transact(ctx, r, progress); err == nil || time.Since(start) <= limit {
			return err
		}
		if overlong++; overlong < maxOverlong {
			return err
		}
		return fault.Lasting(fmt.Errorf("publishing %s took longer than %s, %d times: %w\n  To go on, raise the 'transaction.timeout'",
			humanize.IBytes(uint64(len(r.records))), limit, overlong, err))
	})
}

func (p *publisher) close() {
	if p.client != nil {
		p.client.Close()
	}
	p.client, p.piece = nil, nil // The client may hold on to the piece.
}

func (p *publisher) take(ctx context.Context) error {
	s := p.sink
	k, err := s.dial()
	if err != nil {
		return err
	}
	defer k.Close()
	d, err := k.prepare(ctx)
	if p.topic = d.topic; err != nil {
		return err
	}
	if p.implicit, err = k.addsImplicitly(ctx); err != nil {
		return err
	}
	options := s.producing(d.batchBytes, kgo.TransactionalID(p.id), kgo.TransactionTimeout(s.TransactionTimeout),
		kgo.ManualFlushing(), kgo.MaxBufferedRecords(2*pieceRecords))
	if !p.implicit {
		versions := kversion.Stable()
		versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 4)
		options = append(options, kgo.MaxVersions(versions))
	}
	if p.client, err = s.dial(options...); err == nil {
		_, _, err = p.client.ProducerID(ctx)
	}
	return err
}

func (c *client) addsImplicitly(ctx context.Context) (bool, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "weir", "1"
	response, err := request.RequestWith(ctx, c)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(response.FinalizedFeatures, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool {
		return f.Name == "transaction.version" && f.MaxVersionLevel >= 2
	}), nil
}

// published reports whether a predecessor has published a receipt.
func (p *publisher) published(ctx context.Context, r receipt, progress func()) (bool, error) {
	offsets, err := p.client.groupOffsets(ctx, p.id)
	switch marker, found := offsets[markerPartition]; {
	case err != nil:
		return false, err
	case !found:
		return p.search(ctx, r, progress)
	case uint64(marker.At) > r.Epoch && !p.inherited:
		return false, overtaken(uint64(marker.At), r.Epoch)
	case uint64(marker.At) == r.Epoch && strings.HasPrefix(marker.Metadata, sumPrefix) && marker.Metadata != r.sum():
		return false, fault.Lasting(fmt.Errorf("epoch %d has been published with other rows, by a copy of this checkpoint\n"+
			"  To go on, use that copy alone, or start afresh", r.Epoch))
	default:
		return uint64(marker.At) >= r.Epoch, nil
	}
}

func (p *publisher) transact(ctx context.Context, r receipt, progress func()) error {
	if err := p.client.BeginTransaction(); err != nil {
		return err
	}
	for headers, rest := []kgo.RecordHeader{r.header()}, r.records; len(rest) > 0; progress() {
		for p.piece = p.piece[:0]; len(rest) > 0 && len(p.piece) < pieceRecords; headers = nil {
			var key, value []byte
			key, value, rest = cutRecord(rest)
			p.piece = append(p.piece, kgo.Record{Key: key, Value: value, Headers: headers})
		}
		sent := newFlight()
		sent.send(ctx, p.client, p.piece)
		if err := p.client.Flush(ctx); err != nil {
			return err
		} else if err := sent.land(ctx); err != nil {
			return err
		}
		clear(p.piece)
	}
	if err := p.mark(ctx, r); err != nil {
		return fmt.Errorf("cannot note the epoch in the group %s: %w", p.id, err)
	}
	return p.client.EndTransaction(ctx, kgo.TryCommit)
}

// mark sets the marker, within the transaction.
func (p *publisher) mark(ctx context.Context, r receipt) error {
	producer, producerEpoch, err := p.client.ProducerID(ctx)
	if err != nil {
		return err
	}
	if !p.implicit {
		add := kmsg.NewPtrAddOffsetsToTxnRequest()
		add.TransactionalID, add.ProducerID, add.ProducerEpoch, add.Group = p.id, producer, producerEpoch, p.id
		if response, err := add.RequestWith(ctx, p.client); err != nil {
			return err
		} else if response.ErrorCode != 0 {
			return kerr.ErrorForCode(response.ErrorCode)
		}
	}
	offset := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	offset.Partition, offset.Offset, offset.Metadata = markerPartition, int64(r.Epoch), new(r.sum())
	commit := kmsg.NewPtrTxnOffsetCommitRequest() // Its generation, -1, needs no member of the group.
	commit.TransactionalID, commit.ProducerID, commit.ProducerEpoch, commit.Group = p.id, producer, producerEpoch, p.id
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: p.sink.Topic, TopicID: p.topic.id, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}}}
	response, err := commit.RequestWith(ctx, p.client)
	if err != nil {
		return err
	} else if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return errNoAnswer
	}
	return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
}
