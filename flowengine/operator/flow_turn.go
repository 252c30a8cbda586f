package operator

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/partition"
)

// maxFailure is how many bytes of its error a run keeps.
const maxFailure = 4 << 10

// turn is one that is under way, or has been taken and awaits its thread.
type turn struct {
	runs.Name
	partition partition.ID
	// ends has where each of its commands ends in the run's queue, and resumes says that one is a resume.
	ends    []int
	resumes bool
	cancel  context.CancelFunc
	outcome extension.Outcome
}

func (o *flowOperator) startTurns() {
	for len(o.ready) > 0 && len(o.turns) < o.Code.Workers {
		name := o.ready[0]
		o.ready[0], o.ready = runs.Name{}, o.ready[1:]
		if s := o.shardAt(name.Key); s != nil && o.turns[name] == nil && s.queue(name) != nil {
			o.startTurn(s, name)
		}
	}
}

func (o *flowOperator) startTurn(s *shard, name runs.Name) {
	r, _ := s.run(name)
	ctx, cancel := context.WithCancel(o.ctx)
	t, queue := &turn{Name: name, partition: s.ID, cancel: cancel}, s.queue(name)
	input := extension.Turn{Key: name.Key, Run: name.Run, Saved: slices.Clone(r.saved)}
	// Rows that come after a Complete are for the key's next run.
	for c, rest := (runs.Command{}), queue; len(rest) > 0 && c.Action != runs.Complete; {
		c, rest = readCommand(name.Key, rest)
		input.Commands, t.ends, t.resumes = append(input.Commands, c), append(t.ends, len(queue)-len(rest)), t.resumes || c.Action == runs.Resume
	}
	o.turns[name] = t
	o.taking.Go(func() {
		defer cancel()
		t.outcome = o.Code.Take(ctx, input)
		o.mu.Lock()
		defer o.mu.Unlock()
		o.taken = append(o.taken, t)
		o.woken.Raise()
	})
}

// abandon cancels a run's turn, if it has one. Nothing comes of it.
func (o *flowOperator) abandon(name runs.Name) {
	if t := o.turns[name]; t != nil {
		t.cancel()
		delete(o.turns, name)
	}
}

// settleTurns puts the outcomes of turns into the state, and passes on their results.
func (o *flowOperator) settleTurns() error {
	o.mu.Lock()
	taken := o.taken
	o.taken = nil
	o.mu.Unlock()
	var rows []byte
	for _, t := range taken {
		if o.turns[t.Name] == t {
			delete(o.turns, t.Name)
			o.settle(o.shards[t.partition], t)
			rows, o.changed = append(rows, t.outcome.Rows...), true
		}
	}
	return o.emit(rows)
}

func (o *flowOperator) settle(s *shard, t *turn) {
	out := t.outcome
	s.dequeue(t.Name, t.ends[len(t.ends)-1-out.Untried])
	for _, refusal := range out.Refused {
		o.setAside(refusal.Command, refusal.Reason)
	}
	r, _ := s.run(t.Name)
	if t.resumes || len(out.Parked) > 0 {
		r.flags |= resumable
	}
	fed := t.Run == runs.FedRun
	switch r.keep(out.Rows, fed); {
	case out.Err != nil:
		failure := out.Err.Error()
		r.failure = []byte(strings.ToValidUTF8(failure[:min(len(failure), maxFailure)], ""))
		o.setAside(runs.Command{Key: t.Key, Run: t.Run}, "the run has failed: "+failure)
		o.end(s, t.Name, r, runs.Failed)
	case len(out.Saved) > 0:
		r.rest(out, o.Code.Shape)
		if s.putRun(t.Name, r); s.queue(t.Name) != nil {
			o.ready = append(o.ready, t.Name)
		}
		return
	case fed && r.flags&resumable == 0:
		s.deleteRun(t.Name)
	default:
		o.end(s, t.Name, r, runs.Finished)
	}
	o.redirect(s, t.Name)
}

// keep adds a turn's results to those of the run. One that rows feed may go on for ever, and
// keeps only the latest, if anyone may ask.
func (r *runRecord) keep(rows []byte, fed bool) {
	if fed && len(rows) > 0 {
		if r.results, r.flags = nil, r.flags&^resultsCut; r.flags&resumable == 0 {
			return
		}
	}
	if room := runs.MaxResults - len(r.results); r.flags&resultsCut != 0 {
		return
	} else if len(rows) > room {
		rows, r.flags = rows[:bytes.LastIndexByte(rows[:room], '\n')+1], r.flags|resultsCut
	}
	r.results = append(r.results, rows...)
}

// rest makes the record that of a run that is saved between turns.
func (r *runRecord) rest(out extension.Outcome, shape uint64) {
	r.saved, r.shape, r.changed = out.Saved, shape, time.Now().UnixMicro()
	if r.status, r.parked, r.due = runs.Open, nil, 0; len(out.Parked) > 0 {
		r.status = runs.Parked
		r.parked, _ = json.Marshal(out.Parked, json.Deterministic(true)) // The names have just been saved as JSON.
	}
	if !out.Due.IsZero() {
		// Rounded down, it would come due for a turn that finds nothing to do, and never again.
		r.due = out.Due.UnixMicro() + 1
	}
}

// redirect deals with the commands that came for a run during the turn in which it ended.
func (o *flowOperator) redirect(s *shard, name runs.Name) {
	queue := slices.Clone(s.queue(name))
	for s.dequeue(name, len(queue)); len(queue) > 0; {
		var c runs.Command
		switch c, queue = readCommand(name.Key, queue); {
		case c.Action == runs.Add, c.Action == runs.Feed:
			o.obey(s, c)
		case !s.isOpen(name):
		case c.Action == runs.Complete:
			o.obey(s, c)
		default:
			o.enqueue(s, name, c)
		}
	}
}

// emit passes on results, which are lines of JSON.
func (o *flowOperator) emit(rows []byte) error {
	for len(rows) > 0 {
		if o.decoder == nil {
			o.decoder = o.NewDecoder()
		}
		end := min(len(rows), fullBytes) - 1
		end += bytes.IndexByte(rows[end:], '\n') + 1
		decoded := o.decoder.Decode(rows[:end])
		for _, bad := range decoded.Bad {
			line, _, _ := bytes.Cut(rows[bad.Offset:], []byte("\n"))
			o.env.SetAside(Rejection{Column: bad.Column, Reason: fmt.Sprintf("a result does not fit the table %s: %s", o.Name, bad.Reason), Row: string(line)})
		}
		if rows, o.out.Batch = rows[end:], decoded.Batch; decoded.Len > 0 {
			if err := o.env.Next.Process(&o.out); err != nil {
				return err
			}
		}
	}
	return nil
}
