package leader

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/node/internal/tables"
	"github.com/weirstream/weir/partition"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
	"github.com/weirstream/weir/rebalance"
)

// How often a placer looks again, with something under way and without.
const (
	busyPace    = 25 * time.Millisecond
	restingPace = time.Second
)

// placement is a table's map, in the planner's form.
type placement struct {
	rebalance.Map
	registry.Layout
}

// placer decides the map of some stored rows, for one keeper. Every change to it is a commit.
type placer struct {
	*table
	keeper  *tablelog.Keeper
	commits *committer
	indexer *indexer
	now     placement
	// revision is that of now in etcd, and globals the ids of the indexes that the keeper knows.
	revision int64
	globals  []string
	// met is a goal that now meets.
	met rebalance.Goal
	// uncut has the size at which a partition was found to have no place to cut.
	uncut map[partition.ID]int64
}

func (p *placer) run(ctx context.Context) error {
	// The keeper has fenced all others, so this map is the latest.
	v, err := p.leader.Mirror.Refresh(ctx)
	if err != nil {
		return err
	}
	m := v.Maps[p.ID]
	p.now, p.revision = placement{site.MapOf(m, len(m.Ranges)), m.Layout}, m.Revision
	for ctx.Err() == nil {
		v, changed := p.leader.Mirror.Watch()
		d, err := p.definition(v)
		pace := restingPace
		if err == nil {
			pace, err = p.step(ctx, v, d)
		}
		if err != nil && !errors.Is(err, errUndefined) {
			return err
		}
		select {
		case <-time.After(wait.UntilBeat(max(pace, time.Nanosecond))):
		case <-changed:
		case <-p.indexer.built:
		case <-ctx.Done():
		}
	}
	return nil
}

// step makes the change that is most needed, and returns how soon to look again.
func (p *placer) step(ctx context.Context, v *registry.View, d definition) (time.Duration, error) {
	if globals := globalIDs(d.indexes); p.table.keeper.Load() == nil || !slices.Equal(globals, p.globals) {
		p.globals = globals
		if err := p.keeper.Place(ctx, p.terms(p.now)); err != nil {
			return 0, err
		}
		p.table.keeper.Store(p.keeper)
	}
	p.indexer.tend(ctx, d)
	goal := p.goal(v, p.now)
	if len(p.now.Leaving) > 0 {
		return 0, p.release(ctx)
	} else if len(goal.Nodes) == 0 {
		return restingPace, nil
	} else if next, needed := p.rescue(v, d, goal); needed {
		return 0, p.commit(ctx, v, next, nil)
	}
	next := p.now
	ready, busy := p.indexer.complete(ctx, d, p.now, p.inspect)
	if next.Indexes = ready; !goal.Equal(p.met) {
		var incoming []string
		for _, node := range p.now.Incoming {
			if node != "" && !slices.Contains(incoming, node) {
				incoming = append(incoming, node)
			}
		}
		answers := p.inspect(ctx, incoming)
		next.Map = rebalance.Step(p.now.Map, goal, func(node string) bool { return answers[node].GetReady() })
		if busy = busy || incoming != nil; incoming == nil {
			p.met = goal
		}
	}
	switch {
	case !next.Equal(p.now.Map) || !slices.Equal(next.Indexes, p.now.Indexes):
		return 0, p.commit(ctx, v, next, nil)
	case busy:
		return busyPace, nil
	}
	if next, sizes := p.cut(ctx, v, d, goal); sizes != nil {
		p.skew.Store(&skew{})
		return 0, p.commit(ctx, v, next, sizes)
	}
	return restingPace, nil
}

// goal counts a partition's size as its load.
func (t *table) goal(v *registry.View, now placement) rebalance.Goal {
	goal := t.leader.goalOf(v, t.Name, t.ID)
	if d, err := t.definition(v); err == nil {
		goal.Followers = d.Followers
	}
	if goal = t.skew.Load().observe(now.Map, goal, t.bytes(now.Layout), nil); len(goal.Load) != len(now.Owners) {
		goal.Load = nil
	}
	return goal
}

func (t *table) sizes(l registry.Layout) []tablelog.Size {
	sizes := make([]tablelog.Size, len(l.Ranges))
	if keeper := t.keeper.Load(); keeper != nil {
		known := keeper.Sizes()
		for i, at := range l.Ranges {
			sizes[i] = known[at.ID]
		}
	}
	return sizes
}

func (t *table) bytes(l registry.Layout) (bytes []int64) {
	for _, size := range t.sizes(l) {
		bytes = append(bytes, size.Bytes)
	}
	return bytes
}

// rescue gives owners to the partitions that have none which can serve them, and moves no other.
func (p *placer) rescue(v *registry.View, d definition, goal rebalance.Goal) (next placement, needed bool) {
	if next = p.now; len(next.Ranges) == 0 {
		for id, start := range d.keyspace.Starts {
			next.Ranges = append(next.Ranges, registry.Range{ID: partition.ID(id), Start: start})
		}
		next.Next, goal.Even = uint64(len(next.Ranges)), true
		next.Map, _ = rebalance.Plan(rebalance.NewMap(len(next.Ranges)), goal)
		return next, true
	}
	fit := roster.Fit(v)
	lost := func(node string) bool { return fit[node].Name == "" }
	if !slices.ContainsFunc(next.Owners, lost) {
		return next, slices.ContainsFunc(next.Owners, func(node string) bool { return fit[node].Home != next.Dirs[node] })
	}
	goal.Urgent, goal.Even, goal.Return, goal.Load = true, false, false, nil
	next.Map, _ = rebalance.Plan(p.now.Map, goal)
	// One that is only draining still serves, until others have copied its rows.
	for id, owner := range p.now.Owners {
		if !lost(owner) && next.Owners[id] != owner {
			next.Owners[id], next.Followers[id], next.Homes[id] = owner, p.now.Followers[id], p.now.Homes[id]
			next.Nodes = slices.Compact(slices.Sorted(slices.Values(append(next.Nodes, owner))))
		}
	}
	return next, true
}

// inspect has some nodes take in the map, and returns the answers that come in time.
func (p *placer) inspect(ctx context.Context, nodes []string) map[string]*peerv1.InspectResponse {
	return p.table.inspect(ctx, nodes, &peerv1.InspectRequest{Table: p.ID, Revision: p.revision})
}

func (t *table) inspect(ctx context.Context, nodes []string, request *peerv1.InspectRequest) map[string]*peerv1.InspectResponse {
	ctx, cancel := context.WithTimeout(ctx, tables.LeaseWait)
	defer cancel()
	answers := map[string]*peerv1.InspectResponse{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, node := range nodes {
		asking.Go(func() {
			answer, err := t.leader.Tables.Inspect(ctx, node, request)
			if t.noteTrouble(node, answer.GetTrouble()); err == nil {
				mu.Lock()
				defer mu.Unlock()
				answers[node] = answer
			}
		})
	}
	asking.Wait()
	return answers
}

// release lets new owners serve, once the old ones are sure to have stopped.
func (p *placer) release(ctx context.Context) error {
	safe := time.Now().Add(tables.LeaseWait)
	if len(p.inspect(ctx, p.now.Leaving)) < len(p.now.Leaving) && !wait.Sleep(ctx, time.Until(safe)) {
		return nil
	}
	next := p.now
	next.Leaving, next.Ranges = nil, slices.Clone(next.Ranges)
	for i := range next.Ranges {
		next.Ranges[i].Pending = false
	}
	return p.store(ctx, next, nil)
}

// commit stores a map. Keys that change hands are held back until their old owners have let go.
func (p *placer) commit(ctx context.Context, v *registry.View, next placement, sizes map[partition.ID]tablelog.Size) error {
	leaving := map[string]bool{}
	next.Ranges, next.Dirs = slices.Clone(next.Ranges), map[string]string{}
	for i, owner := range next.Owners {
		next.Dirs[owner] = v.Nodes[owner].Home
		at, span := &next.Ranges[i], next.Span(i)
		for old := max(p.now.Locate(at.Start), 0); old < len(p.now.Ranges) && span.Below(p.now.Ranges[old].Start); old++ {
			was := p.now.Owners[old]
			if n, there := v.Nodes[was]; there && n.Home != p.now.Dirs[was] {
				was = "" // Another node has its name, and cannot answer for it.
			}
			if was != owner {
				at.Since, at.Pending, leaving[was] = next.Next, true, true
			}
		}
	}
	next.Next++
	next.Leaving = slices.Sorted(maps.Keys(leaving))
	if !slices.Equal(next.Owners, p.now.Owners) {
		p.leader.Log.Info("table placed", "table", p.Name, "partitions", len(next.Ranges), "nodes", next.Nodes)
	}
	return p.store(ctx, next, sizes)
}

func (p *placer) store(ctx context.Context, next placement, sizes map[partition.ID]tablelog.Size) error {
	m, terms := site.Stored(next.Map), p.terms(next)
	m.Layout, terms.Sizes, terms.With = next.Layout, sizes, func() { p.commits.nextMap = &m }
	if err := p.keeper.Place(ctx, terms); err != nil {
		return err
	}
	p.now, p.revision, p.met = next, p.commits.mapRevision.Load(), rebalance.Goal{}
	return nil
}

func (p *placer) terms(of placement) tablelog.Placement {
	terms := tablelog.Placement{Since: map[partition.ID]uint64{}, Indexes: p.globals}
	for _, at := range of.Ranges {
		terms.Since[at.ID] = at.Since
	}
	return terms
}
