package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition/registry"
)

// openCluster finds the cluster in etcd, or founds one. It changes nothing if that is
// not the data directory's, or has what a later Weir wrote.
func (n *node) openCluster(ctx context.Context, stores store.Tree) error {
	own, err := n.dir.cluster()
	if err != nil {
		return err
	} else if n.site.Mirror, err = n.site.Etcd.Mirror(ctx); err != nil {
		return err
	}
	id := n.site.Mirror.View().Cluster.ID
	if own.ID != "" && id != own.ID {
		return n.strayed(own.ID, id)
	}
	if err := n.site.Etcd.EachCommit(ctx, 0, refuseNewer); err != nil {
		return err
	}
	if id == "" {
		if id, err = n.found(ctx); err != nil {
			return err
		}
	}
	n.site.Stores, n.site.Store = stores, stores.Sub(id)
	if own.ID == "" {
		// Rows from another cluster may have the same ids as restored ones, and later epochs.
		return os.RemoveAll(n.dir.tables())
	}
	return nil
}

func (n *node) found(ctx context.Context) (string, error) {
	id, err := n.site.Etcd.Found(ctx, checkpoint.NewID())
	if err == nil {
		_, err = n.site.Mirror.Refresh(ctx)
	}
	return id, err
}

// refuseNewer leaves any other fault of a commit to the leader, since it stops only one table.
func refuseNewer(id string, data []byte) error {
	if _, err := checkpoint.DecodeCommit(data, "the commit of "+id+" in etcd"); errors.Is(err, checkpoint.ErrNewer) {
		return err
	}
	return nil
}

// strayed is the error of a node whose etcd has another cluster than its own, or none.
func (n *node) strayed(own, other string) error {
	etcd, has := "the etcd that --etcd names", "is empty"
	if len(n.config.Etcd) == 0 {
		etcd = "the etcd in " + n.dir.etcd()
	}
	if other != "" {
		has = "has the cluster " + other
	}
	return fmt.Errorf("the data directory %s belongs to the cluster %s, but %s %s\n  %s", n.dir, own, etcd, has, registry.LostAdvice)
}

// checkMark refuses an etcd that is older than the store.
func (n *node) checkMark(ctx context.Context) error {
	_, mark, err := n.site.StoredMarks()
	if err != nil {
		return fmt.Errorf("cannot read the store %s: %w", n.storeLocation(), err)
	}
	err = n.site.Etcd.CheckMark(ctx, mark)
	if _, behind := errors.AsType[*registry.BehindError](err); behind {
		return fmt.Errorf("%w\n  %s", err, registry.LostAdvice)
	}
	return err
}

// tellOfOthers is for the first node of a cluster. Clusters may share a store, but etcd may also have been lost.
func (n *node) tellOfOthers() error {
	own := n.site.Mirror.View().Cluster.ID
	folders, err := n.site.Stores.Subs()
	if others := slices.DeleteFunc(folders, func(id string) bool { return id == own }); len(others) > 0 {
		n.site.Log.Warn("this cluster is new and has no tables, though its store has other clusters' folders, which it leaves alone. "+
			"If etcd was lost, bring it back or run weir restore", "cluster", own, "store", n.storeLocation(), "others", others)
	}
	return err
}
