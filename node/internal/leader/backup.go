package leader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/node/internal/backup"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition/registry"
)

const (
	// copyBytes is how much of an object is read at a time, which on S3 is one request.
	copyBytes = 8 << 20
	// copyWait is how long a backup or a restore waits for the one before it, which may be ending.
	copyWait = 5 * time.Second
)

// beginCopy has a backup or a restore be the only one.
func (l *Leader) beginCopy(ctx context.Context) (end func(), _ error) {
	select {
	case l.copying <- struct{}{}:
		return func() { <-l.copying }, nil
	case <-time.After(copyWait):
		return nil, status.Error(codes.Aborted, "another backup or restore is under way: run this one when that has ended")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Backup writes the cluster as of one revision of etcd. All that is durable is a commit there,
// so that is what a crash of every node at that moment would have left.
func (l *Leader) Backup(ctx context.Context, to io.Writer) error {
	end, err := l.beginCopy(ctx)
	if err != nil {
		return err
	}
	defer end()
	// Only the leader deletes what has been committed.
	l.hold.Begin()
	small := filepath.Join(l.Scratch, checkpoint.NewID())
	defer func() {
		if err := errors.Join(os.RemoveAll(small), l.hold.End()); err != nil {
			l.Log.Warn("cannot delete all that was kept for a backup", "error", err)
		}
	}()
	start := time.Now()
	c, err := l.snapshot(ctx, small)
	if err == nil {
		err = l.writeBackup(to, c, store.Dir(small))
	}
	if err != nil {
		return l.copyFailure(err)
	}
	l.Log.Info("backed up", "definitions", len(c.Definitions), "took", time.Since(start))
	return nil
}

// copyFailure returns the status of a backup or a restore that has failed.
func (l *Leader) copyFailure(err error) error {
	if _, is := status.FromError(err); is {
		return err
	} else if l.ctx.Err() != nil || errors.Is(err, registry.ErrFenced) || errors.Is(l.Confirm(l.ctx), registry.ErrFenced) {
		return ErrNotLeading // Its successor may have deleted objects.
	}
	return status.Error(codes.Aborted, err.Error())
}

// snapshot reads etcd at once, since its history does not last. The small objects go into a directory.
func (l *Leader) snapshot(ctx context.Context, small string) (c backup.Catalog, err error) {
	defer l.term.KeepHistory()()
	// A long script takes several transactions.
	l.defining.Lock()
	unfinished := l.term.FinishDefining(ctx)
	v, err := l.confirm(ctx)
	if l.defining.Unlock(); err != nil || unfinished != nil {
		return c, cmp.Or(err, unfinished)
	}
	c = backup.Catalog{
		Cluster: v.Cluster, Taken: time.Now().UTC().Truncate(time.Second), Rebalancing: v.Settings.Rebalancing,
		Definitions: v.InOrder(), Layouts: map[string]registry.Layout{}, Commits: map[string]string{},
	}
	live := v.IDs()
	for id := range live {
		if m := v.Maps[id]; len(m.Ranges) > 0 {
			c.Layouts[id] = m.Unowned()
		}
	}
	if err := l.Etcd.EachCommit(ctx, v.Revision, func(id string, data []byte) error {
		if live[id] {
			c.Commits[id] = string(data)
		}
		return nil
	}); err != nil {
		return c, err
	}
	return c, l.Etcd.EachObject(ctx, v.Revision, func(id, name string, data []byte) error {
		if err := os.MkdirAll(filepath.Join(small, id), 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(small, id, name), data, 0o600)
	})
}

// asOfSnapshot is an id's store, with the small objects that etcd had.
type asOfSnapshot struct {
	store.Tree
	small store.Store
}

func (s asOfSnapshot) Open(name string) (store.Object, error) {
	if checkpoint.IsSmall(name) {
		return s.small.Open(name)
	}
	return s.Tree.Open(name)
}

// needed is an object that a backup must have.
type needed struct {
	checkpoint.Object
	table string
	from  store.Store
	place backup.Place
}

func (l *Leader) writeBackup(to io.Writer, c backup.Catalog, small store.Tree) error {
	var all []needed
	paths := map[string]bool{}
	for _, d := range c.Definitions {
		for _, id := range d.IDs() {
			some, err := neededBy(c, d, id, asOfSnapshot{l.Store.Sub(id), small.Sub(id)})
			if err != nil {
				return fmt.Errorf("%s: %w", d.Name, err)
			}
			all = append(all, some...)
		}
	}
	for _, o := range all {
		paths[o.place.Path()] = true
	}
	// However long the backup takes, it now keeps no more in the store than its own size.
	l.hold.Narrow(paths)

	w, err := backup.NewWriter(to, c)
	if err != nil {
		return err
	}
	buffer := make([]byte, copyBytes)
	for _, o := range all {
		if err := w.Add(o.place, o.Size, func(to io.Writer) error { return checkpoint.Copy(to, o.from, o.Object, buffer) }); err != nil {
			if _, is := status.FromError(err); is {
				return err
			}
			return fmt.Errorf("%s: %w", o.table, err)
		}
	}
	return w.Finish()
}

func neededBy(c backup.Catalog, d registry.Definition, id string, from store.Tree) (all []needed, _ error) {
	commit, err := c.Commit(id)
	if err != nil {
		return nil, err
	}
	objects, err := commit.Objects(from)
	for _, o := range objects {
		all = append(all, needed{o, d.Name, from, backup.Place{ID: id, Name: o.Name}})
	}
	if err != nil || id != d.Rows {
		return all, err
	}
	objects, err = tablelog.NewReader(tablelog.Log{Store: from, ID: id}).Bulk(commit)
	for _, o := range objects {
		all = append(all, needed{o, d.Name, from.Sub(tablelog.BulkDir), backup.Place{ID: id, Bulk: true, Name: o.Name}})
	}
	return all, err
}
