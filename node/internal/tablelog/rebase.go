package tablelog

import (
	"context"
	"errors"

	"github.com/weirstream/weir/internal/checkpoint"
)

const (
	// slackBytes is the garbage that is not worth a new base, however small the table.
	slackBytes = 32 << 20
	// manySegments is more than a restore should have to look into.
	manySegments = 256
)

// NeedsBase reports whether a new one is due for a table whose rows take so many bytes: when
// half of what is stored is garbage, or the log is long and larger than the base. Both keep the
// bytes rewritten in proportion to the bytes written.
func (k *Keeper) NeedsBase(live int64) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.totals.Logged+k.totals.Base > 2*live+slackBytes || k.sealed > manySegments && k.totals.Logged > k.totals.Base
}

// Rebase replaces the base and the log so far with the pieces that dump uploads. Those must
// have every change up to the epoch that it is given, and may have later ones. Writes go on
// meanwhile. Calls must not overlap.
func (k *Keeper) Rebase(ctx context.Context, dump func(epoch uint64) ([]Piece, error)) error {
	var floor uint64
	var logged int64
	if err := k.ask(ctx, func(e *epoch) {
		floor, logged, e.dirty = e.Epoch, k.totals.Logged, true
		// From now on no batch commits whose upload is named for an earlier epoch, so all such can go.
		for _, g := range k.grants {
			g.written = floor
		}
	}); err != nil {
		return err
	}
	pieces, err := dump(floor)
	if err != nil {
		return err
	}
	last, err := k.reader.Last()
	if err != nil {
		return err
	}
	needed, err := k.reader.segmentsAfter(last, floor)
	if err != nil {
		return err
	}
	if err := k.ask(ctx, func(e *epoch) {
		e.Floor, e.Expired = floor, last.Segments.Len()-len(needed)
		e.Sections = append(e.Sections, sectionOf(baseOperator, pieces))
		k.totals.Logged, k.totals.Base = k.totals.Logged-logged, 0
		for _, p := range pieces {
			k.totals.Base += p.Object.Size
		}
		for id, s := range k.streams {
			if k.grants[id] == nil && s.Epoch <= floor {
				delete(k.streams, id)
				e.streams[id] = true
			}
		}
	}); err != nil {
		return err
	}
	return k.sweep(floor)
}

func (k *Keeper) sweep(floor uint64) error {
	bulk := k.reader.bulk()
	names, err := bulk.List()
	for _, name := range names {
		if checkpoint.AttemptOf(name) < floor {
			err = errors.Join(err, bulk.Delete(name))
		}
	}
	return err
}
