package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// outwait is enough for the lease of a dead node to end.
	outwait = registry.LeaseTime + 2*time.Second
	// pingLimit is how long a node may take to say who it is.
	pingLimit = time.Second
	// markerObject is in the store of a cluster from its first node on.
	markerObject = "cluster"
	probePrefix  = "probe-"
)

// join takes the node's name, which may still be held by an earlier run.
func (n *node) join(ctx context.Context, state registry.State) (*registry.Member, error) {
	self := n.self
	self.State = state
	for start := time.Now(); ; {
		// This fails for an etcd that is no longer the cluster's.
		if _, err := n.site.Mirror.Refresh(ctx); err != nil {
			return nil, err
		}
		member, err := n.site.Etcd.Join(ctx, self)
		taken, ok := errors.AsType[*registry.TakenError](err)
		switch {
		case !ok:
			return member, err
		case taken.Holder.Boot != self.Boot && n.ping(ctx, taken.Holder, pingLimit) == nil:
			return nil, taken
		case taken.Holder.Home == self.Home:
			// This process has the data directory's lock, so no earlier one is running.
			if err := n.site.Etcd.Evict(ctx, taken.Holder); err != nil {
				return nil, err
			}
		case time.Since(start) > outwait || !pause(ctx):
			return nil, taken
		}
	}
}

// ping reports whether a node is what answers at its address.
func (n *node) ping(ctx context.Context, other registry.Node, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_, err := n.probe(ctx, other, &peerv1.ProbeRequest{})
	return err
}

func (n *node) probe(ctx context.Context, other registry.Node, request *peerv1.ProbeRequest) (objection string, err error) {
	client, err := n.site.Peer(other.Address)
	if err != nil {
		return "", rpc.Plain(err)
	}
	response, err := client.Probe(ctx, request)
	if err == nil && response.Boot != other.Boot {
		err = errors.New("another process answers there")
	}
	return response.GetObjection(), rpc.Plain(err)
}

// qualify checks that a joining node sees the same store and files as the cluster.
func (n *node) qualify(ctx context.Context, self registry.Node) error {
	request := &peerv1.ProbeRequest{Node: self.Name, Object: probePrefix + self.Boot}
	if err := touch(n.site.Store, request.Object); err != nil {
		return fmt.Errorf("cannot write to the store %s: %w", n.storeLocation(), err)
	}
	defer func() { _ = n.site.Store.Delete(request.Object) }() // An empty object does no harm.
	if err := n.checkMark(ctx); err != nil {
		return err
	}
	if n.files != nil {
		name, remove := n.tellingFile()
		defer remove()
		request.File = []byte(name)
	}
	for start := time.Now(); ; {
		v, err := n.site.Mirror.Refresh(ctx)
		if err != nil {
			return err
		}
		elder, ok := elderOf(v, self)
		if !ok {
			return n.checkMarker(ctx)
		}
		asking, release := n.site.Mirror.While(ctx, errors.New("it has left"), func(v *registry.View) bool { return v.Has(elder) })
		asking, cancel := context.WithTimeout(asking, outwait)
		objection, err := n.probe(asking, elder, request)
		cancel()
		release()
		switch {
		case objection != "":
			return fmt.Errorf("node %s, with --store %s, cannot join: %s", self.Name, n.storeLocation(), objection)
		case err == nil:
			return nil
		case rpc.Refused(err):
			return fmt.Errorf("node %s cannot join: node %s refuses its token. Give every server the same --token", self.Name, elder.Name)
		case n.site.Mirror.View().Has(elder) && time.Since(start) > outwait || !pause(ctx):
			return fmt.Errorf("cannot reach node %s at %s: %w\n  Nodes must reach each other at the addresses that they --advertise", elder.Name, elder.Address, err)
		}
	}
}

// elderOf returns the node to compare with: one that has passed the check, or else the first to come.
func elderOf(v *registry.View, self registry.Node) (elder registry.Node, ok bool) {
	elder = self
	for _, other := range v.Nodes {
		if other.State != registry.Joining {
			return other, true
		} else if other.Since < elder.Since {
			elder = other
		}
	}
	return elder, elder.Name != self.Name
}

// checkMarker is the check for a node that has no other to compare with.
func (n *node) checkMarker(ctx context.Context) error {
	if there, err := exists(n.site.Store, markerObject); there || err != nil {
		return err
	}
	committed, err := n.site.Etcd.Committed(ctx)
	if err != nil {
		return err
	} else if len(committed) > 0 {
		return fmt.Errorf("node %s cannot join: the store %s does not have this cluster's data. Give it the --store that the cluster was started with", n.self.Name, n.storeLocation())
	}
	return errors.Join(n.tellOfOthers(), touch(n.site.Store, markerObject))
}

// tellingFile returns a name that another node finds only in the same --files: that of
// a new file or, where none can be written, of one that is there.
func (n *node) tellingFile() (name string, remove func()) {
	name = ".weir-probe-" + checkpoint.NewID()
	if n.files.WriteFile(name, nil, 0o666) == nil {
		return name, func() { _ = n.files.Remove(name) } // A hidden file is never read.
	}
	if entries, _ := os.ReadDir(n.files.Name()); len(entries) > 0 {
		return entries[len(entries)-1].Name(), func() {}
	}
	return ".", func() {}
}

// objection says why a joining node may not, if this one knows a reason.
func (n *node) objection(ctx context.Context, request *peerv1.ProbeRequest) (string, error) {
	there, err := exists(n.site.Store, request.Object)
	switch name := n.self.Name; {
	case err != nil:
		return "", fmt.Errorf("it cannot read the store: %w", err)
	case !there:
		return fmt.Sprintf("it does not see the same store as node %s, whose --store is %s", name, n.storeLocation()), nil
	case n.files == nil && len(request.File) > 0:
		return fmt.Sprintf("it has --files, and node %s has none: give all nodes the same", name), nil
	case n.files != nil:
		if _, err := n.files.Lstat(string(request.File)); err != nil {
			return fmt.Sprintf("it does not see the same files as node %s, whose --files is %s", name, n.files.Name()), nil //nolint:nilerr // That is the answer.
		}
	}
	v, err := n.site.Mirror.Refresh(ctx)
	if err != nil {
		return "", err
	}
	joining := v.Nodes[request.Node]
	if err := rpc.Retry(ctx, 2*pingLimit, func() error { return n.ping(ctx, joining, pingLimit) }); err != nil {
		return fmt.Sprintf("node %s cannot reach it at %s: %v\n  Set --advertise to an address that the others can reach", n.self.Name, joining.Address, err), nil
	}
	return "", nil
}

func touch(s store.Store, name string) error { return store.Put(s, name, strings.NewReader("")) }

func exists(s store.Store, name string) (bool, error) {
	object, err := s.Open(name)
	if err == nil {
		_, err = object.Size() // S3 is asked nothing until now.
		err = errors.Join(err, object.Close())
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
