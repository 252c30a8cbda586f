package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
)

// keepLocating finds a leader for each split that has none, until the fetcher is closed.
func (f *fetcher) keepLocating() {
	for tries := 0; ; tries++ {
		f.mu.Lock()
		if len(f.failures) == 0 {
			tries = 0
		}
		for f.ctx.Err() == nil && (f.fatal != nil || !slices.ContainsFunc(f.splits, isAstray)) {
			f.astray.Wait()
		}
		again := len(f.failures) > 0
		f.mu.Unlock()
		if f.ctx.Err() != nil || again && !wait.Sleep(f.ctx, backoff(tries)) {
			return
		}
		f.locate()
	}
}

func isAstray(sp *split) bool { return sp.leader == noLeader }

// extent is a topic, with the first offset and the end of each partition, or -1.
type extent struct {
	topic
	starts, ends []int64
}

func (f *fetcher) locate() {
	// The splits come first: an extent from before a split's last fetch could end before it.
	var astray []*split
	f.change(func() {
		astray = slices.DeleteFunc(slices.Clone(f.splits), func(sp *split) bool { return !isAstray(sp) })
	})
	var e extent
	var err, unlisted error
	over := f.source.wait(unknown)
	if e.topic, err = f.client.describe(f.ctx); err == nil {
		var noEnds error
		e.starts, unlisted = f.client.offsets(f.ctx, e.topic, f.client.admin.ListStartOffsets)
		e.ends, noEnds = f.client.offsets(f.ctx, e.topic, f.client.admin.ListEndOffsets)
		unlisted = errors.Join(unlisted, noEnds)
	}
	over()
	f.change(func() {
		for _, sp := range astray {
			switch p := int(sp.partition); {
			case err != nil:
				f.fail(sp, err)
			case p >= len(e.leaders) || e.leaders[p] == noLeader:
				f.fail(sp, fmt.Errorf("partition %d has no leader", p))
			case e.starts[p] < 0 || e.ends[p] < 0:
				f.fail(sp, unlisted)
			default:
				f.place(sp, e)
			}
		}
	})
}

// place gives a split to its leader, if its offset is still there or the user does without.
func (f *fetcher) place(sp *split, e extent) {
	if lost, next := e.lost(sp, f.failures[sp]); lost == "" {
		sp.fetched.topic = e.id
	} else if f.source.SkipLost {
		sp.end = next
		sp.push(&block{next: position{e.id, next}, lost: lost})
	} else {
		f.fail(sp, fault.Lasting(fmt.Errorf("partition %d: %s\n  To go on from offset %d without them, give the table the option 'data_loss' = 'continue'",
			sp.partition, lost, next)))
		return
	}
	leader := e.leaders[sp.partition]
	if sp.leader = leader; !f.brokers[leader] {
		f.brokers[leader] = true
		f.tasks.Go(func() { f.keepFetching(leader) })
	}
	f.room.Broadcast()
}

// lost says which of a split's records are gone, if any are, and where it could go on.
func (e extent) lost(sp *split, failure error) (what string, next int64) {
	at, start, end := sp.fetched.offset, e.starts[sp.partition], e.ends[sp.partition]
	switch {
	case e.recreated(sp.fetched.topic):
		return fmt.Sprintf("the topic has been deleted and created again, and any records from offset %d of the old one are lost", at), start
	case at < start:
		return fmt.Sprintf("the records from offset %d to %d were deleted before they were read", at, start-1), start
	case at > end && errors.Is(failure, kerr.OffsetOutOfRange):
		return fmt.Sprintf("the log has been cut back, and the records from offset %d to %d are lost", end, at-1), end
	default:
		return "", at
	}
}
