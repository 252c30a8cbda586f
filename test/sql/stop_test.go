package sql_test

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
)

// stop says how an attempt is cut short. The zero stop lets it end.
type stop struct {
	kind stopKind
	// chunks is how many are read before the interrupt, or else between commits.
	chunks int
	// write is the number of the first object or commit that fails.
	write int64
}

type stopKind int

const (
	never stopKind = iota
	interrupted
	objectLost
	commitLost
	// replyLost stores a commit, and then says that it failed.
	replyLost
)

var errCrash = errors.New("the test crashed this run")

// arrange sets the stop up in one pipeline.
func (s stop) arrange(plan *dataflow.Plan, config *dataflow.Config, interrupt func()) {
	if s.kind == never {
		return
	}
	g := &gate{left: s.chunks, shut: interrupt}
	g.guard(plan.Root, map[*dataflow.Node]bool{})
	if s.kind == interrupted {
		return
	}
	g.shut, plan.Interval = func() {}, time.Millisecond
	config.Committer = &faultyCommitter{Committer: config.Committer, stop: s, gate: g}
	if s.kind == objectLost {
		config.Store = &faultyStore{Store: config.Store, stop: s}
	}
}

// gate rations a pipeline's input, so that a stop falls in the middle of it however
// the threads are scheduled. While it is shut, splits seem to be caught up.
type gate struct {
	shut func()

	mu      sync.Mutex
	left    int
	waiting []func()
}

func (g *gate) guard(n *dataflow.Node, seen map[*dataflow.Node]bool) {
	if seen[n] {
		return
	}
	if seen[n] = true; n.Source != nil {
		// However slow the machine, a split that is held here must not become idle.
		n.Source.Connector, n.Source.IdleTimeout = gatedSource{n.Source.Connector, g}, patience
	}
	for _, input := range n.Inputs {
		g.guard(input, seen)
	}
}

func (g *gate) open(chunks int) {
	g.mu.Lock()
	waiting := g.waiting
	g.left, g.waiting = chunks, nil
	g.mu.Unlock()
	for _, wake := range waiting {
		wake()
	}
}

type gatedSource struct {
	connector.Source
	gate *gate
}

func (s gatedSource) Resume(name string, position []byte) (connector.Split, error) {
	split, err := s.Source.Resume(name, position)
	return gatedSplit{split, s.gate}, err
}

type gatedSplit struct {
	connector.Split
	gate *gate
}

func (s gatedSplit) Read(buf []byte, limit int, wake func()) (connector.Chunk, error) {
	g := s.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if s.Remaining() > 0 {
		if g.left == 0 {
			g.waiting = append(g.waiting, wake)
			g.shut()
			return connector.Chunk{Data: buf[:0]}, nil
		}
		g.left--
	}
	return s.Split.Read(buf, limit, wake)
}

// faultyCommitter opens the gate at each commit, until the one that fails.
type faultyCommitter struct {
	checkpoint.Committer
	stop
	gate    *gate
	commits atomic.Int64
}

func (c *faultyCommitter) Commit(next checkpoint.Commit) error {
	n := c.commits.Add(1)
	if c.kind == commitLost && n >= c.write || c.kind == replyLost && n > c.write {
		return errCrash
	}
	if err := c.Committer.Commit(next); err != nil {
		return err
	}
	if c.kind == replyLost && n == c.write {
		return errCrash
	}
	c.gate.open(c.chunks)
	return nil
}

// faultyStore leaves an empty object behind when it fails.
type faultyStore struct {
	store.Store
	stop
	objects atomic.Int64
}

func (s *faultyStore) Create(name string) (io.WriteCloser, error) {
	w, err := s.Store.Create(name)
	if err == nil && s.objects.Add(1) >= s.write {
		return nil, errors.Join(errCrash, w.Close())
	}
	return w, err
}
