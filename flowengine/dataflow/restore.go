package dataflow

import (
	"errors"
	"fmt"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// ChangedError says that saved state belongs to another plan.
type ChangedError struct{ Saved, Given string }

func (*ChangedError) Error() string { return "the query has changed since its state was saved" }

// restore rebuilds the pipeline as of its last commit.
func (p *Pipeline) restore() (err error) {
	snapshot, err := p.log.Snapshot()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	if p.ledger, err = readLedger(snapshot); err != nil {
		return err
	}
	partitions := p.plan.Partitions
	if saved := p.ledger.signature(); saved == p.plan.Signature {
		partitions = p.log.Last().Partitions
	} else if saved != "" {
		return &ChangedError{Saved: saved, Given: p.plan.Signature}
	}
	p.routes = partition.Even(partitions, p.config.Threads)
	last := p.log.Last()
	if err := p.plan.Sink.Check(connector.Run{Incarnation: last.Incarnation, Attempt: last.Attempt}); err != nil {
		return err
	}
	if err := p.openSources(); err != nil {
		return err
	}
	for _, n := range p.graph.keyed {
		if err := p.restoreStage(n, snapshot); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) openSources() error {
	for _, n := range p.graph.sources {
		positions, saved := p.ledger.positions(n.Source.Table), map[string][]byte{}
		for name, at := range positions {
			saved[name] = at.reader
		}
		readers, err := n.Source.Connector.Open(saved)
		if err != nil {
			return fmt.Errorf("table %s: %w", n.Source.Table, err)
		}
		for _, reader := range readers {
			sp := &split{source: n.Source, index: len(p.splits), reader: reader, watermark: operator.NoWatermark}
			if at, ok := positions[reader.Name()]; ok {
				sp.line, sp.watermark, sp.hadRows = at.line, at.watermark, at.line > 0
			}
			p.splits = append(p.splits, sp)
			p.status.BytesToRead += reader.Remaining()
		}
	}
	saved := p.ledger.progress
	start := splits{watermark: saved.Watermark, latest: saved.Latest, drift: p.plan.Drift, closing: p.plan.Closing}
	p.scheduler = newScheduler(start, p.splits, p.config.ChunkBytes)
	return nil
}

// restoreStage gives each thread its partitions, whichever thread saved them.
func (p *Pipeline) restoreStage(n *Node, snapshot *checkpoint.Snapshot) error {
	stage := &keyedStage{node: n, memory: p.memory.open(n.Keyed.Name)}
	for range p.config.Threads {
		stage.states = append(stage.states, state.NewKeyed(p.routes))
		stage.arrivals = append(stage.arrivals, make(chan *state.Partition, p.routes.Len()))
	}
	for id := range partition.ID(p.routes.Len()) {
		part := state.NewPartition(id, n.Keyed.Shapes)
		if err := snapshot.Replay(checkpoint.Address{Operator: n.Keyed.ID, Partition: id}, part.Apply); err != nil {
			return err
		}
		part.MarkSaved()
		stage.states[p.routes.Owner(id)].Attach(part)
		if stage.memory.add(part.Bytes()) {
			_, reason, _ := p.memory.review()
			return outOfMemory(reason)
		}
	}
	p.stages = append(p.stages, stage)
	return nil
}
