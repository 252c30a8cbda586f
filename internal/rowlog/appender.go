package rowlog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// Log is a log as any node finds it.
type Log struct {
	Store      store.Store
	Partitions int
	// Last returns a commit that is no older than the call.
	Last func() (checkpoint.Commit, error)
}

// Appender adds rows to the partitions that a node owns. What it knows of them is only
// a cache: each batch says where it takes them to end, and the Keeper refuses it if
// someone else has written there. So no owner needs fencing, and a move copies nothing.
type Appender struct {
	log    Log
	commit func(Batch) error
	// remember is for how long after its last write a producer is known; 0 is for ever.
	remember time.Duration

	mu      sync.Mutex
	waiting []*pending
	// turn is held by the one call that is committing for all.
	turn chan struct{}

	// Whoever has the turn uses the rest.
	parts  map[partition.ID]*part
	writer *checkpoint.Writer
}

type pending struct {
	Write
	repeated uint64
	err      error
	done     chan struct{}
}

// part is a partition as of the batch in hand.
type part struct {
	end       checkpoint.End
	producers map[string]*history
	swept     time.Time
}

// NewAppender returns an appender whose batches go to the log's Keeper by commit.
func NewAppender(log Log, remember time.Duration, commit func(Batch) error) *Appender {
	return &Appender{log: log, commit: commit, remember: remember, turn: make(chan struct{}, 1), parts: map[partition.ID]*part{}}
}

// Append returns once a write is durable, with the number of its rows that already
// were. Writes that come while one commit is under way all share the next. After an
// error the write may or may not be stored.
func (a *Appender) Append(ctx context.Context, w Write) (repeated uint64, err error) {
	p := &pending{Write: w, done: make(chan struct{})}
	a.mu.Lock()
	a.waiting = append(a.waiting, p)
	a.mu.Unlock()
	select {
	case <-p.done:
	case a.turn <- struct{}{}:
		a.flush()
		<-a.turn
	case <-ctx.Done():
		a.mu.Lock()
		defer a.mu.Unlock()
		a.waiting = slices.DeleteFunc(a.waiting, func(other *pending) bool { return other == p })
		return 0, ctx.Err()
	}
	return p.repeated, p.err
}

func (a *Appender) flush() {
	a.mu.Lock()
	group := a.waiting
	a.waiting = nil
	a.mu.Unlock()
	err := a.store(group)
	if err != nil {
		clear(a.parts) // The batch may or may not have committed.
	}
	for _, p := range group {
		if err != nil {
			p.repeated, p.err = 0, err
		}
		close(p.done)
	}
}

func (a *Appender) store(group []*pending) error {
	if err := a.load(group); err != nil {
		return err
	}
	now, changes := time.Now(), map[partition.ID]*change{}
	for _, p := range group {
		if p.err = a.check(p.Write); p.err != nil {
			continue
		}
		for _, rows := range p.Parts {
			at := a.parts[rows.ID]
			if stored, _ := at.producers[p.Producer].has(p.Sequence); stored {
				p.repeated += rows.Rows
				continue
			}
			if changes[rows.ID] == nil {
				changes[rows.ID] = &change{from: at.end, producers: map[string]bool{}}
			}
			changes[rows.ID].add(at, p.Write, rows, now)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	var b Batch
	for _, id := range slices.Sorted(maps.Keys(changes)) {
		c, at := changes[id], a.parts[id]
		c.forget(at, a.remember, now)
		b.Spans, b.Sections = append(b.Spans, Span{id, c.from, at.end}), append(b.Sections, c.sections(id, at)...)
	}
	if checkpoint.Bytes(b.Sections) > checkpoint.InlineBytes {
		object, err := a.writer.Write(b.Sections)
		if err != nil {
			return fmt.Errorf("cannot write to the store: %w", err)
		}
		b.Uploaded, b.Sections = []checkpoint.Object{object}, nil
	}
	return a.commit(b)
}

// check refuses a whole write if any partition cannot judge it.
func (a *Appender) check(w Write) error {
	for _, rows := range w.Parts {
		if _, err := a.parts[rows.ID].producers[w.Producer].has(w.Sequence); err != nil {
			return fmt.Errorf("sequence %d of producer %q: %w", w.Sequence, w.Producer, err)
		}
	}
	return nil
}

// load reads what the appender does not yet know of the group's partitions.
func (a *Appender) load(group []*pending) error {
	missing := map[partition.ID]*part{}
	for _, p := range group {
		for _, rows := range p.Parts {
			if a.parts[rows.ID] == nil {
				missing[rows.ID] = nil
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return checkpoint.Read(a.log.Store, a.log.Last, func(c checkpoint.Commit, s *checkpoint.Snapshot) error {
		if c.Sequence == 0 {
			return ErrStale
		}
		a.writer = checkpoint.NewWriter(a.log.Store, c.Incarnation, c.Attempt)
		ends := endsOf(c, a.log.Partitions)
		for id := range missing {
			records, err := s.Latest(checkpoint.Address{Operator: producersOperator, Partition: id})
			missing[id] = &part{end: ends[id], producers: map[string]*history{}}
			for i := 0; err == nil && i < len(records); i++ {
				missing[id].producers[string(records[i].Key)], err = decodeHistory(records[i].Value)
			}
			if err != nil {
				return err
			}
		}
		maps.Copy(a.parts, missing)
		return nil
	})
}

// change is what a batch does to a partition.
type change struct {
	from      checkpoint.End
	rows      []byte
	producers map[string]bool
}

func (c *change) add(to *part, w Write, rows Part, now time.Time) {
	c.rows = run{to.end.Rows(), rows.Lines}.appendTo(slices.Grow(c.rows, len(rows.Lines)+32))
	to.end = checkpoint.End{to.end.Rows() + rows.Rows, to.end.Bytes() + uint64(len(rows.Lines))}
	if to.producers[w.Producer] == nil {
		to.producers[w.Producer] = &history{}
	}
	to.producers[w.Producer].add(w.Sequence, now)
	c.producers[w.Producer] = true
}

// forget drops, now and then, the producers that have long been silent.
func (c *change) forget(in *part, after time.Duration, now time.Time) {
	if after == 0 || now.Sub(in.swept) < after/16 {
		return
	}
	in.swept = now
	for name, h := range in.producers {
		if now.Sub(h.when) > after+time.Second { // Stored times are whole seconds.
			delete(in.producers, name)
			c.producers[name] = true
		}
	}
}

func (c *change) sections(id partition.ID, of *part) []checkpoint.Section {
	var producers checkpoint.Changes
	for name := range c.producers {
		r := checkpoint.Record{Op: checkpoint.Delete, Key: []byte(name), Route: len(name)}
		if h := of.producers[name]; h != nil {
			r.Op, r.Value = checkpoint.Put, h.encode()
		}
		producers.Add(r, nil)
	}
	return []checkpoint.Section{
		{Address: rowsAt(id), Records: c.rows},
		{Operator: producersOperator, Partition: id, Records: producers.Bytes},
	}
}
