package tablelog

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// Batch is the writes that one owner has gathered. All of it commits, or none.
type Batch struct {
	Parts    []Part
	Receipts []Receipt
	// Indexes has the changes to each global index that the owner knows of, by its id.
	Indexes map[string]Changes
}

// Part is what a batch read and changed in one partition.
type Part struct {
	ID partition.ID
	// Since is the number under which the owner has it, and After the epoch that the owner had reached.
	Since, After uint64
	// The changes are in Changes or in Uploaded. Low and High are their least and greatest key.
	Changes   Changes
	Uploaded  *checkpoint.Object
	Low, High []byte
	Growth    Size
}

// Verdict is the keeper's on a batch.
type Verdict struct {
	// Epoch is the one that it has committed in, or 0 if it is refused and never will.
	Epoch uint64
	// Stale says that its owner must read the map and the log again. Any other refusal is only worth another try.
	Stale bool
	// Attempt is the latest that has written.
	Attempt uint64
}

// Commit makes a batch durable, or refuses it. After an error other than ErrStopped, it may be durable.
func (k *Keeper) Commit(ctx context.Context, b *Batch) (v Verdict, err error) {
	err = k.ask(ctx, func(e *epoch) {
		if v.Stale = !k.current(b); !v.Stale && k.admits(b) {
			k.take(e, b)
			v.Epoch = e.Epoch
		}
		v.Attempt = k.totals.Attempt
	})
	return v, err
}

// current reports whether a batch was made by the owner, from the latest rows and for all indexes.
func (k *Keeper) current(b *Batch) bool {
	return !slices.ContainsFunc(b.Parts, func(p Part) bool {
		g := k.grants[p.ID]
		return g == nil || g.since != p.Since || p.After < g.written
	}) && !slices.ContainsFunc(k.indexes, func(id string) bool {
		_, known := b.Indexes[id]
		return !known
	})
}

func (k *Keeper) admits(b *Batch) bool {
	return !k.Outbox.full() && !slices.ContainsFunc(b.Receipts, func(r Receipt) bool {
		return r.Sequence <= k.receipts[r.Producer].sequence || r.Attempt != 0 && r.Attempt < k.totals.Attempt
	})
}

func (k *Keeper) take(e *epoch, b *Batch) {
	key, now := be.AppendUint64(nil, e.Epoch), time.Now()
	for _, p := range b.Parts {
		r := checkpoint.Record{Op: checkpoint.Put, Key: key, Value: p.Changes}
		if p.Uploaded != nil {
			r.Table.Space, r.Value = uploadedSpace, encodeObject(*p.Uploaded)
			k.totals.Logged += p.Uploaded.Size
		} else if len(p.Changes) == 0 {
			continue
		}
		// A second batch for the partition in this epoch is stale, so the key is this record's alone.
		e.changes[p.ID] = &checkpoint.Changes{}
		e.changes[p.ID].Add(r, nil)
		s := k.streams[p.ID]
		if s.Epoch == 0 || bytes.Compare(p.Low, s.Low) < 0 {
			s.Low = bytes.Clone(p.Low)
		}
		if bytes.Compare(p.High, s.High) > 0 {
			s.High = bytes.Clone(p.High)
		}
		s.Epoch, s.Size = e.Epoch, s.Plus(p.Growth)
		k.streams[p.ID], e.streams[p.ID], k.grants[p.ID].written = s, true, e.Epoch
		k.totals.Logged += int64(len(r.Value))
	}
	for _, r := range b.Receipts {
		k.receipts.put(e, r.Producer, receipt{r.Sequence, e.Epoch, r.Changed, now})
		k.totals.Attempt = max(k.totals.Attempt, r.Attempt)
	}
	for _, id := range k.indexes {
		if len(b.Indexes[id]) > 0 {
			e.outbox = append(e.outbox, parcel{index: id, epoch: e.Epoch, number: uint32(len(e.outbox)), changes: b.Indexes[id], made: now})
		}
	}
}
