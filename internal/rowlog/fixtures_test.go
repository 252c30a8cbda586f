package rowlog

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
	"github.com/weirstream/weir/partition"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const partitions = 4

// rig is a log with a keeper and one owner.
type rig struct {
	*checkpointtest.Memory
	t      *testing.T
	log    Log
	keeper *Keeper
	owner  *Appender
}

// inRig runs a test in a bubble. around is as in checkpointtest.Memory.
func inRig(t *testing.T, around func(string, func() error) error, test func(r *rig)) {
	synctest.Test(t, func(t *testing.T) {
		m := &checkpointtest.Memory{Around: around}
		r := &rig{Memory: m, t: t, log: Log{Store: m, Partitions: partitions, Last: m.Last}}
		must(t, r.replaceKeeper())
		r.owner = r.newOwner()
		test(r)
	})
}

// replaceKeeper leaves the old one running, as a leader that was cut off would.
func (r *rig) replaceKeeper() error {
	keeper, err := OpenKeeper(r.log, r.Memory)
	if err == nil {
		var running sync.WaitGroup
		running.Go(func() { _ = keeper.Run(r.t.Context()) }) // Its callers see its failure too.
		r.t.Cleanup(running.Wait)
		r.keeper = keeper
	}
	return err
}

func (r *rig) newOwner() *Appender {
	return NewAppender(r.log, time.Hour, func(b Batch) error { return r.keeper.Commit(context.Background(), b) })
}

func partOf(id partition.ID, rows ...string) Part {
	return Part{ID: id, Lines: []byte(strings.Join(rows, "\n") + "\n"), Rows: uint64(len(rows))}
}

// add stores rows in partition 0, and returns how many were there already.
func (r *rig) add(producer string, sequence uint64, rows ...string) uint64 {
	r.t.Helper()
	repeated, err := r.owner.Append(r.t.Context(), Write{producer, sequence, []Part{partOf(0, rows...)}})
	must(r.t, err)
	return repeated
}

func (r *rig) last() checkpoint.Commit {
	r.t.Helper()
	synctest.Wait()
	c, err := r.Last()
	must(r.t, err)
	return c
}

func (r *rig) objects() int {
	r.t.Helper()
	synctest.Wait()
	names, err := r.List()
	must(r.t, err)
	return len(names)
}

// expire lets a minute pass, and then applies a retention of that much.
func (r *rig) expire(needed uint64) {
	r.t.Helper()
	time.Sleep(time.Minute)
	must(r.t, r.keeper.Expire(r.t.Context(), time.Minute, func() ([]uint64, error) { return []uint64{needed, 0, 0, 0}, nil }))
	synctest.Wait()
}

// expect checks all that is kept of partition 0, as a new reader finds it.
func (r *rig) expect(want string) {
	r.t.Helper()
	reader := NewReader(r.log)
	starts, _, err := reader.Extent()
	must(r.t, err)
	var got []byte
	for cursor, before := reader.Cursor(0, starts[0].Rows()), -1; len(got) > before; must(r.t, err) {
		before = len(got)
		got, err = cursor.Read(got, 1<<20, func() {})
	}
	if got := strings.Join(strings.Fields(string(got)), " "); got != want {
		r.t.Fatalf("the log has %.80q, want %.80q", got, want)
	}
}
