package operator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/partition"
)

// shard is a partition of a flow's state with the indexes that are worked out from it.
type shard struct {
	*state.Partition
	// open has the ids of each key's runs that have not ended, and waiting the entry keys of
	// its resumes that wait for one, oldest first.
	open    map[string]map[string]struct{}
	waiting map[string][]string
	// alarms may have stale ones, whose entry is gone or is due at another time.
	alarms state.TimersOf[place]
	// backlog is the size of the queues of the runs that rows feed.
	backlog int
}

// shardOf returns a partition's notes, and works them out if it has come from a checkpoint.
// It is then that a run which another binary has saved is seen not to fit.
func (o *flowOperator) shardOf(p *state.Partition) (*shard, error) {
	if s, ok := p.Notes.(*shard); ok {
		return s, nil
	}
	s := &shard{Partition: p, open: map[string]map[string]struct{}{}, waiting: map[string][]string{}}
	for t, e := range s.entries(runSpace) {
		r := readRun(t, e)
		if r.status.Ended() {
			continue
		}
		name := nameOf(t.Key(e))
		if s.opened(name); r.shape != o.Code.Shape && len(r.saved) > 0 {
			if err := o.Code.Fits(r.saved); err != nil {
				return nil, fault.Passing(fmt.Errorf("the flow %s in this binary does not fit the saved run %q of key %q: %w\n"+
					"  The state is left as it is. Go back to the binary that saved it, or put the step or field back", o.Name, name.Run, name.Key, err))
			}
		}
	}
	for t, e := range s.entries(queueSpace) {
		s.queued(nameOf(t.Key(e)), len(t.Tail(e)))
	}
	s.setAlarms()
	for _, a := range slices.SortedFunc(slices.Values(s.alarms), func(a, b alarm) int { return cmp.Compare(a.Time, b.Time) }) {
		if t, e, _ := s.find(a.Entry.space, []byte(a.Entry.key)); a.Entry.space == resumeSpace && len(t.Tail(e)) > 0 {
			key := nameOf(t.Key(e)).Key
			s.waiting[key] = append(s.waiting[key], a.Entry.key)
		}
	}
	p.Notes = s
	return s, nil
}

func (s *shard) entries(space state.Space) func(func(*state.Table, state.Entry) bool) {
	return func(yield func(*state.Table, state.Entry) bool) {
		if t := s.Find(space, 0); t != nil {
			t.All()(func(e state.Entry) bool { return yield(t, e) })
		}
	}
}

func (s *shard) find(space state.Space, key []byte) (t *state.Table, e state.Entry, found bool) {
	if t = s.Find(space, 0); t != nil {
		e, found = t.Find(partition.Hash(key), key)
	}
	return t, e, found
}

// put sets a value that begins with when it is due.
func (s *shard) put(space state.Space, key []byte, route int, value []byte) {
	t := s.Table(space, 0)
	e, _ := t.Upsert(partition.Hash(key), key, route)
	before := dueOf(t, e)
	t.Set(e, value)
	if due := dueOf(t, e); due != 0 && due != before {
		s.alarms.Push(alarm{Time: due, Entry: place{space, string(key)}})
	}
	if len(s.alarms) > 2*(s.Table(runSpace, 0).Len()+s.Table(resumeSpace, 0).Len())+64 {
		s.setAlarms()
	}
}

func (s *shard) run(name runs.Name) (r runRecord, found bool) {
	key, _ := entryKey(name)
	t, e, found := s.find(runSpace, key)
	if found {
		r = readRun(t, e)
	}
	return r, found
}

func (s *shard) putRun(name runs.Name, r runRecord) {
	key, route := entryKey(name)
	if s.put(runSpace, key, route, r.bytes()); r.status.Ended() {
		s.closed(name)
	} else {
		s.opened(name)
	}
}

func (s *shard) deleteRun(name runs.Name) {
	key, _ := entryKey(name)
	t, e, _ := s.find(runSpace, key)
	t.Delete(e)
	s.closed(name)
}

func (s *shard) opened(name runs.Name) {
	if s.open[name.Key] == nil {
		s.open[name.Key] = map[string]struct{}{}
	}
	s.open[name.Key][name.Run] = struct{}{}
}

func (s *shard) closed(name runs.Name) {
	if delete(s.open[name.Key], name.Run); len(s.open[name.Key]) == 0 {
		delete(s.open, name.Key)
	}
}

func (s *shard) isOpen(name runs.Name) bool {
	_, open := s.open[name.Key][name.Run]
	return open
}

// queue returns a run's commands, until the queues next change.
func (s *shard) queue(name runs.Name) []byte {
	key, _ := entryKey(name)
	if t, e, found := s.find(queueSpace, key); found {
		return t.Tail(e)
	}
	return nil
}

// enqueue adds a command to a run's queue, and reports whether it is the first there.
func (s *shard) enqueue(name runs.Name, c runs.Command) (first bool) {
	key, route := entryKey(name)
	t, command := s.Table(queueSpace, 0), appendCommand(nil, c)
	e, first := t.Upsert(partition.Hash(key), key, route)
	t.AppendTail(e, command)
	s.queued(name, len(command))
	return first
}

// dequeue removes so many bytes from the front of a run's queue.
func (s *shard) dequeue(name runs.Name, bytes int) {
	key, _ := entryKey(name)
	t, e, found := s.find(queueSpace, key)
	switch s.queued(name, -bytes); {
	case !found:
	case bytes == len(t.Tail(e)):
		t.Delete(e)
	case bytes > 0:
		t.Touch(e)
		t.SetTail(e, slices.Clone(t.Tail(e)[bytes:]))
	}
}

func (s *shard) queued(name runs.Name, bytes int) {
	if name.Run == runs.FedRun {
		s.backlog += bytes
	}
}

// appendQueued adds the runs that need a turn.
func (s *shard) appendQueued(names []runs.Name) []runs.Name {
	for t, e := range s.entries(queueSpace) {
		names = append(names, nameOf(t.Key(e)))
	}
	return names
}

func (s *shard) setAlarms() {
	s.alarms = nil
	for _, space := range []state.Space{runSpace, resumeSpace} {
		for t, e := range s.entries(space) {
			if due := dueOf(t, e); due != 0 {
				s.alarms.Push(alarm{Time: due, Entry: place{space, string(t.Key(e))}})
			}
		}
	}
}

// alarm is when an entry is due.
type alarm = state.TimerOf[place]

// place finds an entry, wherever it has moved to in its table.
type place struct {
	space state.Space
	key   string
}
