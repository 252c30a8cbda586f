package flowengine_test

import (
	"slices"
	"strconv"
	"time"
)

// model is one session of a random flow, run a record at a time with no goroutines.
type model struct {
	specs []*spec
	root  *modelScope
	// parked has the records at all blocks, oldest first.
	parked []*modelParked
	now    time.Duration
	// fuel runs out if the flow loops or multiplies its records too much.
	fuel      int
	completed bool
	results   []int
	// failed has the steps that failed the session. The model goes on as if they had skipped.
	failed []string
}

// modelScope is the session, or one record's way through one fork.
type modelScope struct {
	windows map[*spec][]*modelWindow
	joins   map[*spec][]*modelJoin
	owed    map[*spec]bool
	join    *modelJoin
	results []int
}

type modelWindow struct {
	key     int
	due     time.Duration
	records []int
}

type modelJoin struct {
	parallel *spec
	parent   *modelScope
	branches []*modelScope
}

type modelParked struct {
	block  *spec
	scope  *modelScope
	record int
	due    time.Duration
}

// lap is a record's pass through a set of overlapping loops, with what they have sent back.
type lap struct {
	first *spec
	back  []func(*lap)
}

func newModelScope(join *modelJoin) *modelScope {
	return &modelScope{join: join, windows: map[*spec][]*modelWindow{}, joins: map[*spec][]*modelJoin{}, owed: map[*spec]bool{}}
}

// successors returns the steps that a record can go to from s, in the same scope.
func (s *spec) successors() []*spec {
	if s.kind != conditionsSpec {
		return []*spec{s.next, s.target}
	}
	var all []*spec
	for i := range s.branches {
		all = append(all, s.head(i))
	}
	return all
}

// head returns the first step that a record meets once it has taken a branch.
func (s *spec) head(branch int) *spec {
	if len(s.branches[branch]) > 0 {
		return s.branches[branch][0]
	} else if s.kind == conditionsSpec {
		return s.next
	}
	return nil
}

func reachable(from *spec, found map[*spec]bool) map[*spec]bool {
	if from != nil && !found[from] {
		found[from] = true
		for _, s := range from.successors() {
			reachable(s, found)
		}
	}
	return found
}

func (sc *modelScope) enter(at *spec) {
	for s := range reachable(at, map[*spec]bool{}) {
		sc.owed[s] = sc.owed[s] || s.seeded()
	}
}

// loopsFrom returns the first step of the overlapping loops that s is written within, if any.
func (m *model) loopsFrom(s *spec) (first *spec) {
	from := s
	for _, loop := range slices.Backward(m.specs) {
		if loop.kind == loopSpec && loop.in == s.in && loop.target.index <= from.index && from.index <= loop.index {
			first, from = loop.target, loop.target
		}
	}
	return first
}

// send takes a record from a step to the end of its scope.
func (m *model) send(sc *modelScope, s *spec, n int, l *lap) {
	if m.fuel--; m.fuel < 0 {
		return
	}
	if s == nil {
		if sc.results = append(sc.results, n); sc == m.root {
			m.results = sc.results
		}
		return
	}
	if first := m.loopsFrom(s); first != nil && (l == nil || l.first != first) {
		circle(first, func(l *lap) { m.apply(sc, s, n, l) })
	} else {
		m.apply(sc, s, n, l)
	}
}

// circle makes a pass, and then follows each record that was sent back to its very end.
func circle(first *spec, pass func(*lap)) {
	l := &lap{first: first}
	pass(l)
	for _, pass := range l.back {
		circle(first, pass)
	}
}

func (m *model) trips(s *spec, records ...int) bool {
	trips := slices.ContainsFunc(records, s.trips)
	if trips && s.fatal {
		m.failed = append(m.failed, s.name)
	}
	return trips
}

func (m *model) apply(sc *modelScope, s *spec, n int, l *lap) {
	var results []int
	if s.kind == aggregateSpec {
		for m.overdue(sc, s) {
			results = append(results, sc.closeWindow(s, 0)...)
		}
	}
	switch {
	case m.trips(s, n):
	case s.kind == mapSpec, s.kind == retrySpec:
		results = []int{s.hash(n)}
	case s.kind == filterSpec && s.keeps(n), s.kind == loopSpec && !s.again(n):
		results = []int{n}
	case s.kind == loopSpec:
		l.back = append(l.back, func(l *lap) { m.send(sc, s.target, n, l) })
	case s.kind == flatMapSpec:
		results = s.expand(n)
	case s.kind == aggregateSpec:
		results = append(results, m.addToWindow(sc, s, n)...)
	case s.kind == blockSpec:
		m.parked = append(m.parked, &modelParked{s, sc, n, m.now + s.length})
	case s.kind == conditionsSpec:
		m.send(sc, s.head(s.choice(n)), n, l)
	case s.kind == joinSpec:
		results = []int{s.sum([]int{n})}
	case s.kind == parallelSpec:
		j := m.newJoin(sc, s)
		for i, branch := range j.branches {
			branch.enter(s.head(i))
			m.send(branch, s.head(i), n, nil)
			m.close(branch)
		}
		m.finish(j, l)
	}
	m.sendAll(sc, s.next, results, l)
}

func (m *model) sendAll(sc *modelScope, s *spec, records []int, l *lap) {
	for _, n := range records {
		m.send(sc, s, n, l)
	}
}

func (m *model) addToWindow(sc *modelScope, s *spec, n int) (results []int) {
	key := 0
	if s.keyed && !s.within {
		key = s.key(n)
	}
	i := slices.IndexFunc(sc.windows[s], func(w *modelWindow) bool { return w.key == key })
	if i < 0 {
		i, sc.windows[s] = len(sc.windows[s]), append(sc.windows[s], &modelWindow{key: key, due: m.now + s.length})
	}
	w := sc.windows[s][i]
	w.records = append(w.records, n)
	if s.cut == cutByCount && len(w.records) == s.count() || s.cut == cutByTest && s.closes(w.records) {
		return sc.closeWindow(s, i)
	}
	return nil
}

func (sc *modelScope) closeWindow(s *spec, i int) (results []int) {
	records := sc.windows[s][i].records
	sc.windows[s] = slices.Delete(sc.windows[s], i, i+1)
	if !s.keyed {
		return []int{s.sum(records)}
	}
	for len(records) > 0 {
		key := s.key(records[0])
		results = append(results, key+s.sum(slices.DeleteFunc(slices.Clone(records), func(n int) bool { return s.key(n) != key })))
		records = slices.DeleteFunc(records, func(n int) bool { return s.key(n) == key })
	}
	return results
}

func (m *model) overdue(sc *modelScope, s *spec) bool {
	return s.cut == cutByTime && len(sc.windows[s]) > 0 && sc.windows[s][0].due <= m.now
}

func (m *model) newJoin(parent *modelScope, parallel *spec) *modelJoin {
	j := &modelJoin{parallel: parallel, parent: parent}
	for range parallel.branches {
		j.branches = append(j.branches, newModelScope(j))
	}
	parent.joins[parallel] = append(parent.joins[parallel], j)
	return j
}

// waiting returns the steps of a scope at which, or within which, records are parked.
func (m *model) waiting(sc *modelScope) (steps []*spec) {
	for _, p := range m.parked {
		for in, s := p.scope, p.block; ; in, s = in.join.parent, in.join.parallel {
			if in == sc {
				steps = append(steps, s)
			}
			if in.join == nil {
				break
			}
		}
	}
	return steps
}

// finish joins a record's results, unless some are parked, and reports whether it has.
func (m *model) finish(j *modelJoin, l *lap) bool {
	var results []int
	for _, branch := range j.branches {
		if len(m.waiting(branch)) > 0 {
			return false
		}
		results = append(results, branch.results...)
	}
	j.parent.joins[j.parallel] = slices.DeleteFunc(j.parent.joins[j.parallel], func(other *modelJoin) bool { return other == j })
	if join := j.parallel.next; !m.trips(join, results...) {
		m.send(j.parent, join.next, join.sum(results), l)
	}
	return true
}

// close empties the first aggregate that no parked record can reach, until there is none.
func (m *model) close(sc *modelScope) {
	for m.fuel > 0 {
		awaited := map[*spec]bool{}
		for _, s := range m.waiting(sc) {
			reachable(s, awaited)
		}
		i := slices.IndexFunc(m.specs, func(s *spec) bool { return (len(sc.windows[s]) > 0 || sc.owed[s]) && !awaited[s] })
		if i < 0 {
			return
		}
		var results []int
		s := m.specs[i]
		if sc.owed[s] = false; len(sc.windows[s]) == 0 {
			results = []int{s.salt}
		}
		for len(sc.windows[s]) > 0 {
			results = append(results, sc.closeWindow(s, 0)...)
		}
		m.sendAll(sc, s.next, results, nil)
	}
}

// rest follows anything that has come to a fork from outside.
func (m *model) rest(sc *modelScope) {
	for ; sc.join != nil; sc = sc.join.parent {
		if m.close(sc); !m.finish(sc.join, nil) {
			return
		}
	}
}

// scopeFor returns a scope for a record that is offered to a step.
func (m *model) scopeFor(s *spec) *modelScope {
	if s.in == nil {
		return m.root
	}
	sc := m.newJoin(m.scopeFor(s.in.parallel), s.in.parallel).branches[s.in.branch]
	sc.enter(s)
	return sc
}

func (m *model) offer(s *spec, records []int) {
	for _, n := range records {
		sc := m.scopeFor(s)
		m.send(sc, s, n, nil)
		m.rest(sc)
	}
}

func (m *model) release(chosen func(*modelParked) bool, value int, timedOut bool) int {
	all := slices.DeleteFunc(slices.Clone(m.parked), func(p *modelParked) bool { return !chosen(p) })
	for _, p := range all {
		m.parked = slices.DeleteFunc(m.parked, func(other *modelParked) bool { return other == p })
		m.send(p.scope, p.block.next, p.block.released(p.record, value, timedOut), nil)
		m.rest(p.scope)
	}
	return len(all)
}

func (m *model) resume(block *spec, value int, key string) int {
	defer m.closeIfCompleted()
	return m.release(func(p *modelParked) bool {
		return p.block == block && (key == "" || key == strconv.Itoa(block.key(p.record))) && block.verifies(p.record, value)
	}, value, false)
}

func (m *model) closeIfCompleted() {
	if m.completed {
		m.close(m.root)
	}
}

func (m *model) sleep(length time.Duration) {
	for end := m.now + length; m.now < end && m.fuel > 0; {
		m.now = end
		for _, p := range m.parked {
			if p.block.length > 0 {
				m.now = min(m.now, p.due)
			}
		}
		for s, windows := range m.root.windows {
			if s.cut == cutByTime && len(windows) > 0 {
				m.now = min(m.now, windows[0].due)
			}
		}
		m.expire(m.root)
		m.closeIfCompleted()
	}
}

// expire deals with all that is due now, in the order of the steps.
func (m *model) expire(sc *modelScope) {
	for _, s := range m.specs {
		for m.overdue(sc, s) {
			m.sendAll(sc, s.next, sc.closeWindow(s, 0), nil)
		}
		if s.kind == blockSpec && s.length > 0 {
			m.release(func(p *modelParked) bool { return p.scope == sc && p.block == s && p.due <= m.now }, 0, true)
		}
		for _, j := range slices.Clone(sc.joins[s]) {
			for _, branch := range j.branches {
				m.expire(branch)
			}
		}
	}
}
