package registry

import (
	"bytes"
	"context"
	"sort"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weirstream/weir/partition"
)

// Layout is what the map of stored rows has besides. A partition's index in the map is its place in Ranges.
type Layout struct {
	Ranges []Range `json:"ranges,omitempty"`
	// Next is greater than every ID and Since there has been.
	Next uint64 `json:"next,omitempty"`
	// Dirs has the Home of each owner. A node of the same name with another is not that owner.
	Dirs map[string]string `json:"dirs,omitempty"`
	// Leaving names the nodes that may not yet know that they have lost partitions.
	Leaving []string `json:"leaving,omitempty"`
	// Indexes has the ids of those that are complete.
	Indexes []string `json:"indexes,omitempty"`
}

// Range is a partition of stored rows. It ends where the next begins.
type Range struct {
	ID    partition.ID `json:"id"`
	Start []byte       `json:"start,omitempty"`
	// Since is new whenever someone else may have written to these keys.
	Since uint64 `json:"since"`
	// Pending keeps its owner from serving it, since one of Leaving may still.
	Pending bool `json:"pending,omitempty"`
}

// Unowned returns the layout with nothing of who has or had its partitions.
func (l Layout) Unowned() Layout {
	unowned := Layout{Next: l.Next + 1, Indexes: l.Indexes}
	for _, at := range l.Ranges {
		unowned.Ranges = append(unowned.Ranges, Range{ID: at.ID, Start: at.Start, Since: l.Next})
	}
	return unowned
}

// Span returns the keys of the partition at an index.
func (l Layout) Span(i int) partition.Span {
	if i+1 == len(l.Ranges) {
		return partition.Span{From: l.Ranges[i].Start}
	}
	return partition.Span{From: l.Ranges[i].Start, To: l.Ranges[i+1].Start}
}

// Locate returns the index of a key's partition. There must be some.
func (l Layout) Locate(key []byte) int {
	return sort.Search(len(l.Ranges), func(i int) bool { return bytes.Compare(key, l.Ranges[i].Start) < 0 }) - 1
}

// Owner returns that of the partition at an index.
func (m Map) Owner(i int) string { return m.Nodes[m.Owners[i]] }

// MapRevision returns that of an id's map, as etcd has it now.
func (r *Registry) MapRevision(ctx context.Context, id string) (int64, error) {
	return r.revision(ctx, mapPrefix+id)
}

// CommitRevision does the same for its last commit.
func (r *Registry) CommitRevision(ctx context.Context, id string) (int64, error) {
	return r.revision(ctx, commitPrefix+id)
}

// revision returns a key's last, or 0 if there is no such key.
func (r *Registry) revision(ctx context.Context, key string) (int64, error) {
	response, err := r.get(ctx, key, clientv3.WithKeysOnly())
	if err != nil || len(response.Kvs) == 0 {
		return 0, err
	}
	return response.Kvs[0].ModRevision, nil
}

// Confirm fails unless the term still lasts.
func (t *Term) Confirm(ctx context.Context) error {
	return t.confirming.do(ctx, func() error {
		revision, err := t.registry.revision(ctx, leaderKey)
		if err == nil && revision != t.Number {
			return ErrFenced
		}
		return err
	})
}
