package rowlog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
)

func TestANewOwnerKnowsRepeatsAndGaps(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, "a", "b")
		r.add("p", 3, "d")
		r.owner = r.newOwner()
		if got := [...]uint64{r.add("p", 1, "a", "b"), r.add("p", 2, "c"), r.add("p", 2, "c"), r.add("q", 1, "e")}; got != [...]uint64{2, 0, 1, 0} {
			r.t.Errorf("the repeats were %v", got)
		}
		r.expect("a b d c e")
	})
}

func TestAWriteThatIsTooOldForOnePartitionIsStoredInNone(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		_, err := r.owner.Append(r.t.Context(), Write{"p", window + 2, []Part{partOf(1, "new")}})
		must(r.t, err)
		if _, err := r.owner.Append(r.t.Context(), Write{"p", 1, []Part{partOf(0, "old"), partOf(1, "old")}}); !errors.Is(err, ErrTooOld) {
			r.t.Errorf("got %v", err)
		}
		r.expect("")
	})
}

func TestOnlyASilentProducerIsForgotten(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("silent", 1, "a")
		time.Sleep(30 * time.Minute)
		r.add("recent", 1, "b")
		time.Sleep(31 * time.Minute)
		r.add("other", 1, "c")
		r.owner = r.newOwner()
		r.add("recent", 1, "b")
		r.add("silent", 1, "a")
		r.expect("a b c a")
	})
}

func TestAnOwnerWhosePartitionWasWrittenElsewhereIsRefusedOnce(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, "a")
		old, large := r.owner, strings.Repeat("b", checkpoint.InlineBytes)
		r.owner = r.newOwner()
		r.add("p", 2, large)
		before := r.objects()
		if _, err := old.Append(r.t.Context(), Write{"p", 2, []Part{partOf(0, large)}}); !errors.Is(err, ErrStale) || r.objects() != before {
			r.t.Errorf("got %v, and %d objects after %d", err, r.objects(), before)
		}
		r.owner = old
		r.add("p", 2, large)
		r.expect("a " + large)
	})
}

func TestAnObjectOfAnEarlierAttemptIsNeverCommitted(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		owner := NewAppender(r.log, 0, func(b Batch) error {
			must(r.t, r.replaceKeeper()) // This deletes the batch's object.
			return r.keeper.Commit(r.t.Context(), b)
		})
		if _, err := owner.Append(r.t.Context(), Write{"p", 1, []Part{partOf(0, strings.Repeat("a", checkpoint.InlineBytes))}}); !errors.Is(err, ErrStale) {
			r.t.Errorf("got %v", err)
		}
		r.expect("")
	})
}

func TestWritesThatWaitShareACommitAndNoneIsSeenBeforeIt(t *testing.T) {
	allowed := make(chan chan struct{}, 1)
	inRig(t, func(call string, do func() error) error {
		if call == "commit" && len(allowed) > 0 {
			<-<-allowed
		}
		return do()
	}, func(r *rig) {
		proceed := make(chan struct{})
		allowed <- proceed
		var writing sync.WaitGroup
		for _, sequence := range []uint64{1, 1, 2, 3, 3} {
			writing.Go(func() { r.add("p", sequence, fmt.Sprint(sequence)) })
			synctest.Wait()
		}
		impatient, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		if _, err := r.owner.Append(impatient, Write{"p", 4, []Part{partOf(0, "4")}}); !errors.Is(err, context.DeadlineExceeded) {
			r.t.Errorf("a write that gave up got %v", err)
		}
		r.expect("")
		close(proceed)
		writing.Wait()
		if r.expect("1 2 3"); r.last().Epoch != 2 {
			r.t.Errorf("that took %d epochs", r.last().Epoch)
		}
	})
}
