package tables

import (
	"context"
	"time"

	"github.com/weirstream/weir/partition"
)

// reading is the parts that a read has begun in.
type reading struct {
	*layout
	parts []seen
	// owned says that the node owns some, and staleness is that of the oldest that it follows.
	owned     bool
	staleness time.Duration
}

type seen struct {
	*part
	version uint64
}

// needs are what a read asks of its parts.
type needs struct {
	// index is the id of a local one, and stale how old a follower's rows may be.
	index string
	stale time.Duration
}

// begin starts a read of some spans, unless the node cannot answer for all of them.
func (r *replica) begin(spans []partition.Span, n needs) (reading, error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	read := reading{layout: r.layout}
	if read.Ranges == nil {
		return read, refusal("node %s has no map yet", r.host.Name)
	}
	for _, span := range spans {
		for i := read.Locate(span.From); i < len(read.Ranges) && span.Below(read.Ranges[i].Start); i++ {
			p := read.layout.parts[i]
			if len(read.parts) > 0 && read.parts[len(read.parts)-1].part == p {
				continue
			}
			if err := r.admit(&read, p, n); err != nil {
				return read, err
			}
			read.parts = append(read.parts, seen{p, p.version})
		}
	}
	return read, nil
}

func (r *replica) admit(read *reading, p *part, n needs) error {
	switch {
	case p.role == follower && n.stale > 0:
		age := time.Since(p.fresh)
		// A table with no commits gives a follower no cause to look by itself.
		if age > n.stale/2 && !r.committed.Swap(true) {
			r.news.Raise()
		}
		if read.staleness = max(read.staleness, age); age > n.stale {
			return refusal("node %s is too far behind in partition %d", r.host.Name, p.id)
		}
	case p.role != owner || p.pending:
		return r.unready(p)
	default:
		read.owned = true
	}
	if !p.readable || n.index != "" && !p.indexed(n.index) {
		return r.unready(p)
	}
	return nil
}

// unready is the refusal for a part, with the lock held.
func (r *replica) unready(p *part) error {
	switch {
	case p.role != owner:
		return refusal("node %s does not own partition %d", r.host.Name, p.id)
	case r.trouble != nil:
		return refusal("node %s cannot load partition %d: %v", r.host.Name, p.id, r.trouble)
	default:
		return refusal("node %s is taking over partition %d", r.host.Name, p.id)
	}
}

// end fails unless what was read may be answered. It comes after the reading, since the
// process may have been paused at any point before.
func (r *replica) end(ctx context.Context, read reading) error {
	if read.owned {
		if err := r.confirm(ctx); err != nil {
			return err
		}
	}
	r.mu.RLock()
	defer r.mu.RUnlock()
	for _, s := range read.parts {
		if s.part.version != s.version {
			return refusal("partition %d has just been moved or split", s.id)
		}
	}
	return nil
}
