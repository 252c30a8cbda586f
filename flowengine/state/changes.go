package state

import (
	"errors"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// Touch marks an entry as changed.
func (t *Table) Touch(e Entry) {
	if int(e) < t.saved && t.arena[e+dirtyAt] == clean {
		t.arena[e+dirtyAt] = dirty
		t.touched = append(t.touched, e)
		t.noteChange()
	}
}

func (t *Table) noteChange() {
	if !t.listed && t.owner != nil {
		t.listed = true
		t.owner.changed = append(t.owner.changed, t)
	}
}

// TakeChanges returns the records of what has changed since the last call. Its
// cost is that of the changes, whatever the size of the state.
func (p *Partition) TakeChanges() []byte {
	var c checkpoint.Changes
	for _, id := range p.dropped {
		if c.Add(checkpoint.Record{Op: checkpoint.Drop, Table: id}, nil); p.spaces[id.Space].shape.Apart {
			c.Add(checkpoint.Record{Op: checkpoint.Drop, Table: checkpoint.Table{Space: id.Space | tailSpace, Time: id.Time}}, nil)
		}
	}
	size := 0
	for _, t := range p.changed {
		t.EachChange(func(e Entry) {
			r, tail := t.record(e)
			size += len(r.Key) + len(r.Value) + len(tail) + 6
		})
	}
	c.Bytes = append(make([]byte, 0, len(c.Bytes)+size+12*len(p.changed)), c.Bytes...)
	for _, t := range p.changed {
		if t.EachChange(func(e Entry) { c.Add(t.record(e)) }); t.shape.Apart {
			t.EachChange(func(e Entry) { c.Add(t.tailRecord(e)) })
		}
	}
	p.MarkSaved()
	return c.Bytes
}

// MarkSaved declares that a checkpoint holds all of the partition.
func (p *Partition) MarkSaved() {
	for _, t := range p.changed {
		t.EachChange(func(e Entry) {
			if t.arena[e+dirtyAt] == dirty {
				t.arena[e+dirtyAt] = clean
			}
			if t.shape.Tail {
				ref := t.tailRef(e)
				ref.set(tailSavedAt, ref.get(tailSizeAt))
			}
		})
		t.sweep()
		t.saved, t.touched, t.listed = len(t.arena), t.touched[:0], false
	}
	p.changed, p.dropped = nil, nil
	p.releaseSpares()
}

// EachChange visits the entries that were added, touched or deleted since the last barrier.
func (t *Table) EachChange(visit func(Entry)) {
	for _, e := range t.touched {
		visit(e)
	}
	for e := range t.from(Entry(t.saved)) {
		visit(e)
	}
}

// record returns the record of a changed entry, and the end of its value.
func (t *Table) record(e Entry) (r checkpoint.Record, tail []byte) {
	r = checkpoint.Record{Op: checkpoint.Delete, Table: t.id, Key: t.Key(e), Route: t.Route(e)}
	if t.arena[e+dirtyAt] == deleted {
		return r, nil
	}
	if r.Op, r.Value = checkpoint.Put, t.Value(e); t.shape == (Shape{Tail: true}) {
		r.Op, tail = t.tailChange(e)
	} else if !t.shape.Apart {
		tail = t.Tail(e)
	}
	return r, tail
}

// tailSpace is added to a space's number, for the records of tails that are kept Apart.
const tailSpace = 128

func (t *Table) tailRecord(e Entry) (r checkpoint.Record, tail []byte) {
	r, _ = t.record(e)
	if r.Table.Space, r.Value = r.Table.Space|tailSpace, nil; r.Op == checkpoint.Put {
		r.Op, tail = t.tailChange(e)
	}
	return r, tail
}

func (t *Table) tailChange(e Entry) (checkpoint.Op, []byte) {
	if saved := t.tailRef(e).get(tailSavedAt); saved > 0 {
		return checkpoint.Append, t.Tail(e)[saved:]
	}
	return checkpoint.Put, t.Tail(e)
}

var errMisfit = errors.New("a record does not fit its operator")

// Apply replays a record. After the last, call MarkSaved.
func (p *Partition) Apply(r checkpoint.Record) error {
	space, ofTail := Space(r.Table.Space&^tailSpace), r.Table.Space&tailSpace != 0
	if int(space) >= len(p.spaces) || ofTail && !p.spaces[space].shape.Apart {
		return errMisfit
	}
	if r.Op == checkpoint.Drop {
		// A table's two halves are dropped together, and a merge may put the new first half before the second's drop.
		if !ofTail {
			p.Drop(space, r.Table.Time)
		}
		return nil
	}
	t := p.Table(space, r.Table.Time)
	t.Queue = nil
	e, _ := t.Upsert(partition.Hash(r.Key), r.Key, r.Route)
	switch width := t.shape.Width; {
	case r.Op == checkpoint.Delete:
		t.Delete(e)
	case r.Op == checkpoint.Append && t.shape.Tail:
		t.AppendTail(e, r.Value)
	case r.Op == checkpoint.Put && ofTail:
		t.SetTail(e, r.Value)
	case r.Op == checkpoint.Put && t.shape.Apart && len(r.Value) == width:
		copy(t.Value(e), r.Value)
	case r.Op == checkpoint.Put && (len(r.Value) == width || len(r.Value) > width && t.shape.Tail):
		t.Set(e, r.Value)
	default:
		return errMisfit
	}
	return nil
}

// Set gives an entry a whole value, the fixed part and then the tail.
func (t *Table) Set(e Entry, value []byte) { t.SetTail(e, value[copy(t.Value(e), value):]) }
