package leader

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
)

// markPace is the least time between marks, and so about how far etcd can go back unnoticed.
const markPace = time.Second

// marks notes in the store how far etcd has come. An etcd that had been put back to an
// earlier time would take all that was stored since for garbage.
type marks struct {
	turn singleflight.Group
	// latest is 0 until the term has found etcd to be no older than the store.
	latest atomic.Uint64
	// stored has those that are in the store.
	stored []uint64
}

// keepMarking makes a mark soon after each write, until the term ends.
func (l *Leader) keepMarking() {
	for failed := false; ; {
		if !failed {
			select {
			case <-l.term.Wrote():
			case <-l.ctx.Done():
				return
			}
		}
		// What fails here fails for tables and pipelines too, which say so.
		if failed = l.mark() != nil; !wait.Sleep(l.ctx, markPace) {
			return
		}
	}
}

// vouch comes before any commit or deletion. It fails unless etcd is known to be no older than the store.
func (l *Leader) vouch() error {
	if l.marks.latest.Load() > 0 {
		return nil
	}
	return l.mark()
}

func (l *Leader) mark() error {
	_, err, _ := l.marks.turn.Do("", func() (any, error) { return nil, l.nextMark() })
	if _, behind := errors.AsType[*registry.BehindError](err); behind {
		_, _ = l.Mirror.Refresh(l.ctx) // It may know better what has become of etcd.
		l.Mirror.Lose(err)
	}
	return err
}

func (l *Leader) nextMark() (err error) {
	m := &l.marks
	mark := m.latest.Load()
	if mark == 0 {
		if m.stored, mark, err = l.StoredMarks(); err != nil {
			return fmt.Errorf("cannot read the store: %w", err)
		}
	}
	// etcd goes first, so that the store is never ahead of the right one.
	if mark, err = l.term.AdvanceMark(l.ctx, mark); err != nil {
		return err
	}
	m.latest.Store(mark)
	if err := store.Put(l.Site.Store, site.MarkName(mark), strings.NewReader("")); err != nil {
		return fmt.Errorf("cannot write to the store: %w", err)
	}
	old := m.stored
	m.stored = []uint64{mark}
	for _, mark := range old {
		_ = l.Site.Store.Delete(site.MarkName(mark)) // One that stays does no harm, and goes in the next term.
	}
	return nil
}
