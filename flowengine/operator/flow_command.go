package operator

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/partition"
)

// obey takes a command into the state.
func (o *flowOperator) obey(s *shard, c runs.Command) {
	name := runs.Name{Key: c.Key, Run: c.Run}
	switch c.Action {
	case runs.Resume:
		o.resume(s, c)
		return
	case runs.Cancel:
		o.cancel(s, name)
		return
	}
	r, found := s.run(name)
	fresh, over := !found || c.Action == runs.Feed && r.status.Ended(), r.status.Ended() || r.flags&completed != 0
	switch {
	case c.Action == runs.Complete && !found:
		o.setAside(c, "there is no such run to complete")
		return
	case c.Action == runs.Offer && found, c.Action == runs.Complete && over:
		return
	case c.Action == runs.Add && over:
		o.setAside(c, "the run has ended or been completed, and takes no more records")
		return
	case fresh:
		now := time.Now().UnixMicro()
		r = runRecord{started: now, changed: now, status: runs.Open}
	}
	completes := c.Action == runs.Offer || c.Action == runs.Complete
	if completes {
		r.flags |= completed
	}
	if fresh || completes {
		s.putRun(name, r)
	}
	if o.enqueue(s, name, c); fresh {
		o.takeWaiting(s, name)
	}
}

func (o *flowOperator) enqueue(s *shard, name runs.Name, c runs.Command) {
	if s.enqueue(name, c) {
		o.ready = append(o.ready, name)
	}
}

func (o *flowOperator) setAside(c runs.Command, reason string) {
	place := fmt.Sprintf("key %q", c.Key)
	if c.Run != "" {
		place += fmt.Sprintf(", run %q", c.Run)
	}
	o.env.SetAside(Rejection{Place: place, Reason: reason, Row: c.Payload})
}

// addressed returns the open runs that a resume or a cancel is for.
func (s *shard) addressed(name runs.Name) (names []runs.Name) {
	if name.Run == "" {
		for _, id := range slices.Sorted(maps.Keys(s.open[name.Key])) {
			names = append(names, runs.Name{Key: name.Key, Run: id})
		}
	} else if s.isOpen(name) {
		names = append(names, name)
	}
	return names
}

// resume gives one to its runs or, with none, has it wait for the next. A repeat does nothing,
// since it may be meant for a record that has long gone on.
func (o *flowOperator) resume(s *shard, c runs.Command) {
	name := runs.Name{Key: c.Key, Run: c.Run}
	targets := s.addressed(name)
	key, route := entryKey(name)
	key = partition.AppendInt(key, int64(c.Digest()))
	if t, e, repeat := s.find(resumeSpace, key); repeat {
		first := dueOf(t, e) - o.Retention.Microseconds()
		if len(t.Tail(e)) == 0 && slices.ContainsFunc(targets, func(target runs.Name) bool {
			r, _ := s.run(target)
			return r.started > first
		}) {
			o.setAside(c, "an equal resume came before this run started, so this is taken for its repeat: if it is not, give it an id")
		}
		return
	}
	for _, target := range targets {
		o.enqueue(s, target, c)
	}
	value := le.AppendUint64(nil, uint64(o.forgetAt()))
	if _, ran := s.run(name); len(targets) == 0 && (!ran || c.Run == runs.FedRun) {
		value, s.waiting[c.Key] = appendCommand(value, c), append(s.waiting[c.Key], string(key))
	}
	s.put(resumeSpace, key, route, value)
}

// forgetAt returns when what ends now is forgotten. No two are at one time, so it orders resumes too.
func (o *flowOperator) forgetAt() int64 {
	o.lastForget = max(o.lastForget+1, time.Now().Add(o.Retention).UnixMicro())
	return o.lastForget
}

// stopWaiting removes and returns a key's waiting resumes that pass a test.
func (s *shard) stopWaiting(key string, test func(entryKey string, c runs.Command) bool) (resumes []runs.Command) {
	left := slices.DeleteFunc(s.waiting[key], func(entryKey string) bool {
		t, e, _ := s.find(resumeSpace, []byte(entryKey))
		c, _ := readCommand(key, t.Tail(e))
		if !test(entryKey, c) {
			return false
		}
		t.Touch(e)
		t.SetTail(e, nil)
		resumes = append(resumes, c)
		return true
	})
	if len(left) > 0 {
		s.waiting[key] = left
	} else {
		delete(s.waiting, key)
	}
	return resumes
}

// takeWaiting gives a new run the resumes that came before it.
func (o *flowOperator) takeWaiting(s *shard, name runs.Name) {
	for _, c := range s.stopWaiting(name.Key, func(_ string, c runs.Command) bool { return c.Run == "" || c.Run == name.Run }) {
		o.enqueue(s, name, c)
	}
}

// cancel ends runs at once, whatever is in their queues, and withdraws the resumes that wait for them.
func (o *flowOperator) cancel(s *shard, name runs.Name) {
	for _, target := range s.addressed(name) {
		o.abandon(target)
		s.dequeue(target, len(s.queue(target)))
		r, _ := s.run(target)
		o.end(s, target, r, runs.Cancelled)
	}
	var withdrawn []string
	s.stopWaiting(name.Key, func(entryKey string, c runs.Command) bool {
		if name.Run != "" && c.Run != name.Run {
			return false
		}
		withdrawn = append(withdrawn, entryKey)
		return true
	})
	for _, key := range withdrawn {
		t, e, _ := s.find(resumeSpace, []byte(key))
		t.Delete(e)
	}
}

func (o *flowOperator) end(s *shard, name runs.Name, r runRecord, status runs.Status) {
	r.status, r.saved, r.parked, r.changed, r.due = status, nil, nil, time.Now().UnixMicro(), o.forgetAt()
	s.putRun(name, r)
}

// completeFed completes the runs that rows have fed, at the end of the input.
func (o *flowOperator) completeFed(s *shard) {
	for _, key := range slices.Sorted(maps.Keys(s.open)) {
		if s.isOpen(runs.Name{Key: key, Run: runs.FedRun}) {
			o.obey(s, runs.Command{Key: key, Run: runs.FedRun, Action: runs.Complete})
		}
	}
}

// expire deals with the entries that are due, and returns when the next is.
func (o *flowOperator) expire(s *shard, now int64) (next int64) {
	for len(s.alarms) > 0 && s.alarms[0].Time <= now {
		due, a := s.alarms[0].Time, s.alarms[0].Entry
		s.alarms.Pop()
		t, e, found := s.find(a.space, []byte(a.key))
		if !found || dueOf(t, e) != due {
			continue
		}
		switch name := nameOf(t.Key(e)); {
		case a.space == resumeSpace:
			for _, c := range s.stopWaiting(name.Key, func(entryKey string, _ runs.Command) bool { return entryKey == a.key }) {
				o.setAside(c, fmt.Sprintf("no run came for this resume of %q within the flow's 'run.retention'", c.Step))
			}
			t.Delete(e)
		case s.isOpen(name):
			o.enqueue(s, name, runs.Command{Key: name.Key, Run: name.Run, Action: runs.Expire})
		default:
			s.deleteRun(name)
		}
	}
	if len(s.alarms) == 0 {
		return never
	}
	return s.alarms[0].Time
}
