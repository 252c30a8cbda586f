package registry

import (
	"bytes"
	"sort"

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
