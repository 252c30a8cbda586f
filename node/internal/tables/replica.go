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
	"github.com/weirstream/weir/internal/tablelog"
	"github.com/weirstream/weir/internal/wait"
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
