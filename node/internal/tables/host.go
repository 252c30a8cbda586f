// Package tables owns stored rows on a running cluster. A Host keeps the partitions that a
// node owns or follows in Pebble, and reads and writes them. A Client, on any node or router,
// finds their hosts. What makes rows durable is package tablelog's, and where they should be
// package leader's.
package tables

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/time/rate"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/node/internal/site"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// Leader is the node as leader.
type Leader interface {
	// Keeper returns that of some rows, or nil while they have none.
	Keeper(id string) *tablelog.Keeper
	// Confirm fails unless the node still leads.
	Confirm(context.Context) error
}

// Config is what a host works with.
type Config struct {
	*site.Site
	// Dir is where Pebble keeps its files, and Home the id of the data directory that has it.
	Dir, Home string
	// Memory is about how many bytes Pebble may use, and CopyRate how many a second to copy for moves and followers.
	Memory, CopyRate int64
	// Leader returns nil unless the node is that.
	Leader func() Leader
}

// Host is a node's stored rows. It serves weir.peer.v1.TableService.
type Host struct {
	peerv1.UnimplementedTableServiceServer
	Config
	rate *rate.Limiter

	mu sync.RWMutex
	// disk is opened when it is first needed, so that a node with no stored rows pays nothing.
	disk     *disk
	replicas map[string]*replica
	closed   bool
}

// NewHost returns one that has nothing until it is told to Tend. The caller must Close it.
func NewHost(config Config) *Host {
	return &Host{Config: config, rate: rate.NewLimiter(rate.Limit(config.CopyRate), int(config.CopyRate/10)), replicas: map[string]*replica{}}
}

// Tend keeps a replica of each table in which a view gives the node a part, and deletes those
// that have been dropped. Calls must not overlap.
func (h *Host) Tend(v *registry.View) {
	if err := h.tend(v); err != nil {
		h.Log.Error("cannot keep stored rows", "error", err)
	}
}

func (h *Host) tend(v *registry.View) (err error) {
	names, wanted := map[string]string{}, []string(nil)
	for _, d := range v.Definitions {
		if m := v.Maps[d.Rows]; d.Rows != "" {
			if names[d.Rows] = d.Name; slices.Contains(m.Nodes, h.Name) || m.Followers[h.Name] != nil || m.Incoming[h.Name] != nil {
				wanted = append(wanted, d.Rows)
			}
		}
	}
	if h.disk == nil {
		if len(wanted) == 0 && !exists(h.Dir) {
			return nil
		} else if h.disk, err = openDisk(h.Dir, h.Memory, h.Log); err != nil {
			return err
		}
		kept, err := h.disk.tables()
		if wanted = append(wanted, kept...); err != nil {
			return err
		}
	}
	h.mu.Lock()
	for _, id := range wanted {
		if h.replicas[id] == nil && !h.closed {
			h.replicas[id] = newReplica(h, id, names[id])
		}
	}
	var dropped []*replica
	for id, r := range h.replicas {
		if r.news.Raise(); names[id] == "" {
			dropped = append(dropped, r)
			delete(h.replicas, id)
		}
	}
	h.mu.Unlock()
	for _, r := range dropped {
		r.close()
		err = errors.Join(err, h.disk.drop(r.id))
	}
	return err
}

// Close stops all work, and leaves the rows for the node's next run.
func (h *Host) Close() (err error) {
	h.mu.Lock()
	replicas := h.replicas
	h.replicas, h.closed = nil, true
	h.mu.Unlock()
	for _, r := range replicas {
		r.close()
	}
	if h.disk != nil {
		err = h.disk.close()
	}
	return err
}

// enter returns a replica for one call, which must end with leave.
func (h *Host) enter(id string) (*replica, error) {
	h.mu.RLock()
	defer h.mu.RUnlock()
	r := h.replicas[id]
	if r == nil {
		return nil, refusal("node %s has none of its partitions", h.Name)
	}
	r.tasks.Add(1)
	return r, nil
}

func (r *replica) leave() { r.tasks.Done() }

// refusal is the error of a call that has done nothing, and is worth another try.
func refusal(format string, args ...any) error {
	return status.Errorf(codes.FailedPrecondition, format, args...)
}
