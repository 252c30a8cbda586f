package state

import (
	"math"
	"slices"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// Space is one of an operator's kinds of table, such as a side of a join.
type Space uint8

// Partition is all that one operator keeps for one partition: in each space, a
// table for each time. It refers to nothing outside, so it moves as one pointer.
type Partition struct {
	ID partition.ID
	// Due is the operator's note of the least watermark at which there may be work
	// here. Adding a table, as a restore also does, puts it back to the least time.
	Due int64
	// Notes are what the operator has worked out from the tables, in a type of its own. They
	// move with the partition, and are not checkpointed: a restored one has none.
	Notes any

	spaces  []space
	bytes   int
	changed []*Table
	dropped []checkpoint.Table
}

type space struct {
	shape  Shape
	tables []*Table // by time
	// spare is the last table dropped. The next pane is likely to be as large.
	spare *Table
}

// tableOverhead is about what an empty table and its place in a space take.
const tableOverhead = 256

// NewPartition returns an empty partition with a space for each shape.
func NewPartition(id partition.ID, shapes []Shape) *Partition {
	p := &Partition{ID: id, Due: math.MaxInt64, spaces: make([]space, len(shapes))}
	for i, shape := range shapes {
		p.spaces[i].shape = shape
	}
	return p
}

// Bytes returns the memory that the partition holds.
func (p *Partition) Bytes() int { return p.bytes }

// Tables returns the tables of a space with times in [from, to), oldest first,
// until the space's next change.
func (p *Partition) Tables(s Space, from, to int64) []*Table {
	all := p.spaces[s].tables
	if len(all) == 0 || from <= all[0].id.Time && all[len(all)-1].id.Time < to {
		return all
	}
	i, _ := p.spaces[s].search(from)
	j, _ := p.spaces[s].search(to)
	return all[i:j]
}

// Oldest returns the first table of a space, or nil.
func (p *Partition) Oldest(s Space) *Table {
	if tables := p.spaces[s].tables; len(tables) > 0 {
		return tables[0]
	}
	return nil
}

// Find returns the table of a time, or nil.
func (p *Partition) Find(s Space, time int64) *Table {
	if i, ok := p.spaces[s].search(time); ok {
		return p.spaces[s].tables[i]
	}
	return nil
}

// Table returns the table of a time, and adds it if there is none.
func (p *Partition) Table(s Space, time int64) *Table {
	sp := &p.spaces[s]
	i, ok := sp.search(time)
	if ok {
		return sp.tables[i]
	}
	t := sp.spare
	if sp.spare = nil; t == nil {
		t = NewTable(sp.shape)
		t.owner = p
	}
	t.id = checkpoint.Table{Space: uint8(s), Time: time}
	t.recharge()
	sp.tables = slices.Insert(sp.tables, i, t)
	p.Due = math.MinInt64
	return t
}

// search is written out because it runs for every row, and mostly ends at once.
func (s *space) search(time int64) (int, bool) {
	low, high := 0, len(s.tables)
	for mid := high - 1; low < high; mid = (low + high) / 2 {
		switch at := s.tables[mid].id.Time; {
		case at == time:
			return mid, true
		case at < time:
			low = mid + 1
		default:
			high = mid
		}
	}
	return low, false
}

// Drop removes the table of a time, if there is one.
func (p *Partition) Drop(s Space, time int64) {
	sp := &p.spaces[s]
	i, ok := sp.search(time)
	if !ok {
		return
	}
	t := sp.tables[i]
	// Close the gap from the front, since it is nearly always the oldest that goes.
	copy(sp.tables[1:i+1], sp.tables[:i])
	sp.tables[0], sp.tables = nil, sp.tables[1:]
	if t.saved > 0 {
		p.dropped = append(p.dropped, t.id)
	}
	t.Reset()
	p.release(sp.spare)
	sp.spare = t
}

// DropBefore removes the tables of a space that are older than a time.
func (p *Partition) DropBefore(s Space, time int64) {
	for t := p.Oldest(s); t != nil && t.Time() < time; t = p.Oldest(s) {
		p.Drop(s, t.Time())
	}
}

func (p *Partition) releaseSpares() {
	for i := range p.spaces {
		p.release(p.spaces[i].spare)
		p.spaces[i].spare = nil
	}
}

// release frees an empty table's memory, though p.changed may still point to it.
func (p *Partition) release(t *Table) {
	if t != nil {
		p.bytes -= t.charged
		*t = Table{}
	}
}

// recharge brings the partition's count of its memory up to date.
func (t *Table) recharge() {
	if t.owner != nil {
		size := tableOverhead + cap(t.arena) + t.tails.held + 8*len(t.slots)
		t.owner.bytes += size - t.charged
		t.charged = size
	}
}
