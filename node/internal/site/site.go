// Package site owns what a node's leader and its workers have in common: the ways to
// etcd, the store, files and logs, and the making of a plan into a dataflow over those.
package site

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/flowengine/connector/table"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/rowlog"
	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition/registry"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// Site is a node's surroundings.
type Site struct {
	Name   string
	Etcd   *registry.Registry
	Mirror *registry.Mirror
	Pool   *rpc.Pool
	// Store is the cluster's. Each pipeline and log has a tree below it, named by its id.
	Store store.Tree
	// Stores is the tree above it, which other clusters may share.
	Stores store.Tree
	Files  file.Files
	Stdout connector.Sink
	// Variable returns the value of one in the environment, if SQL may have it.
	Variable func(name string) (string, error)
	// Set is the flows and functions that this binary adds.
	Set    extension.Set
	Budget *dataflow.Budget
	Log    *slog.Logger
	// Publish stores a pipeline's results in its log, wherever that is owned.
	Publish func(ctx context.Context, table, producer string, sequence uint64, lines []byte) error

	// Rows is the cluster's stored tables.
	Rows stored.Rows

	readers Held[reader]
	planned planned
}

// Peer returns a client of the node at an address.
func (s *Site) Peer(address string) (peerv1.PeerServiceClient, error) {
	conn, err := s.Pool.Conn(address)
	return peerv1.NewPeerServiceClient(conn), err
}

// LastCommit returns that of a pipeline or a log, whose id is its incarnation, and its revision.
func (s *Site) LastCommit(id string) (_ checkpoint.Commit, revision int64, err error) {
	data, revision, err := s.Etcd.Commit(context.Background(), id)
	if err != nil || revision == 0 {
		return checkpoint.Commit{Incarnation: id}, 0, fault.Passing(err)
	}
	c, err := decodeCommit(id, data)
	return c, revision, err
}

func decodeCommit(id string, data []byte) (checkpoint.Commit, error) {
	return checkpoint.DecodeCommit(data, fmt.Sprintf("the commit of %s in etcd", id))
}

// RowLog returns where a grpc table's rows are.
func (s *Site) RowLog(log *registry.Log) rowlog.Log {
	return rowlog.Log{Store: s.Store.Sub(log.ID), Partitions: len(log.Keys), Last: func() (checkpoint.Commit, error) {
		c, _, err := s.LastCommit(log.ID)
		return c, err
	}}
}

// TableLog returns where some stored rows are.
func (s *Site) TableLog(in *TableStore) tablelog.Log {
	return tablelog.Log{Store: in, ID: in.id, Last: func() (checkpoint.Commit, error) {
		c, _, err := s.LastCommit(in.id)
		return c, err
	}}
}

// reader is one that etcd keeps up to date, until it is stopped.
type reader struct {
	*rowlog.Reader
	stop func()
}

// Reader returns the node's one reader of a log.
func (s *Site) Reader(log *registry.Log) *rowlog.Reader {
	return s.readers.Get(log.ID, func() reader {
		r := rowlog.NewReader(s.RowLog(log))
		return reader{r, s.WatchCommits(log.ID, r.Update)}
	}).Reader
}

// WatchCommits gives see an id's last commit and later ones, or some of them, until it is stopped.
func (s *Site) WatchCommits(id string, see func(checkpoint.Commit)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.Etcd.WatchCommits(ctx, id, func(data []byte) {
			// One that cannot be read stops the leader too, which says why.
			if c, err := decodeCommit(id, data); err == nil {
				see(c)
			}
		})
	}()
	return func() { cancel(); <-done }
}

// Host returns what connectors need, for the tables of a view and until ctx ends.
func (s *Site) Host(ctx context.Context, v *registry.View) catalog.Host {
	return catalog.Host{
		Files: s.Files, Stdout: s.Stdout, Variable: s.Variable, Rows: s.Rows, Set: s.Set,
		NewFind: func(planned *stored.Table) operator.Find {
			// A script that creates the table is planned before it has an id.
			t := *planned
			d, _ := v.Find(t.Name)
			t.ID = d.Rows
			return table.NewFinder(ctx, s.Rows, &t).Find
		},
		Log: func(table string) grpclog.Source {
			d, _ := v.Find(table)
			return grpclog.Source{Table: table, ID: d.Log.ID, Reader: s.Reader(d.Log)}
		},
		Submit: func(table string) grpclog.Submit {
			return func(producer string, sequence uint64, lines []byte) error {
				return s.Publish(ctx, table, producer, sequence, lines)
			}
		},
	}
}

// Tidy lets go of the readers of logs that have been dropped.
func (s *Site) Tidy() {
	for _, r := range s.readers.Tidy(s.Mirror) {
		r.stop()
	}
}

// Close stops all readers.
func (s *Site) Close() {
	for _, r := range s.readers.All() {
		r.stop()
	}
}
