package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
)

// Startup says where a pipeline that has never run begins.
type Startup int

// The places.
const (
	Earliest Startup = iota
	Latest
	FromTimestamp
	GroupOffsets
)

// Reading is how one pipeline reads a topic.
type Reading struct {
	IdleTimeout time.Duration
	// Envelopes says that the query needs more of a message than its value.
	Envelopes bool
	// KeepBreaks says that the format tells a line break in a value from a tab.
	KeepBreaks bool
	// Peek leaves the group's offsets as they are.
	Peek bool
}

// Source reads a topic's committed records.
type Source struct {
	cluster
	Reading

	mu sync.Mutex
	// fetcher is that of the splits which have been resumed, and are not all closed.
	fetcher *fetcher

	// Only Tend uses these. copied has the offsets that the group was last given.
	tender *client
	copied map[int32]int64
	// lag is the last that could be measured.
	lag int64
}

// NewSource returns one that has not connected yet.
func NewSource(config Config, host Host, reading Reading) *Source {
	return &Source{Config: config, host: host, Reading: reading}
}

// Open implements connector.Source. Whether a saved offset is still there shows when it is read.
func (s *Source) Open(saved map[string][]byte) (splits []connector.Split, err error) {
	var t topic
	var starts []int64
	startup := s.Startup
	if len(saved) > 0 {
		startup = Earliest // A partition that has come since the pipeline began is read whole.
	}
	err = s.briefly(context.Background(), func(ctx context.Context, k *client) (err error) {
		if t, err = k.describe(ctx); errors.Is(err, errNoTopic) && len(saved) == 0 {
			// A topic that was created a moment ago may not have reached this broker.
			wait.Sleep(ctx, time.Second)
			if t, err = k.describe(ctx); errors.Is(err, errNoTopic) {
				return fault.Lasting(fmt.Errorf("%w\n  To go on, create it, or check the 'topic'", err))
			}
		}
		if err == nil {
			starts, err = s.starts(ctx, k, t, startup)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for p, start := range starts {
		sp := s.newSplit(int32(p), position{t.id, start})
		if data, ok := saved[sp.name]; ok {
			if sp.read, err = decodePosition(data); err != nil {
				return nil, err
			}
		}
		splits = append(splits, sp)
	}
	return splits, nil
}

func (s *Source) starts(ctx context.Context, k *client, t topic, startup Startup) ([]int64, error) {
	switch startup {
	case Latest:
		return k.offsets(ctx, t, k.admin.ListCommittedOffsets)
	case FromTimestamp:
		return k.offsets(ctx, t, func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error) {
			return k.admin.ListOffsetsAfterMilli(ctx, max(s.Since.UnixMilli(), 0), topics...)
		})
	}
	starts, err := k.offsets(ctx, t, k.admin.ListStartOffsets)
	if err != nil || startup == Earliest {
		return starts, err
	}
	committed, err := k.groupOffsets(ctx, s.Group)
	for p := range starts {
		if offset, ok := committed[int32(p)]; ok {
			starts[p] = offset.At
		}
	}
	return starts, err
}

// Resume implements connector.Source.
func (s *Source) Resume(name string, data []byte) (connector.Split, error) {
	partition, misnamed := partitionOf(name)
	at, err := decodePosition(data)
	if err := errors.Join(misnamed, err); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetcher == nil {
		if s.fetcher, err = newFetcher(s); err != nil {
			return nil, s.explain(err)
		}
	}
	sp := s.newSplit(partition, at)
	s.fetcher.add(sp)
	return sp, nil
}

// leave takes a split from the fetcher, which ends with its last.
func (s *Source) leave(sp *split) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetcher == sp.fetcher && s.fetcher.remove(sp) == 0 {
		s.fetcher.close()
		s.fetcher = nil
	}
}

// Tend implements connector.Tended. It copies the positions to the group.
func (s *Source) Tend(ctx context.Context, committed map[string][]byte) (survey connector.Survey, err error) {
	survey.Lag = s.lag
	if s.tender == nil {
		if s.tender, err = s.dial(); err != nil {
			return survey, s.explain(err)
		}
	}
	t, err := s.tender.describe(ctx)
	if err != nil {
		return survey, s.explain(err)
	}
	survey.Changed = len(t.leaders) != len(committed)
	ends, err := s.tender.offsets(ctx, t, s.tender.admin.ListEndOffsets)
	if err != nil {
		return survey, s.explain(err)
	}
	offsets := map[int32]int64{}
	s.lag = 0
	for p, end := range ends {
		if at, err := decodePosition(committed[splitName(s.Topic, int32(p))]); err == nil && !t.recreated(at.topic) {
			offsets[int32(p)], s.lag = at.offset, s.lag+max(end-at.offset, 0)
		}
	}
	if survey.Lag = s.lag; s.Group != "" && !s.Peek && !maps.Equal(offsets, s.copied) {
		err = s.copyToGroup(ctx, t, offsets)
	}
	return survey, s.explain(err)
}

func (s *Source) copyToGroup(ctx context.Context, t topic, offsets map[int32]int64) error {
	var commit kadm.Offsets
	for p, offset := range offsets {
		commit.Add(kadm.Offset{Topic: s.Topic, TopicID: t.id, Partition: p, At: offset, LeaderEpoch: -1})
	}
	err := s.tender.admin.CommitAllOffsets(ctx, s.Group, commit)
	if errors.Is(err, kerr.UnknownMemberID) {
		err = errors.New("other consumers are using it")
	}
	if err != nil {
		return fmt.Errorf("cannot copy the offsets to the group %s: %w", s.Group, err)
	}
	s.copied = offsets
	return nil
}

// Close implements connector.Tended.
func (s *Source) Close() {
	if s.tender != nil {
		s.tender.Close()
		s.tender = nil
	}
}
