package rowlog

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
)

func TestExpireDropsOnlyRowsThatAreOldAndRead(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, "a", "b")
		r.expire(2)
		r.expect("a b") // They have only now been sealed.
		r.add("p", 2, "c")
		r.expire(1)
		r.expect("a b c")
		r.expire(2)
		r.expect("c")
		must(r.t, r.replaceKeeper())
		r.expire(3)
		r.expect("")

		reader := NewReader(r.log)
		reader.Update(r.last())
		if _, err := reader.Cursor(0, 2).Read(nil, 100, nil); !errors.Is(err, ErrExpired) {
			r.t.Errorf("reading a dropped row gives %v", err)
		}
		r.owner = r.newOwner()
		r.add("p", 2, "c")
		r.add("p", 3, "d")
		r.expect("d")
	})
}

func TestExpireDropsNothingIfItCannotTellWhatIsNeeded(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, "a")
		r.expire(1)
		if err := r.keeper.Expire(r.t.Context(), 0, func() ([]uint64, error) { return nil, errInjected }); !errors.Is(err, errInjected) {
			r.t.Errorf("got %v", err)
		}
		r.expect("a")
	})
}

func TestManyRowsAreSealedWithoutWaiting(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		r.add("p", 1, strings.Repeat("a", segmentBytes))
		if last := r.last(); last.Segments.Len() != 1 || checkpoint.Size(last.Manifest) > 1<<10 {
			r.t.Errorf("the commit is %s", last.Encode())
		}
	})
}

// On a store that is slow to read, the next compaction is due whenever one ends.
func TestCompactionsDoNotCrowdOutSealing(t *testing.T) {
	inRig(t, func(call string, do func() error) error {
		time.Sleep(map[string]time.Duration{"open": 3 * time.Millisecond, "commit": time.Millisecond}[call])
		return do()
	}, func(r *rig) {
		for sequence := range uint64(1000) {
			if r.add("p", sequence, "a"); sequence%100 == 99 {
				must(r.t, r.keeper.Expire(r.t.Context(), 100*time.Millisecond, func() ([]uint64, error) { return make([]uint64, partitions), nil }))
			}
		}
		if r.last().Segments.Len() == 0 {
			r.t.Error("nothing was sealed, so nothing can expire")
		}
		time.Sleep(time.Minute)
		r.expect(strings.TrimSpace(strings.Repeat("a ", 1000)))
	})
}

func TestObjectsAndCommitsStayBounded(t *testing.T) {
	inRig(t, nil, func(r *rig) {
		for i := range uint64(1000) {
			if r.add(fmt.Sprint("p", i), 1, "a"); i%20 == 19 {
				r.expire(i)
				time.Sleep(10 * time.Minute)
			}
			if i%110 == 109 {
				must(r.t, r.replaceKeeper())
			}
			if last := r.last(); r.objects() > 30 || len(last.Encode()) > 3<<10 || checkpoint.Size(last.Manifest) > 8<<10 {
				r.t.Fatalf("after %d epochs there are %d objects, and the commit is %s", i, r.objects(), last.Encode())
			}
		}
	})
}

func TestAnIdleLogWritesNothing(t *testing.T) {
	writes := 0
	inRig(t, func(call string, do func() error) error {
		if call == "create" || call == "commit" {
			writes++
		}
		return do()
	}, func(r *rig) {
		r.add("p", 1, "a")
		r.expire(0)
		before := writes
		for range 30 {
			r.expire(0)
			r.add("p", 1, "a")
		}
		if writes != before {
			r.t.Errorf("half an hour with only repeats made %d writes", writes-before)
		}
	})
}
