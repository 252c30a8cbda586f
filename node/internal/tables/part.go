package tables

import (
	"slices"
	"time"

	"github.com/weirstream/weir/partition"
)

// role is what a node is to a partition.
type role int

const (
	stranger role = iota
	follower
	owner
)

// part is one partition, whatever the node's role.
type part struct {
	id partition.ID
	partition.Span
	since             uint64
	role              role
	pending, incoming bool

	// stock has whole copies of some or all of its keys, in order. It is never changed in place.
	stock []stock
	// vacant says that the disk is known to have none of its rows.
	vacant bool
	// readable says that it has had every write that was acknowledged before the node took up its
	// role. writable says that, as far as an owner knows, the table has no later changes to it.
	readable, writable bool
	// version grows when a read under way must not be answered, and doubts when a catching up under way is not enough.
	version, doubts uint64
	// fresh is when a follower last knew that it had everything.
	fresh time.Time
	job   *job
	heat  *heat
}

// doubt has a part catch up before it is next written.
func (p *part) doubt() { p.writable, p.doubts = false, p.doubts+1 }

// withdraw has it catch up before it is next read, too.
func (p *part) withdraw() {
	p.doubt()
	p.readable, p.fresh, p.version = false, time.Time{}, p.version+1
}

// copies returns one for each stretch of the part's keys, whole or not.
func (p *part) copies() (all []*stock) {
	from := p.From
	for _, s := range p.stock {
		if !slices.Equal(from, s.From) {
			all = append(all, &stock{From: from, To: s.From})
		}
		if all, from = append(all, &s), s.To; len(from) == 0 {
			return all
		}
	}
	if len(p.stock) == 0 || !slices.Equal(from, p.To) {
		all = append(all, &stock{From: from, To: p.To})
	}
	return all
}

func (p *part) whole() bool {
	return !slices.ContainsFunc(p.copies(), func(s *stock) bool { return !s.Whole })
}

// indexed reports whether a local index is complete in all of the part's stock.
func (p *part) indexed(id string) bool {
	return !slices.ContainsFunc(p.stock, func(s stock) bool { return !slices.Contains(s.Indexes, id) })
}

// epoch returns the one that all of a whole part has reached.
func (p *part) epoch() uint64 {
	least := p.stock[0].Epoch
	for _, s := range p.stock {
		least = min(least, s.Epoch)
	}
	return least
}

// restock makes a part's stock those of some copies that are whole, and joins the ones that are alike.
func (p *part) restock(copies []*stock) {
	p.stock = nil
	for _, s := range copies {
		if n := len(p.stock) - 1; !s.Whole {
			continue
		} else if n >= 0 && slices.Equal(p.stock[n].To, s.From) && p.stock[n].Epoch == s.Epoch && slices.Equal(p.stock[n].Indexes, s.Indexes) {
			p.stock[n].To = s.To
		} else {
			p.stock = append(p.stock, *s)
		}
	}
}
