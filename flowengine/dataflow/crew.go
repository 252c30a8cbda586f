package dataflow

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/wait"
)

// crew is a coordinator's workers. It keeps the watermark moving among them, also
// while the coordinator is busy with a commit.
type crew struct {
	members []*member
	// due asks for a barrier now.
	due wait.Signal
	// ready is called once every worker has restored its share, and troubled when what they wait for changes.
	ready    func()
	troubled func(string)

	mu    sync.Mutex
	clock clock
	all   standing
	// paused and throttled are as in an order.
	paused, throttled bool
	unheard           int
	// still says that every split was idle at the last barrier, and that no worker has had news since.
	still bool
}

type member struct {
	link link[order, notice]
	// answers has room for the one that a worker can owe.
	answers chan notice
	// posted is raised for any order, and urgent for a duty.
	posted, urgent wait.Signal

	// The crew's lock guards the rest.
	standing standing
	trouble  string
	heard    bool
	queue    []order
}

func newCrew(links []link[order, notice], c clock, ready func(), troubled func(string)) *crew {
	w := &crew{due: wait.NewSignal(), ready: ready, troubled: troubled, clock: c, all: unheard, unheard: len(links)}
	for _, l := range links {
		w.members = append(w.members, &member{link: l, answers: make(chan notice, 1), posted: wait.NewSignal(), urgent: wait.NewSignal(), standing: unheard})
	}
	return w
}

// post queues an order, with the lock held. Only the latest plain one need wait.
func (c *crew) post(m *member, o order) {
	o.Watermark, o.Front, o.Paused, o.Throttled = c.clock.watermark, c.clock.front, c.paused, c.throttled
	if last := len(m.queue) - 1; last >= 0 && !m.queue[last].isDuty() {
		m.queue = m.queue[:last]
	}
	m.queue = append(m.queue, o)
	if m.posted.Raise(); o.isDuty() {
		m.urgent.Raise()
	}
}

func (c *crew) postAll(o order) {
	for _, m := range c.members {
		c.post(m, o)
	}
}

// speak sends a worker its orders: duties at once, and plain ones at a pace.
func (c *crew) speak(ctx context.Context, m *member) error {
	for {
		if _, err := receive(ctx, m.posted); err != nil {
			return err
		}
		c.mu.Lock()
		queue := m.queue
		m.queue = nil
		c.mu.Unlock()
		for _, o := range queue {
			if err := m.link.send(o); err != nil {
				return err
			}
		}
		if pace := orderPace(len(c.members)); pace > 0 {
			select {
			case <-time.After(pace):
			case <-m.urgent:
			case <-ctx.Done():
			}
		}
	}
}

// listen takes in a worker's notices.
func (c *crew) listen(ctx context.Context, m *member) error {
	for {
		n, err := m.link.receive()
		switch {
		case err != nil:
			return err
		case n.Failure != nil:
			return n.Failure.asError()
		case n.Standing != nil:
			c.hear(m, n)
		default:
			if err := send(ctx, m.answers, n); err != nil {
				return err
			}
		}
	}
}

func (c *crew) hear(from *member, n notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if from.standing = *n.Standing; !from.heard {
		from.heard = true
		if c.unheard--; c.unheard == 0 {
			c.ready()
		}
	}
	if n.Trouble != from.trouble {
		from.trouble = n.Trouble
		c.troubled(c.trouble())
	}
	c.all, c.still = noSplits, false
	for _, m := range c.members {
		c.all = c.all.and(m.standing)
	}
	if c.advance(); n.Hurry || c.all.Drained {
		c.due.Raise()
	}
}

// advance moves the clock, with the lock held, and tells the workers if it has moved.
func (c *crew) advance() (moved bool) {
	before := c.clock
	c.clock.advance(c.all, time.Now())
	if moved = c.clock.watermark > before.watermark || c.clock.front > before.front; moved {
		c.postAll(order{})
	}
	return moved
}

func (c *crew) trouble() (first string) {
	for _, m := range c.members {
		first = cmp.Or(first, m.trouble)
	}
	return first
}

// asleep reports whether a barrier would find nothing new.
func (c *crew) asleep() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.still && !c.paused
}

// epoch is the workers' reports, and how things stood at their barrier.
type epoch struct {
	reports       []*report
	last, resting bool
	// drained says that the input has ended, and finished that the pipeline ends with it.
	drained, finished bool
	flow              operator.Standing
}

// endEpoch sends a barrier and waits for the reports. All workers get it before any
// later watermark, so the epoch's own rests only on rows that are in the epoch.
// It is the last if o says so, or if the input has ended and the pipeline may finish.
func (c *crew) endEpoch(ctx context.Context, o order, mayFinish bool) (epoch, error) {
	c.mu.Lock()
	c.clock.advance(c.all, time.Now())
	e := epoch{drained: c.all.Drained, finished: c.all.Drained && mayFinish, resting: c.clock.resting()}
	e.last = o.Last || e.finished
	o.Barrier, o.Last, o.Drained = true, e.last, e.drained
	c.postAll(o)
	c.still = e.resting && c.all.Still
	c.mu.Unlock()
	for _, m := range c.members {
		n, err := receive(ctx, m.answers)
		if err != nil {
			return e, err
		}
		e.reports, e.flow = append(e.reports, n.Report), e.flow.And(n.Report.Flow, o.Questions)
	}
	return e, nil
}

// publish has the workers that staged output show it, and reports whether any had.
func (c *crew) publish(ctx context.Context, e epoch) (published bool, err error) {
	var staged []*member
	for i, m := range c.members {
		if e.reports[i].Receipts > 0 {
			staged = append(staged, m)
		}
	}
	return staged != nil, c.require(ctx, staged, order{Publish: true})
}

// require gives some workers an order, and waits until they have carried it out.
func (c *crew) require(ctx context.Context, members []*member, o order) error {
	c.mu.Lock()
	for _, m := range members {
		c.post(m, o)
	}
	c.mu.Unlock()
	for _, m := range members {
		if _, err := receive(ctx, m.answers); err != nil {
			return err
		}
	}
	return nil
}

// pause stops or resumes every worker's reading.
func (c *crew) pause(paused, throttled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.paused != paused || c.throttled != throttled {
		c.paused, c.throttled = paused, throttled
		c.postAll(order{})
	}
}
