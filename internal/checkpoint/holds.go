package checkpoint

import (
	"slices"

	"github.com/weirstream/weir/partition"
)

// Partitions has a bit for each of an object's, by its id modulo 256. With none, they are not known.
// Without it, every node would open the objects of every other to find its few partitions.
type Partitions [4]uint64

func (p *Partitions) add(id partition.ID) { p[id/64%4] |= 1 << (id % 64) }

// MayHold is false only if the object has no record of a partition.
func (o Object) MayHold(id partition.ID) bool {
	return o.Holds == Partitions{} || o.Holds[id/64%4]&(1<<(id%64)) != 0
}

// Holding returns the objects that may have records of any of some partitions.
func Holding(objects []Object, ids []partition.ID) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return !slices.ContainsFunc(ids, o.MayHold) })
}
