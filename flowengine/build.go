package flowengine

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/cespare/xxhash/v2"
)

// maxSteps is the most steps in a flow.
const maxSteps = 1000

// kind is what a step does. Those of steps that hold records are stored.
type kind string

const (
	kindStart      kind = "start"
	kindJust       kind = "just"
	kindMap        kind = "map"
	kindFilter     kind = "filter"
	kindFlatMap    kind = "flatMap"
	kindReduce     kind = "reduce"
	kindProduce    kind = "produce"
	kindBuffer     kind = "buffer"
	kindConditions kind = "conditions"
	kindParallel   kind = "parallel"
	kindJoin       kind = "join"
	kindBlock      kind = "block"
	kindLoop       kind = "loop"
	kindClose      kind = "close"
)

// step is one in a flow that has been built.
type step struct {
	settings
	kind kind
	// index counts steps in the order in which they were written. Only a loop leads to a lower one.
	index int
	salt  uint64
	port  inlet
	next  []exit
	// permits has a place for each batch that the step is working on.
	permits semaphore
	// ordered makes a session's batches take turns here.
	ordered bool
	region  *region
	// circuit is set if the step is within a loop.
	circuit *circuit

	// hold is set if the step keeps records in a scope, at index slot.
	hold func(*scope) holding
	slot int
	// stored has the types that a checkpoint of it would hold.
	stored []reflect.Type
	// key is the type of an aggregate's.
	key reflect.Type
	// seeded says that it has a result for an empty session, and seeds lists such steps from here on.
	seeded bool
	seeds  []*step
	// reaches says, by index, which steps a record can get to from here.
	reaches []bool
	// gate is a block's.
	gate gate
}

// region is the flow, or a branch of a Parallel: the steps that share a scope.
type region struct {
	// fork is nil for the flow.
	fork    *step
	branch  int
	first   *step
	holders []*step
}

// builder lays out a flow's steps.
type builder struct {
	*engine
	region *region
	// path has the steps of the region that a record must have passed to get here.
	path     []*step
	problems []problem
	// checks are made once all steps are there.
	checks []func()
}

type problem struct {
	step *step
	text string
}

func (b *builder) add(kind kind, set settings) *step {
	s := &step{settings: set, kind: kind, index: len(b.steps), region: b.region}
	limit := b.concurrency
	if set.concurrency != nil {
		if limit = *set.concurrency; limit < 1 {
			b.refuse(s, "its Concurrency is %d: give at least 1", limit)
		}
	}
	if s.permits.init(max(limit, 1)); limit == 1 {
		s.keepOrder()
	}
	if s.handler == nil {
		s.handler = b.handler
	}
	if b.region.first == nil {
		b.region.first = s
	}
	b.steps, b.path = append(b.steps, s), append(b.path, s)
	return s
}

// keepOrder makes a session's batches take turns at a step, and so at the forks around it.
func (s *step) keepOrder() {
	for ; s != nil; s = s.region.fork {
		s.ordered = true
	}
}

// holds gives a step a place in the scopes of its region.
func (s *step) holds(hold func(*scope) holding, stored ...reflect.Type) {
	s.hold, s.stored, s.slot = hold, stored, len(s.region.holders)
	s.region.holders = append(s.region.holders, s)
}

func (b *builder) refuse(s *step, format string, args ...any) {
	b.problems = append(b.problems, problem{s, fmt.Sprintf(format, args...)})
}

// needs refuses a step whose function is missing.
func (b *builder) needs(s *step, given bool) {
	if !given {
		b.refuse(s, "its function is nil")
	}
}

// finish names the steps and works out what leads where, or says all that is wrong with them.
func (b *builder) finish() error {
	if len(b.steps) > maxSteps {
		return fmt.Errorf("flow %q has %d steps, and may have %d", b.name, len(b.steps), maxSteps)
	}
	for _, check := range b.checks {
		check()
	}
	b.nameSteps()
	var errs []error
	for _, p := range b.problems {
		if p.step != nil {
			p.text = fmt.Sprintf("step %q: %s", p.step.name, p.text)
		}
		errs = append(errs, fmt.Errorf("flow %q: %s", b.name, p.text))
	}
	for _, s := range b.steps {
		s.reaches = make([]bool, len(b.steps))
		s.trace(s)
	}
	return errors.Join(errs...)
}

// nameSteps calls those with no name by their kind: "map", "map 2" and so on.
func (b *builder) nameSteps() {
	b.byName = map[string]*step{}
	for _, s := range b.steps {
		switch {
		case !s.named:
		case s.name == "":
			s.named = false
			b.refuse(s, "the name given to it is empty")
		case b.byName[s.name] != nil:
			b.refuse(s, "two steps have this name: rename one")
		default:
			b.byName[s.name] = s
		}
	}
	counts := map[kind]int{}
	for _, s := range b.steps {
		for taken := !s.named; taken; taken = b.byName[s.name] != nil {
			if counts[s.kind]++; counts[s.kind] == 1 {
				s.name = string(s.kind)
			} else {
				s.name = fmt.Sprintf("%s %d", s.kind, counts[s.kind])
			}
		}
		s.salt = xxhash.Sum64String(s.name)
	}
}

// trace notes that s reaches a step, and all that follow it. It stops at the end of a fork: a
// record that a loop brings back there has a new scope.
func (s *step) trace(to *step) {
	if s.reaches[to.index] || !to.within(s.region) {
		return
	}
	if s.reaches[to.index] = true; to.seeded && to.region == s.region {
		s.seeds = append(s.seeds, to)
	}
	for _, e := range to.next {
		s.trace(e.step)
	}
}

// within reports whether a step is in a region, or in a fork within that.
func (s *step) within(r *region) bool {
	return s.region == r || s.region.fork != nil && s.region.fork.within(r)
}

// names returns those that were given to steps that pass a test, in the flow's order.
func (e *engine) names(test func(*step) bool) (names []string) {
	for _, s := range e.steps {
		if s.named && test(s) {
			names = append(names, s.name)
		}
	}
	return names
}
