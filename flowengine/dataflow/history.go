package dataflow

import (
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// warm is a partition in memory, as of a committed epoch.
type warm struct {
	epoch uint64
	// states has that of each keyed operator, by its id.
	states map[uint64]*state.Partition

	// Only Copies uses the rest. bytes is what the budget has been told, and current says
	// that the copy has caught up at least once since it was made.
	bytes     int
	current   bool
	idleSince time.Time
}

func (w *warm) measure() int {
	w.bytes = 0
	for _, p := range w.states {
		w.bytes += p.Bytes()
	}
	return w.bytes
}

// history reads a commit's partitions, whole or from an earlier epoch on. It opens only
// the objects that are needed, and any goroutine may use it.
type history struct {
	store    store.Store
	keyed    []*Node
	epoch    uint64
	manifest []checkpoint.Object

	mu sync.Mutex
	// tails has snapshots of the manifest's last objects, by their number.
	tails map[int]*checkpoint.Snapshot
}

func newHistory(s store.Store, keyed []*Node, epoch uint64, manifest []checkpoint.Object) *history {
	return &history{store: s, keyed: keyed, epoch: epoch, manifest: manifest, tails: map[int]*checkpoint.Snapshot{}}
}

// reaches reports whether a partition can be brought up from where it is.
func (h *history) reaches(w *warm) bool {
	return w.epoch <= h.epoch && !slices.ContainsFunc(h.manifest, func(o checkpoint.Object) bool { return o.First <= w.epoch && w.epoch < o.Last })
}

// fits reports whether a partition has every operator's state. It may be that of a later query, with fewer.
func (h *history) fits(w *warm) bool {
	return !slices.ContainsFunc(h.keyed, func(n *Node) bool { return w.states[n.Keyed.ID] == nil })
}

// bring returns a partition as of the commit, given one that the history reaches, or nil.
// After an error, that one is spoilt.
func (h *history) bring(id partition.ID, w *warm) (*warm, error) {
	objects := h.manifest
	if w == nil {
		w = &warm{states: map[uint64]*state.Partition{}}
		for _, n := range h.keyed {
			w.states[n.Keyed.ID] = state.NewPartition(id, n.Keyed.Shapes)
		}
	} else {
		for len(objects) > 0 && objects[0].Last <= w.epoch {
			objects = objects[1:]
		}
	}
	for operator, p := range w.states {
		snapshot, err := h.tail(objects)
		if err == nil {
			err = snapshot.Replay(checkpoint.Address{Operator: operator, Partition: id}, p.Apply)
		}
		if err != nil {
			return nil, err
		}
		p.MarkSaved()
	}
	w.epoch = h.epoch
	return w, nil
}

func (h *history) tail(objects []checkpoint.Object) (_ *checkpoint.Snapshot, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.tails[len(objects)] == nil {
		h.tails[len(objects)], err = checkpoint.OpenSnapshot(h.store, objects)
	}
	return h.tails[len(objects)], err
}

func (h *history) close() {
	for _, snapshot := range h.tails {
		if snapshot != nil {
			_ = snapshot.Close() // It was only read.
		}
	}
}
