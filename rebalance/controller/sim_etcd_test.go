package controller_test

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/rebalance"
)

const leaseTime = 2 * time.Second

// view is all that etcd has, as of a revision. Its maps never change.
type view struct {
	revision int64
	leases   map[string]int64
	drained  map[string]bool
	leader   string
	term     int64
	m        rebalance.Map
	commit   checkpoint.Commit
	// These are the revisions of the last writes.
	mapRevision, commitRevision int64
}

func (v view) eligible() []string {
	all := slices.Sorted(maps.Keys(v.leases))
	if willing := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return v.drained[name] }); len(willing) > 0 {
		return willing
	}
	return all
}

// fences says which writes are conditional as package registry's are. Without its fence,
// a commit is conditional on nothing, and a map only on the term.
type fences struct{ commits, maps bool }

type etcd struct {
	world *world
	fences

	mu      sync.Mutex
	view    view
	renewed map[string]time.Time
	changes []change
}

// change says that a committed epoch changed a partition, and whose the map said that it was.
type change struct {
	share
	epoch uint64
	owner string
}

func (e *etcd) read() view {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.view
}

// write is a transaction, which takes effect if it reports true.
func (e *etcd) write(txn func(next *view) bool) (_ view, ok bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	next := e.view
	if next.revision++; !txn(&next) {
		return e.view, false
	}
	e.view = next
	for _, name := range nodeNames {
		if p := e.world.process(name); p != nil {
			e.world.notify(func() { p.see(next) })
		}
	}
	return next, true
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	next := map[string]V{}
	maps.Copy(next, m)
	next[key] = value
	return next
}

func (e *etcd) toggleDrain(name string) {
	e.write(func(v *view) bool {
		v.drained = with(v.drained, name, !v.drained[name])
		return true
	})
}

// renew ends the leases that have run out. Then it keeps a node's alive, or gives it a
// new one once its name is free, and makes the node leader if there is none.
func (e *etcd) renew(name string, lease *int64) view {
	now, _ := e.write(func(v *view) (changed bool) {
		for other := range v.leases {
			if time.Since(e.renewed[other]) > leaseTime {
				v.leases, changed = maps.Clone(v.leases), true
				if delete(v.leases, other); v.leader == other {
					v.leader = ""
				}
			}
		}
		if v.leases[name] == 0 {
			v.leases, *lease, changed = with(v.leases, name, v.revision), v.revision, true
		}
		if v.leases[name] == *lease {
			if e.renewed[name] = time.Now(); v.leader == "" && slices.Contains(v.eligible(), name) {
				v.leader, v.term, changed = name, v.revision, true
			}
		}
		return changed
	})
	return now
}

func (v view) leads(term int64) bool { return v.leader != "" && v.term == term }

func (e *etcd) resign(term int64) {
	e.write(func(v *view) bool {
		leads := v.leads(term)
		v.leader = ""
		return leads
	})
}

func (e *etcd) putMap(term, after int64, m rebalance.Map) (view, bool) {
	return e.write(func(v *view) bool {
		if !v.leads(term) || e.maps && v.mapRevision != after {
			return false
		}
		if moving := func(node string) bool { return node != "" }; slices.ContainsFunc(v.m.Incoming, moving) && !slices.ContainsFunc(m.Incoming, moving) {
			e.world.count("abandoned move")
		}
		v.m, v.mapRevision = m, v.revision
		return true
	})
}

func (e *etcd) commit(term, after int64, next checkpoint.Commit, m *rebalance.Map) (view, bool) {
	return e.write(func(v *view) bool {
		switch {
		case e.commits && !v.leads(term):
			e.world.count("commit of an old term")
			return false
		case e.commits && v.commitRevision != after:
			e.world.count("commit out of turn")
			return false
		case m != nil:
			v.m, v.mapRevision = *m, v.revision
		}
		for _, id := range e.world.changedBy(next, v.commit.Epoch) {
			e.changes = append(e.changes, change{share{next.Attempt, id}, next.Epoch, v.m.Owners[id]})
		}
		v.commit, v.commitRevision = next, v.revision
		return true
	})
}
