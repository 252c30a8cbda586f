package state

import (
	"github.com/weirstream/weir/partition"
)

// Keyed is the partitions of one operator that one thread owns.
type Keyed struct {
	ranges partition.Map
	byID   []*Partition // nil for those owned by others
	owned  []*Partition
}

// NewKeyed returns a state that owns none of m's partitions yet.
func NewKeyed(m partition.Map) *Keyed {
	return &Keyed{ranges: m, byID: make([]*Partition, m.Len())}
}

// Of returns the partition of a routing key's hash, which must be attached.
func (k *Keyed) Of(hash uint64) *Partition { return k.byID[k.ranges.Locate(hash)] }

// Owned returns the attached partitions.
func (k *Keyed) Owned() []*Partition { return k.owned }

// Attach takes a partition on.
func (k *Keyed) Attach(p *Partition) {
	k.byID[p.ID] = p
	k.owned = append(k.owned, p)
}

// Bytes returns the memory that the attached partitions hold.
func (k *Keyed) Bytes() int {
	bytes := 0
	for _, p := range k.owned {
		bytes += p.bytes
	}
	return bytes
}
