package leader

import (
	"errors"
	"maps"
	"slices"
	"time"
)

// sweepInterval is how soon the objects go that a slow node wrote after their owner was dropped.
const sweepInterval = time.Minute

func (l *Leader) sweepNowAndThen() {
	for {
		select {
		case <-l.dropped:
		case <-time.After(sweepInterval):
		case <-l.ctx.Done():
			return
		}
		l.sweeping.Lock()
		err := l.sweep()
		if l.sweeping.Unlock(); err != nil && l.ctx.Err() == nil {
			l.Log.Warn("cannot yet delete what was dropped", "error", err)
		}
	}
}

// sweep deletes the commits, maps and objects of all that is no longer in the catalog.
func (l *Leader) sweep() error {
	if err := l.vouch(); err != nil {
		return err
	} else if err := l.term.AbandonRestore(l.ctx); err != nil {
		return err
	} else if err := l.finishDefining(); err != nil {
		return err
	}
	committed, err := l.Etcd.Committed(l.ctx)
	if err != nil {
		return err
	}
	stored, err := l.Store.Subs()
	if err != nil {
		return err
	}
	// An id is in the catalog before it is anywhere else, so the catalog is read last.
	v, err := l.Mirror.Refresh(l.ctx)
	if err != nil {
		return err
	}
	live, ids := v.IDs(), slices.Concat(committed, stored, slices.Collect(maps.Keys(v.Maps)))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if live[id] {
			continue
		}
		// Only a term that lasts, on an etcd that has lost nothing, can say what is garbage.
		if refused := l.term.Forget(l.ctx, id); refused != nil {
			return errors.Join(err, refused)
		}
		err = errors.Join(err, l.Store.Sub(id).Clear())
	}
	return err
}
