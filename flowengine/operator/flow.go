package operator

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/partition"
)

// Flow is a user's Go flow as a keyed operator. Its inputs are PackCommands after the
// inbox, and PackRows after the query; it may lack either.
//
// A command goes into its run's queue, which is state. A turn works off the thread, on a copy
// of the run and its queue, and its outcome replaces both at once. So a barrier never waits
// for a user's function: it finds the turn's input, or else all that came of it.
type Flow struct {
	Name string
	// Code is nil on a node that lacks the flow, which can plan it but is given no worker.
	Code *extension.Flow
	// Scheme is the inbox's. A range or a list divides the state too.
	Scheme partition.Scheme
	// Retention is how long a run is remembered after it has ended.
	Retention time.Duration
	// NewDecoder makes the operator's output from the flow's results.
	NewDecoder func() format.Decoder
	// Fields are the query's columns, Key is the one that names a row's run, and NewEncoder spells a row.
	Fields     []column.Field
	Key        int
	NewEncoder func() format.Encoder
}

// Final is the keyed operator, and is a Background.
func (f Flow) Final(env Env) Operator {
	o := &flowOperator{Flow: f, env: env, route: f.router(), woken: wait.NewSignal(), turns: map[runs.Name]*turn{}}
	o.ctx, o.stop = context.WithCancel(context.Background())
	o.timer, o.patientUntil = time.AfterFunc(0, o.woken.Raise), time.Now().Add(patience)
	return o
}

const (
	// backlogBytes is how much of the query's rows one thread queues before it stops the reading.
	backlogBytes = 4 << 20
	// watchPace is the least time between barriers that are only for those who await runs.
	watchPace = 20 * time.Millisecond
	// patience is how long deadlines wait after a start, for the resumes that were stored in time meanwhile.
	patience = time.Second
)

type flowOperator struct {
	Flow
	env     Env
	route   func(key []byte) uint64
	decoder format.Decoder
	out     Batch
	// shards has the partitions that it has adopted.
	shards map[partition.ID]*shard

	ctx   context.Context
	stop  context.CancelFunc
	woken wait.Signal
	timer *time.Timer
	// patientUntil is when deadlines begin to count.
	patientUntil time.Time

	// ready has the runs that may need a turn, in the order in which they came to.
	ready  []runs.Name
	turns  map[runs.Name]*turn
	taking sync.WaitGroup
	mu     sync.Mutex
	taken  []*turn

	lastForget int64

	// The rest is about the last barrier: when it was, what was said at it, and what has happened since.
	barrierAt                time.Time
	behind, drained, watched bool
	changed, asked           bool
}

func (o *flowOperator) Woken() <-chan struct{} { return o.woken }

func (o *flowOperator) Close() {
	o.stop()
	o.timer.Stop()
	o.taking.Wait()
}

// Adopt implements Background.
func (o *flowOperator) Adopt() error {
	if o.Code == nil {
		return fault.Passing(fmt.Errorf("this node has no flow named %s", o.Name))
	}
	o.shards = map[partition.ID]*shard{}
	for _, p := range o.env.State.Owned() {
		s, err := o.shardOf(p)
		if err != nil {
			return err
		}
		o.shards[p.ID] = s
		o.ready = s.appendQueued(o.ready)
		o.woken.Raise()
	}
	return nil
}

// shardAt returns the partition of a key, or nil if that is another thread's.
func (o *flowOperator) shardAt(key string) *shard {
	if p := o.env.State.Of(o.route(partition.AppendText(nil, []byte(key)))); p != nil {
		return o.shards[p.ID]
	}
	return nil
}

func (o *flowOperator) Process(b *Batch) error {
	k := b.Keyed()
	for row, hash := range k.Hashes.Ints {
		key := partition.KeyReader(k.Keys.Text(row))
		c, _ := readCommand(string(key.Text(nil)), k.Values.Text(row))
		o.obey(o.shards[o.env.State.Of(uint64(hash)).ID], c)
	}
	if !o.behind && o.backlog() > backlogBytes {
		o.env.Hurry()
	}
	o.changed = true
	return o.Work()
}

func (o *flowOperator) backlog() (bytes int) {
	for _, s := range o.shards {
		bytes += s.backlog
	}
	return bytes
}

// Work implements Background.
func (o *flowOperator) Work() error {
	if err := o.settleTurns(); err != nil {
		return err
	}
	now := time.Now()
	sleep := o.patientUntil.Sub(now)
	if sleep <= 0 {
		next := now.Add(time.Hour).UnixMicro()
		for _, s := range o.shards {
			next = min(next, o.expire(s, now.UnixMicro()))
		}
		sleep = time.UnixMicro(next).Sub(now)
	}
	o.startTurns()
	switch pause := watchPace - now.Sub(o.barrierAt); {
	case o.asked || !o.changed:
	case o.behind && o.backlog() < backlogBytes/2, o.drained && o.idle(), o.watched && pause <= 0:
		o.asked = true
		o.env.Ask()
	case o.watched:
		sleep = min(sleep, pause)
	}
	o.timer.Reset(sleep)
	return nil
}

func (o *flowOperator) idle() bool { return len(o.turns)+len(o.ready) == 0 }

// Barrier implements Background.
func (o *flowOperator) Barrier(drained bool, questions []runs.Question) Standing {
	if drained && !o.drained {
		for _, s := range o.shards {
			o.completeFed(s)
		}
		o.startTurns()
	}
	o.barrierAt, o.changed, o.asked = time.Now(), false, false
	o.behind, o.drained, o.watched = o.backlog() > backlogBytes/2, drained, len(questions) > 0
	standing := Standing{Behind: o.behind, Working: !o.idle(), Answers: map[int]runs.Answer{}}
	for i, q := range questions {
		if answer := o.answer(q); answer.Total > 0 {
			standing.Answers[i] = answer
		}
	}
	return standing
}

func (o *flowOperator) Advance(watermark int64) error { return o.env.Next.Advance(watermark) }
func (o *flowOperator) Flush() error                  { return o.env.Next.Flush() }
