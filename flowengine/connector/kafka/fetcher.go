package kafka

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// A split is fetched while it has less than its share of queueBytes, within these bounds.
	queueBytes            = 32 << 20
	leastShare, mostShare = 64 << 10, 1 << 20
	// A broker holds a fetch that finds nothing for longWait. A split that is left out of a
	// fetch cannot join it, so then the wait is shortWait.
	longWait, shortWait = 500 * time.Millisecond, 10 * time.Millisecond
	// parseApartBytes is the size of an answer that is worth a goroutine.
	parseApartBytes = 64 << 10
)

// fetcher fills the queues of one worker's splits of a topic. It has a goroutine for each
// broker, and one that finds the splits' leaders.
type fetcher struct {
	source *Source
	client *client
	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup
	// start is called by the first Read, when all the splits are there.
	start func()

	mu sync.Mutex
	// room is signalled when a split may have become ready to fetch, and astray when one has lost its leader.
	room, astray sync.Cond
	splits       []*split
	// share is fixed before fetching starts.
	share   int
	brokers map[int32]bool
	// wakes are called once the lock is let go.
	wakes []func()
	// fatal ends all splits, once their queues have been read.
	fatal error
	// failures has why the last fetch of a split failed. While it has any, mended ends the pipeline's wait.
	failures map[*split]error
	mended   func()
}

func newFetcher(s *Source) (*fetcher, error) {
	k, err := s.dial()
	if err != nil {
		return nil, err
	}
	f := &fetcher{source: s, client: k, brokers: map[int32]bool{}, failures: map[*split]error{}}
	f.room.L, f.astray.L = &f.mu, &f.mu
	f.ctx, f.cancel = context.WithCancel(context.Background())
	f.start = sync.OnceFunc(func() { f.tasks.Go(f.keepLocating) })
	return f, nil
}

// change calls do with the lock held, and then the readers that it has stirred.
func (f *fetcher) change(do func()) {
	f.mu.Lock()
	do()
	if failing := f.ctx.Err() == nil && len(f.failures) > 0; failing && f.mended == nil {
		f.mended = f.source.wait(f.why)
	} else if !failing && f.mended != nil {
		f.mended()
		f.mended = nil
	}
	wakes := f.wakes
	f.wakes = nil
	f.mu.Unlock()
	for _, wake := range wakes {
		wake()
	}
}

func (f *fetcher) why() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, sp := range f.splits {
		if err := f.failures[sp]; err != nil {
			return err
		}
	}
	return nil
}

func (f *fetcher) add(sp *split) {
	f.change(func() {
		sp.fetcher, f.splits = f, append(f.splits, sp)
		f.share = min(max(queueBytes/len(f.splits), leastShare), mostShare)
	})
}

// remove returns how many splits are left.
func (f *fetcher) remove(sp *split) (left int) {
	f.change(func() {
		f.splits = slices.DeleteFunc(f.splits, func(other *split) bool { return other == sp })
		left = len(f.splits)
	})
	return left
}

func (f *fetcher) close() {
	f.change(func() {
		f.cancel()
		f.room.Broadcast()
		f.astray.Broadcast()
	})
	f.tasks.Wait()
	f.client.Close()
}

// fail notes that a split cannot be fetched as it stands, with the lock held.
func (f *fetcher) fail(sp *split, err error) {
	if f.failures[sp] == nil {
		sp.stir()
	}
	f.failures[sp], sp.leader, sp.silent = err, noLeader, false
	f.astray.Signal()
	if isLasting(err) && f.fatal == nil {
		f.fatal = f.source.explain(err)
		for _, sp := range f.splits {
			sp.stir()
		}
	}
}

// keepFetching serves the splits that one broker leads.
func (f *fetcher) keepFetching(leader int32) {
	for round := 0; ; round++ {
		splits, asks, wait := f.hungry(leader, round)
		if splits == nil {
			return
		}
		sent, over := time.Now(), f.source.wait(unknown)
		answers, err := f.client.fetch(f.ctx, leader, wait, asks)
		if over(); err != nil {
			f.change(func() {
				for _, sp := range splits {
					f.fail(sp, err)
				}
			})
			continue
		}
		// A broker that had nothing looked last when the wait was over, however slow its answer.
		asOf := sent.Add(min(time.Since(sent), wait))
		var parsing sync.WaitGroup
		for i, answer := range answers {
			if take := func() { f.take(splits[i], asks[i], answer, asOf) }; len(answer.RecordBatches) > parseApartBytes {
				parsing.Go(take)
			} else {
				take()
			}
		}
		parsing.Wait()
	}
}

// hungry waits until some of a broker's splits have room. It returns nil when the fetcher is closed.
func (f *fetcher) hungry(leader int32, round int) (splits []*split, asks []ask, wait time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for ; f.ctx.Err() == nil; f.room.Wait() {
		wait = min(max(f.source.IdleTimeout/4, shortWait), longWait)
		for i := range f.splits {
			// Only the first partition with records gets a batch that is larger than it asks for, so they take turns.
			switch sp := f.splits[(i+round)%len(f.splits)]; {
			case sp.leader != leader:
			case sp.queued >= f.share, asks != nil && sp.fetched.topic != asks[0].from.topic:
				wait = shortWait
			default:
				splits, asks = append(splits, sp), append(asks, ask{sp.partition, sp.appetite(f.share), sp.fetched})
			}
		}
		if splits != nil {
			break
		}
	}
	return splits, asks, wait
}

// take queues what a broker has answered for a split.
func (f *fetcher) take(sp *split, a ask, answer *kmsg.FetchResponseTopicPartition, asOf time.Time) {
	p, err := parse(answer, a.from.offset, 2*f.share)
	b := &block{batches: p.batches, bytes: p.unpacked, next: position{a.from.topic, p.next}}
	sp.learn(p)
	f.change(func() {
		if err != nil {
			f.fail(sp, fmt.Errorf("partition %d, offset %d: %w", a.partition, a.from.offset, err))
			return
		}
		delete(f.failures, sp)
		if sp.end = max(sp.end, answer.LastStableOffset); b.next != a.from {
			sp.push(b)
		}
		// Records in a transaction that is still open are on their way, and so no silence.
		behind := sp.fetched.offset < answer.HighWatermark
		silent := !behind && answer.HighWatermark >= 0 && asOf.Sub(sp.heard) >= f.source.IdleTimeout
		if silent != sp.silent || behind != sp.behind {
			sp.silent, sp.behind = silent, behind
			sp.stir()
		}
	})
}
