package registry

import (
	"context"
	"fmt"
	"strconv"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// markKey has a number that only grows, and so shows an etcd that has been put back to an
// earlier time. A revision would not do: it changes when keys are copied or a snapshot is restored.
const markKey = "/weir/mark"

// BehindError says that etcd has a lower mark than it once had.
type BehindError struct {
	where     string
	Has, Want uint64
}

func (e *BehindError) Error() string {
	return fmt.Sprintf("%s is older than the store, as if it had come from a snapshot or a copy: its mark is %d, and has been %d", e.where, e.Has, e.Want)
}

// CheckMark is a BehindError unless etcd has reached a mark.
func (r *Registry) CheckMark(ctx context.Context, least uint64) error {
	_, _, err := r.mark(ctx, least)
	return err
}

func (r *Registry) mark(ctx context.Context, least uint64) (mark uint64, revision int64, _ error) {
	response, err := r.get(ctx, markKey)
	if err != nil {
		return 0, 0, err
	}
	for _, kv := range response.Kvs {
		if mark, err = strconv.ParseUint(string(kv.Value), 10, 64); err != nil {
			return 0, 0, fmt.Errorf("cannot read %s in etcd: %w", markKey, err)
		}
		revision = kv.ModRevision
	}
	if mark < least {
		return 0, 0, &BehindError{r.where, mark, least}
	}
	return mark, revision, nil
}

// AdvanceMark is CheckMark, and then stores and returns the next mark. From then on, the term
// can write to no etcd that lacks that one.
func (t *Term) AdvanceMark(ctx context.Context, least uint64) (uint64, error) {
	mark, revision, err := t.registry.mark(ctx, least)
	if err != nil {
		return 0, err
	}
	put := clientv3.OpPut(markKey, strconv.FormatUint(mark+1, 10))
	if revision, err = t.writeUnnoted(ctx, []clientv3.Op{put}, unchangedSince(markKey, revision)); err != nil {
		return 0, err
	}
	t.marked.Store(revision)
	return mark + 1, nil
}

// Wrote returns a channel that has a value once the term has made or tried a write, other than of a mark.
func (t *Term) Wrote() <-chan struct{} { return t.wrote }
