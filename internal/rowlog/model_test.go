package rowlog

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

var errInjected = errors.New("injected")

// faults fails one call in some, before or after it takes effect.
type faults struct {
	on     atomic.Bool
	mu     sync.Mutex
	random *rand.Rand
}

func (f *faults) around(_ string, do func() error) error {
	f.mu.Lock()
	n := f.random.IntN(300)
	f.mu.Unlock()
	switch {
	case !f.on.Load() || n > 1:
		return do()
	case n == 0:
		return errInjected
	default:
		return errors.Join(do(), errInjected)
	}
}

// sender is a producer that offers each write until it is acknowledged.
type sender struct {
	Write
	acknowledged bool
	sent         [partitions][]string
}

func (s *sender) next(random *rand.Rand) {
	s.Sequence, s.Parts, s.acknowledged = s.Sequence+1, nil, false
	for _, id := range random.Perm(partitions)[:1+random.IntN(partitions)] {
		rows := make([]string, 1+random.IntN(3))
		for i := range rows {
			rows[i] = fmt.Sprintf("%s/%d/%d/", s.Producer, s.Sequence, i)
		}
		if random.IntN(30) == 0 {
			rows[0] += strings.Repeat("x", checkpoint.InlineBytes)
		}
		s.Parts, s.sent[id] = append(s.Parts, partOf(partition.ID(id), rows...)), append(s.sent[id], rows...)
	}
}

// chaos is a log in which any owner writes to any partition by any keeper.
type chaos struct {
	*rig
	faults  *faults
	random  *rand.Rand
	keepers []*Keeper
	// via is the keeper that owners take for the leader's.
	via     *Keeper
	owners  []*Appender
	senders []*sender
	reader  *Reader
	cursors [partitions]*Cursor
	read    [partitions][]byte
}

func (c *chaos) write(more bool) {
	if closed(c.keeper.stopped) || c.random.IntN(40) == 0 {
		if c.replaceKeeper() == nil {
			c.keepers = append(c.keepers, c.keeper)
		}
	}
	if c.via = c.keeper; c.random.IntN(8) == 0 {
		c.via = c.keepers[max(len(c.keepers)-2, 0)]
	}
	var writing sync.WaitGroup
	for _, s := range c.senders {
		if more && s.acknowledged && c.random.IntN(8) > 0 {
			s.next(c.random)
		}
		owner := c.owners[max(c.random.IntN(8)-5, 0)]
		writing.Go(func() {
			repeated, err := owner.Append(c.t.Context(), s.Write)
			if err == nil && s.acknowledged && repeated != s.Rows() {
				c.t.Errorf("%d of %d acknowledged rows were known for repeats", repeated, s.Rows())
			}
			s.acknowledged = s.acknowledged || err == nil
		})
	}
	writing.Wait()
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// readSome reports whether there may be more.
func (c *chaos) readSome(id int) bool {
	if c.random.IntN(4) == 0 {
		c.cursors[id].Close()
		c.cursors[id] = c.reader.Cursor(partition.ID(id), c.cursors[id].Offset())
	}
	before := len(c.read[id])
	var err error
	if c.read[id], err = c.cursors[id].Read(c.read[id], c.random.IntN(400), func() {}); err != nil && !errors.Is(err, errInjected) {
		c.t.Fatal(err)
	}
	return len(c.read[id]) > before
}

func (c *chaos) needed() (offsets []uint64, _ error) {
	for _, cursor := range c.cursors {
		offsets = append(offsets, cursor.Offset())
	}
	return offsets, nil
}

func TestEveryAcknowledgedWriteIsReadOnceAndInOrder(t *testing.T) {
	var expired uint64
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			f := &faults{random: rand.New(rand.NewPCG(seed, 1))}
			inRig(t, f.around, func(r *rig) {
				c := &chaos{rig: r, faults: f, random: rand.New(rand.NewPCG(seed, 2)), keepers: []*Keeper{r.keeper}, reader: NewReader(r.log)}
				c.run()
				c.check()
				starts, _ := r.keeper.Extent()
				expired += starts[0].Rows()
			})
		})
	}
	if expired == 0 {
		t.Error("no history expired a row")
	}
}

func (c *chaos) run() {
	for i := range 3 {
		c.senders = append(c.senders, &sender{Producer: fmt.Sprint("p", i), acknowledged: true})
		c.owners = append(c.owners, NewAppender(c.log, time.Hour, func(b Batch) error {
			// The way to the leader fails too.
			return c.faults.around("", func() error { return c.via.Commit(c.t.Context(), b) })
		}))
	}
	for id := range c.cursors {
		c.cursors[id] = c.reader.Cursor(partition.ID(id), 0)
	}
	c.faults.on.Store(true)
	for range 150 {
		c.write(true)
		if last, err := c.Last(); err == nil && c.random.IntN(3) == 0 {
			c.reader.Update(last)
		}
		c.readSome(c.random.IntN(partitions))
		if c.random.IntN(10) == 0 {
			time.Sleep(20 * time.Second)
			_ = c.via.Expire(c.t.Context(), time.Minute, c.needed) // What it drops wrongly, the cursors will miss.
		}
	}
	c.faults.on.Store(false)
	for slices.ContainsFunc(c.senders, func(s *sender) bool { return !s.acknowledged }) {
		c.write(false)
	}
}

func (c *chaos) check() {
	c.reader.Update(c.last())
	for id := range partitions {
		for more := true; more; {
			more = c.readSome(id)
		}
		for _, s := range c.senders {
			got := slices.DeleteFunc(strings.Fields(string(c.read[id])), func(row string) bool { return !strings.HasPrefix(row, s.Producer) })
			if !slices.Equal(got, s.sent[id]) {
				c.t.Errorf("partition %d has %d rows of %s, which sent %d, or has them in another order", id, len(got), s.Producer, len(s.sent[id]))
			}
		}
		if got, want := c.last().Ends[id], (checkpoint.End{uint64(bytes.Count(c.read[id], []byte("\n"))), uint64(len(c.read[id]))}); got != want {
			c.t.Errorf("partition %d ends at %v, want %v", id, got, want)
		}
	}
	must(c.t, c.replaceKeeper())
	if last := c.last(); c.objects() != len(last.Manifest)+last.Segments.Len() {
		c.t.Errorf("a new keeper leaves %d objects for the commit %s", c.objects(), last.Encode())
	}
}
