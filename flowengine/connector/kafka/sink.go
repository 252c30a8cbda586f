package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/fault"
)

const (
	// idPrefix begins every transactional id, and so every marker's group.
	idPrefix = "weir-"
	// defaultBatchBytes is a broker's message.max.bytes, for a user who may not read the topic's.
	defaultBatchBytes = 1<<20 + 12
	// batchOverhead is at least what a batch of one record takes beyond its key and value.
	batchOverhead = 192
)

// Sink writes a topic.
type Sink struct {
	cluster
	pipeline string

	// Join sets these.
	batchBytes int
	newWriter  func() connector.Writer
	client     *client
	// own keeps this worker's id from one epoch to the next.
	own publisher
}

// NewSink returns a pipeline's, which has not connected yet.
func NewSink(config Config, host Host, pipeline string) *Sink {
	return &Sink{Config: config, host: host, pipeline: pipeline}
}

// id returns a worker's transactional id. The incarnation keeps pipelines of one name apart.
func (s *Sink) id(run connector.Run) string {
	return fmt.Sprintf("%s%s-%s-%d", idPrefix, s.pipeline, run.Incarnation, run.Worker)
}

// Check implements connector.Sink. It does create a topic that is missing, so that the
// next statement can read it.
func (s *Sink) Check(last connector.Run) error {
	return s.briefly(context.Background(), func(ctx context.Context, k *client) error {
		if _, _, err := k.prepare(ctx); err != nil || s.AtLeastOnce {
			return err
		}
		// An error says no more than an absent marker: publishing meets it again.
		fetched, _ := k.admin.FetchOffsets(ctx, s.id(last))
		if marker, ok := fetched.Lookup(s.Topic, markerPartition); ok && marker.At > int64(last.Epoch) {
			return overtaken(uint64(marker.At), last.Epoch)
		}
		return nil
	})
}

func overtaken(marker, epoch uint64) error {
	return fault.Lasting(fmt.Errorf("epoch %d has been published, and this checkpoint is of epoch %d: it is an old copy, and would repeat results\n"+
		"  To go on, use the latest checkpoint, or start afresh", marker, epoch))
}

// prepare creates the topic if it is missing, and returns it with its largest batch.
func (c *client) prepare(ctx context.Context) (t topic, batchBytes int, err error) {
	if t, err = c.describe(ctx); errors.Is(err, errNoTopic) {
		_, err = c.admin.CreateTopic(ctx, -1, -1, nil, c.topic)
		if refusal, ok := errors.AsType[*kerr.Error](err); ok && !refusal.Retriable && !errors.Is(err, kerr.TopicAlreadyExists) {
			return t, 0, fault.Lasting(fmt.Errorf("%w, and the broker does not let Weir create it: %s\n  To go on, create it, or check the 'topic'", errNoTopic, err.Error()))
		}
		t, err = c.describe(ctx)
	}
	if err != nil {
		return t, 0, err
	}
	described, err := c.admin.DescribeTopicConfigs(ctx, c.topic)
	if errors.Is(err, kerr.TopicAuthorizationFailed) {
		return t, defaultBatchBytes, nil
	} else if err != nil {
		return t, 0, err
	}
	batchBytes = defaultBatchBytes
	for _, resource := range described {
		for _, config := range resource.Configs {
			if size, err := strconv.Atoi(config.MaybeValue()); err == nil && config.Key == "max.message.bytes" {
				batchBytes = min(max(size, 512), connector.MaxLine)
			}
		}
		err = resource.Err
	}
	return t, batchBytes, err
}

// producing returns the options of any producer.
func (s *Sink) producing(batchBytes int, more ...kgo.Opt) []kgo.Opt {
	return append(more,
		kgo.DefaultProduceTopic(s.Topic), kgo.ProducerBatchMaxBytes(int32(batchBytes)), kgo.ProducerBatchCompression(s.Compression),
		kgo.ProducerLinger(0), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil))) // That hashes keys as the Java client does.
}

// Begin implements connector.Sink. What earlier attempts left open, publishing aborts.
func (*Sink) Begin(connector.Run, [][]byte) error { return nil }

// Join implements connector.Sink.
func (s *Sink) Join(ctx context.Context, run connector.Run) (err error) {
	_ = s.Close() // It never fails.
	s.own = publisher{sink: s, id: s.id(run)}
	s.newWriter = (&outbox{sink: s, ctx: ctx, first: run.Epoch + 1, staged: map[uint64]*parcel{}}).newWriter
	err = s.briefly(ctx, func(ctx context.Context, k *client) (err error) {
		_, s.batchBytes, err = k.prepare(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if s.AtLeastOnce {
		s.newWriter = func() connector.Writer { return &eagerWriter{sink: s, ctx: ctx, sent: newFlight()} }
	}
	s.client, err = s.dial(s.producing(s.batchBytes, kgo.MaxBufferedRecords(pieceRecords), kgo.MaxBufferedBytes(max(fullBytes, s.batchBytes)))...)
	return s.explain(err)
}

// MaxLine implements connector.Limited.
func (s *Sink) MaxLine() int { return s.batchBytes - batchOverhead }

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
			p := &s.own
			if r.ID != p.id {
				p = &publisher{sink: s, id: r.ID}
				defer p.close()
			}
			return p.publish(ctx, r)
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
