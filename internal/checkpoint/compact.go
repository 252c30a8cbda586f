package checkpoint

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/weirstream/weir/internal/store"
)

const (
	// maxObjects is how many objects a manifest may list before the newest are merged.
	maxObjects = 24
	// slackBytes is the garbage that is not worth a compaction, however small the state.
	slackBytes = 64 << 10
	// mergeBytes is how much a merge may preload, which spares it a request for each partition of each object.
	mergeBytes = 64 << 20
)

// planCompaction decides whether to merge objects[from:], given an upper bound on
// the size of the live state. Merging everything once half of it is garbage, and
// otherwise only objects no larger than those after them, keeps both the space and
// the bytes rewritten in proportion to the work.
func planCompaction(objects []Object, live int64) (from int, ok bool) {
	total := Size(objects)
	if len(objects) > 1 && total > 2*live+slackBytes {
		return 0, true
	}
	if len(objects) <= maxObjects {
		return 0, false
	}
	for from < len(objects)-maxObjects/4 && 2*objects[from].Size > total {
		total -= objects[from].Size
		from++
	}
	return from, true
}

// merge folds some of a snapshot's addresses into one new object, after any first
// sections. With older set, that will stand on top of other objects.
func (s *Snapshot) merge(ctx context.Context, to store.Store, name string, addresses []Address, older bool, first ...Section) (Object, error) {
	return writeObject(to, name, func(add func(Section) error) error {
		if err := addAll(first)(add); err != nil {
			return err
		}
		// One process merges for all of a cluster's nodes, so it takes up to half of its cores.
		lanes := make([]Changes, max(runtime.GOMAXPROCS(0)/2, 1))
		for some := range slices.Chunk(addresses, len(lanes)) {
			err := atOnce(len(some), func(i int) error {
				lanes[i].Bytes = lanes[i].Bytes[:0]
				return s.fold(some[i], older, func(r Record) { lanes[i].Add(r, nil) })
			})
			for i, at := range some {
				if err = cmp.Or(err, ctx.Err()); err == nil {
					err = add(Section{at, lanes[i].Bytes})
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
