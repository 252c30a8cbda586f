package partition

import (
	"math/bits"
	"slices"
)

// The number of partitions of a pipeline.
const (
	DefaultCount = 256
	MaxCount     = 1 << 16
)

// ID names a partition within its pipeline.
type ID uint32

// Map says who owns each partition. The partitions cut the range of hashes into
// equal parts, in the order of their ids. A Map never changes.
type Map struct {
	owners []int
}

// Even returns a map of count partitions, dealt evenly to the owners 0 to owners-1.
func Even(count, owners int) Map {
	m := Map{owners: make([]int, count)}
	for id := range m.owners {
		m.owners[id] = id * owners / count
	}
	return m
}

// Of returns the map in which each partition has the owner at its index.
func Of(owners []int) Map { return Map{owners: slices.Clone(owners)} }

// Len returns the number of partitions.
func (m Map) Len() int { return len(m.owners) }

// Locate returns the partition whose range holds hash.
func (m Map) Locate(hash uint64) ID { return locate(hash, len(m.owners)) }

func locate(hash uint64, count int) ID {
	id, _ := bits.Mul64(hash, uint64(count))
	return ID(id)
}

// Owner returns the owner of a partition.
func (m Map) Owner(id ID) int { return m.owners[id] }
