package tables

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/sql/query"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
)

// replica is all that a node has of one table, or of one global index.
type replica struct {
	host     *Host
	disk     *disk
	id, name string
	shelf    shelf
	log      *tablelog.Reader

	ctx  context.Context
	stop context.CancelFunc
	// tasks counts its goroutines, and the calls that are in it.
	tasks sync.WaitGroup
	// news wakes tend, and committed says that the table has had a commit since followers last looked.
	news      wait.Signal
	committed atomic.Bool
	writes    chan *write
	lease     lease
	sampler   sampler

	// writing is held for each batch of writes. So whoever holds it may make a part stop being writable.
	writing sync.Mutex
	// attempt is the latest that is known to have written.
	attempt uint64

	// mu guards the rest, and all parts. layout is replaced whole, with both locks held.
	mu     sync.RWMutex
	layout *layout
	// adopted is closed when the layout is replaced.
	adopted chan struct{}
	// unsaved says that the inventory is out of date.
	unsaved bool
	trouble error
}

// layout is the table's map and definition, as of one view.
type layout struct {
	registry.Layout
	revision, catalog int64
	// parts has one for each of Ranges.
	parts           []*part
	table           *stored.Table
	keyspace        *stored.Keyspace
	locals, globals []*stored.Index
	tasks           *query.Tasks
}

func newReplica(h *Host, id, name string) *replica {
	r := &replica{
		host: h, disk: h.disk, id: id, name: name, shelf: shelfOf(id), log: tablelog.NewReader(h.TableLog(h.TableStore(id))),
		news: wait.NewSignal(), writes: make(chan *write, maxWaiting), adopted: make(chan struct{}),
	}
	r.lease.born, r.lease.renewing = time.Now(), make(chan struct{}, 1)
	// Until it has a map, one part stands for all that the disk has.
	inv := r.disk.inventory(id)
	r.layout = &layout{parts: []*part{{stock: inv.Stock}}}
	for _, id := range inv.Indexes {
		r.layout.locals = append(r.layout.locals, &stored.Index{ID: id})
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	r.tasks.Go(r.tend)
	r.tasks.Go(r.serveWrites)
	return r
}

func (r *replica) close() {
	r.stop()
	r.tasks.Wait()
	r.note(r.save())
}

func (r *replica) current() *layout {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.layout
}

// note keeps the last trouble with the disk or the store, and logs it if it is new.
func (r *replica) note(err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	r.mu.Lock()
	before := r.trouble
	r.trouble = err
	if r.mu.Unlock(); err != nil && (before == nil || before.Error() != err.Error()) {
		r.host.Log.Warn("cannot bring stored rows up to date yet", "table", r.name, "error", err)
	}
}

// adopt takes in a view's map and definitions, if they are new.
func (r *replica) adopt(v *registry.View) error {
	old, m := r.current(), v.Maps[r.id]
	if len(m.Ranges) == 0 || m.Revision == old.revision && v.Catalog == old.catalog {
		return nil
	}
	next := &layout{Layout: m.Layout, revision: m.Revision, catalog: v.Catalog}
	if found, err := r.define(next, v); !found {
		return err
	}
	dropped := slices.DeleteFunc(ids(old.locals), func(id string) bool { return slices.Contains(ids(next.locals), id) })
	kept := map[partition.ID]*part{}
	for _, p := range old.parts {
		if i := next.Locate(p.From); old.Ranges != nil && next.Ranges[i].ID == p.id && next.Span(i).Equal(p.Span) {
			kept[p.id] = p
		}
		if kept[p.id] == nil || len(dropped) > 0 {
			r.interrupt(p)
		}
	}

	r.writing.Lock()
	r.mu.Lock()
	for i, at := range next.Ranges {
		if kept[at.ID] == nil {
			kept[at.ID] = old.inherit(at, next.Span(i))
		}
		next.parts = append(next.parts, kept[at.ID])
	}
	for _, p := range old.parts {
		if next.parts[next.Locate(p.From)] != p {
			p.version++
		}
	}
	r.cast(next, m)
	close(r.adopted)
	r.layout, r.adopted, r.unsaved = next, make(chan struct{}), true
	r.mu.Unlock()
	r.writing.Unlock()

	var err error
	for _, id := range dropped {
		err = errors.Join(err, r.disk.clear(shelfOf(id), partition.Span{}))
	}
	return errors.Join(err, r.save())
}

// define fills in what the catalog says of the rows, unless they have been dropped.
func (r *replica) define(l *layout, v *registry.View) (found bool, _ error) {
	catalog, err := r.host.Catalog(v)
	if err != nil {
		return false, err
	}
	if t := catalog.Stored(r.name); t != nil && t.ID == r.id {
		l.table, l.keyspace = t, t.Keyspace
	}
	for _, index := range catalog.Indexes() {
		switch {
		case index.ID == r.id:
			l.table, l.keyspace = index.Table, index.Keyspace
		case index.Table.ID == r.id && index.Global:
			l.globals = append(l.globals, index)
		case index.Table.ID == r.id:
			l.locals = append(l.locals, index)
		}
	}
	l.tasks = query.NewTasks(catalog.Query(r.host.Advertised(v)))
	return l.table != nil, nil
}

func ids(indexes []*stored.Index) (all []string) {
	for _, index := range indexes {
		all = append(all, index.ID)
	}
	return all
}

// inherit returns a new part, with what the layout's have of its keys. One that has been split
// off by its owner can be read at once.
func (l *layout) inherit(at registry.Range, span partition.Span) *part {
	p := &part{id: at.ID, Span: span}
	for _, old := range l.parts {
		shared, meets := old.Meet(span)
		if !meets {
			continue
		}
		if shared.Equal(span) {
			p.since, p.role, p.readable, p.vacant = old.since, old.role, old.readable, old.vacant
		}
		for _, s := range old.stock {
			if s.Span, meets = s.Meet(span); meets {
				p.stock = append(p.stock, s)
			}
		}
	}
	return p
}

// cast gives each of a layout's parts the node's role in a map.
func (r *replica) cast(l *layout, m registry.Map) {
	name := r.host.Name
	roles, incoming := make([]role, len(l.parts)), make([]bool, len(l.parts))
	for _, i := range m.Followers[name] {
		roles[i] = follower
	}
	for _, i := range m.Incoming[name] {
		roles[i], incoming[i] = follower, true
	}
	for i, p := range l.parts {
		if m.Owner(i) == name && m.Dirs[name] == r.host.Home {
			roles[i] = owner
		}
		if p.role != roles[i] || p.role == owner && p.since != l.Ranges[i].Since {
			p.withdraw()
		}
		p.role, p.since, p.pending, p.incoming = roles[i], l.Ranges[i].Since, l.Ranges[i].Pending, incoming[i]
	}
}

// save writes the inventory, if it has changed. The lock keeps two from passing each other.
func (r *replica) save() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.unsaved {
		return nil
	}
	inv := inventory{Indexes: ids(r.layout.locals)}
	for _, p := range r.layout.parts {
		inv.Stock = append(inv.Stock, p.stock...)
	}
	err := r.disk.putInventory(r.id, inv)
	r.unsaved = err != nil
	return err
}
