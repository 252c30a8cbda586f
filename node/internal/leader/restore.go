package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/node/internal/backup"
	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/rebalance"
)

var (
	errHasHadTables = status.Error(codes.AlreadyExists, "this cluster has, or has had, tables, and a backup is restored only into a new one\n"+
		"  Start the nodes on an empty etcd and new data directories")
	errRestoring = status.Error(codes.Aborted, "a backup is being restored: the catalog can be changed when that has ended")
)

// Restore makes a cluster that has never had a table the one in a backup, or leaves it as it is.
func (l *Leader) Restore(ctx context.Context, from io.Reader) (*weirv1.RestoreResponse, error) {
	end, err := l.beginCopy(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	c, warnings, err := l.restore(ctx, from)
	if errors.Is(err, backup.ErrDamaged) || errors.Is(err, backup.ErrNotABackup) || errors.Is(err, checkpoint.ErrNewer) {
		return nil, status.Errorf(codes.InvalidArgument, "%v\n  Nothing was restored", err)
	} else if err != nil {
		return nil, l.copyFailure(err)
	}
	l.Log.Info("restored", "cluster", c.Cluster.ID, "taken", c.Taken, "definitions", len(c.Definitions))
	l.settle(ctx, c.Definitions)
	return &weirv1.RestoreResponse{Definitions: uint32(len(c.Definitions)), Taken: c.Taken.Unix(), Warnings: warnings}, nil
}

func (l *Leader) restore(ctx context.Context, from io.Reader) (c backup.Catalog, warnings []string, err error) {
	defer l.restoring.Store(false)
	l.defining.Lock()
	v, err := l.confirm(ctx)
	if err == nil && v.Catalog != 0 {
		err = errHasHadTables
	}
	l.restoring.Store(err == nil)
	if l.defining.Unlock(); err != nil {
		return c, nil, err
	}
	r, err := backup.NewReader(from)
	if err != nil {
		return c, nil, err
	} else if warnings, err = l.obstacles(r.Catalog, v); err != nil {
		return c, nil, err
	}

	// Until they are in the catalog, a sweep takes the objects for garbage. So it clears up after a failure.
	l.sweeping.Lock()
	defer l.sweeping.Unlock()
	if err := l.sweep(); err != nil {
		return c, nil, err
	}
	if err = l.fill(r); err != nil && l.sweep() != nil {
		l.dropped.Raise()
	}
	return r.Catalog, warnings, err
}

// fill stores the objects, then commits and maps, and the catalog last.
func (l *Leader) fill(r *backup.Reader) error {
	keys, err := l.term.BeginRestore(l.ctx)
	if err != nil {
		return err
	}
	if err := r.Objects(func(p backup.Place, data io.Reader) error { return l.putObject(keys, p, data) }); err != nil {
		return err
	}
	for _, d := range r.Definitions {
		for _, id := range d.IDs() {
			if err := l.putCommit(keys, r.Catalog, d, id); err != nil {
				return err
			}
		}
		if layout := r.Layouts[d.Rows]; len(layout.Ranges) > 0 {
			if err := l.putLayout(keys, d, layout); err != nil {
				return err
			}
		}
		if err := keys.Define(l.ctx, d); err != nil {
			return err
		}
	}
	l.setting.Lock()
	defer l.setting.Unlock()
	v, err := l.confirm(l.ctx)
	if err != nil {
		return err
	}
	settings := v.Settings
	settings.Rebalancing = cmp.Or(r.Rebalancing, settings.Rebalancing)
	if err := keys.Finish(l.ctx, settings); err != nil && !errors.Is(err, registry.ErrFenced) {
		return status.Error(codes.Unavailable, err.Error()) // It may have taken effect.
	} else if err != nil {
		return err
	}
	return nil
}

func (l *Leader) putObject(keys *registry.Restore, p backup.Place, from io.Reader) error {
	if l.ctx.Err() != nil {
		return ErrNotLeading
	} else if checkpoint.IsSmall(p.Name) {
		data, err := io.ReadAll(from)
		if err != nil {
			return err
		}
		return keys.Object(l.ctx, p.ID, p.Name, data)
	}
	tree := l.Store
	for _, dir := range p.Dirs() {
		tree = tree.Sub(dir)
	}
	return store.Put(tree, p.Name, from)
}

// putCommit gives a pipeline a new incarnation, since its sink may have what the old one made after the backup.
func (l *Leader) putCommit(keys *registry.Restore, c backup.Catalog, d registry.Definition, id string) error {
	commit, err := c.Commit(id)
	switch {
	case err != nil:
		return err
	case d.Streaming && id == d.ID:
		commit.Incarnation = connector.Reincarnate(id, checkpoint.NewID())
	case commit.Sequence == 0:
		return nil
	}
	return keys.Commit(l.ctx, id, commit.Encode())
}

// putLayout gives stored rows their old partitions on this cluster's nodes. Pipelines and logs need no map to begin with.
func (l *Leader) putLayout(keys *registry.Restore, d registry.Definition, layout registry.Layout) error {
	v := l.Mirror.View()
	goal := l.goalOf(v, d.Name, d.Rows)
	if goal.Even = true; len(goal.Nodes) == 0 {
		return fmt.Errorf("no node is up to take the rows of %s", d.Name)
	}
	owners, _ := rebalance.Plan(rebalance.NewMap(len(layout.Ranges)), goal)
	m := site.Stored(owners)
	m.Layout = layout
	m.Dirs = map[string]string{}
	for _, node := range slices.Compact(slices.Sorted(slices.Values(owners.Owners))) {
		m.Dirs[node] = v.Nodes[node].Home
	}
	return keys.Map(l.ctx, d.Rows, m)
}
