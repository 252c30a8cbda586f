package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/fault"
)

const (
	// idPrefix begins every transactional id, and so every marker's group.
	idPrefix = "weir-"
	// batchOverhead is at least what a batch of one record takes beyond its key and value.
	batchOverhead = 192
)

// Sink writes a topic.
type Sink struct {
	cluster
	pipeline string
	// spares has the memory of a receipt that has been published, for the epoch after next.
	spares chan []byte

	// incarnation is set by Begin, for the receipts that were committed before.
	incarnation string

	// Join sets these.
	destination destination
	newWriter   func() connector.Writer
	client      *client
	// own keeps this worker's id from one epoch to the next.
	own publisher
}

// NewSink returns a pipeline's, which has not connected yet.
func NewSink(config Config, host Host, pipeline string) *Sink {
	return &Sink{Config: config, host: host, pipeline: pipeline, spares: make(chan []byte, 1)}
}

// id returns a worker's transactional id. The incarnation keeps pipelines of one name apart.
func (s *Sink) id(run connector.Run) string {
	return fmt.Sprintf("%s%s-%s-%d", idPrefix, s.pipeline, run.Incarnation, run.Worker)
}

// Check implements connector.Sink. It does create a topic that is missing, so that the
// next statement can read it.
func (s *Sink) Check(last connector.Run) error {
	return s.briefly(context.Background(), func(ctx context.Context, k *client) error {
		if _, err := s.prepare(ctx, k); err != nil || s.AtLeastOnce {
			return err
		}
		if last.Attempt == 0 {
			// No one has the id yet, so taking it harms no one, and shows a missing permission before any input is read.
			p := publisher{sink: s, id: s.id(last)}
			defer p.close()
			if err := p.take(ctx); err != nil && isLasting(err) {
				return err
			}
			return nil
		}
		// An error says no more than an absent marker: publishing meets it again.
		fetched, _ := k.admin.FetchOffsets(ctx, s.id(last))
		if marker, ok := fetched.Lookup(s.Topic, markerPartition); ok && marker.At > int64(last.Epoch) {
			return overtaken(uint64(marker.At), last.Epoch)
		}
		return nil
	})
}

func (s *Sink) prepare(ctx context.Context, k *client) (destination, error) {
	d, err := k.prepare(ctx)
	if d.compacted && !s.Keyed {
		return d, fault.Lasting(errors.New("the topic is compacted, and takes no message without a key\n  To go on, give the streaming table a 'key'"))
	}
	return d, err
}

func overtaken(marker, epoch uint64) error {
	return fault.Lasting(fmt.Errorf("epoch %d has been published, and this checkpoint is of epoch %d: it is an old copy, and would repeat results\n"+
		"  To go on, use the latest checkpoint, or start afresh", marker, epoch))
}

// producing returns the options of any producer.
func (s *Sink) producing(batchBytes int, more ...kgo.Opt) []kgo.Opt {
	return append(more,
		kgo.DefaultProduceTopic(s.Topic), kgo.ProducerBatchMaxBytes(int32(batchBytes)), kgo.ProducerBatchCompression(s.Compression),
		kgo.ProducerLinger(0), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil))) // That hashes keys as the Java client does.
}

// Begin implements connector.Sink. What earlier attempts left open, publishing aborts.
func (s *Sink) Begin(run connector.Run, _ [][]byte) error {
	s.incarnation = run.Incarnation
	return nil
}

// Join implements connector.Sink.
func (s *Sink) Join(ctx context.Context, run connector.Run) (err error) {
	_ = s.Close() // It never fails.
	s.own = publisher{sink: s, id: s.id(run)}
	if s.AtLeastOnce {
		s.newWriter = func() connector.Writer { return &eagerWriter{sink: s, ctx: ctx, sent: newFlight()} }
	} else {
		s.newWriter = (&outbox{sink: s, ctx: ctx, first: run.Epoch + 1, staged: map[uint64]*parcel{}}).newWriter
	}
	err = s.briefly(ctx, func(ctx context.Context, k *client) (err error) {
		s.destination, err = s.prepare(ctx, k)
		return err
	})
	if err != nil {
		return err
	}
	var options []kgo.Opt
	if batchBytes := s.destination.batchBytes; s.AtLeastOnce {
		options = s.producing(batchBytes, kgo.MaxBufferedRecords(pieceRecords), kgo.MaxBufferedBytes(max(fullBytes, batchBytes)))
	}
	s.client, err = s.dial(options...)
	return s.explain(err)
}

// Limits implements connector.Limited.
func (s *Sink) Limits() connector.Limits {
	return connector.Limits{MaxLine: s.destination.batchBytes - batchOverhead, NeedsKey: s.destination.compacted}
}

// NewWriter implements connector.Sink.
func (s *Sink) NewWriter() connector.Writer { return s.newWriter() }

// Publish implements connector.Sink. After a crash it is given every worker's receipt.
func (s *Sink) Publish(ctx context.Context, receipts [][]byte) error {
	// They go side by side, since a search waits for the transactions of the others to be decided.
	group, ctx := errgroup.WithContext(ctx)
	for _, data := range receipts {
		group.Go(func() error {
			r, err := decodeReceipt(data)
			if err != nil {
				return err
			}
			if r.ID != s.own.id {
				p := publisher{sink: s, id: r.ID, inherited: s.incarnation != "" && !strings.Contains(r.ID, "-"+s.incarnation+"-")}
				defer p.close()
				return p.publish(ctx, r)
			}
			if err := s.own.publish(ctx, r); err != nil {
				return err
			}
			select {
			case s.spares <- data[:0]:
			default:
			}
			return nil
		})
	}
	return group.Wait()
}

// Close implements connector.Sink.
func (s *Sink) Close() error {
	if s.client != nil {
		s.client.Close()
	}
	s.own.close()
	s.client = nil
	return nil
}
