package checkpoint_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type key struct {
	at    checkpoint.Address
	table checkpoint.Table
	key   string
}

// model is what a history of records adds up to.
type model map[key]string

func (m model) apply(at checkpoint.Address, r checkpoint.Record) {
	switch k := (key{at, r.Table, string(r.Key)}); r.Op {
	case checkpoint.Put:
		m[k] = string(r.Value)
	case checkpoint.Append:
		m[k] += string(r.Value)
	case checkpoint.Delete:
		delete(m, k)
	case checkpoint.Drop:
		maps.DeleteFunc(m, func(k key, _ string) bool { return k.at == at && k.table == r.Table })
	}
}

var addresses = []checkpoint.Address{{}, {Operator: 9}, {Operator: 9, Partition: partition.ID(200)}}

// change returns random changes, and applies them to m.
func (m model) change(r *rand.Rand) (delta []checkpoint.Section) {
	ops := []checkpoint.Op{checkpoint.Put, checkpoint.Put, checkpoint.Append, checkpoint.Append, checkpoint.Delete}
	for _, at := range addresses {
		var c checkpoint.Changes
		for range r.IntN(8) {
			record := checkpoint.Record{Op: ops[r.IntN(len(ops))], Table: checkpoint.Table{Space: uint8(r.IntN(2)), Time: r.Int64N(3) - 1}}
			if r.IntN(20) == 0 {
				record.Op = checkpoint.Drop
			} else if record.Key = fmt.Append(nil, r.IntN(6)); record.Op != checkpoint.Delete {
				record.Value = []byte(strings.Repeat(fmt.Sprint(r.IntN(10)), 1+r.IntN(900)))
			}
			c.Add(record, nil)
			m.apply(at, record)
		}
		delta = append(delta, checkpoint.Section{Address: at, Records: c.Bytes})
	}
	return delta
}

func read(log *checkpoint.Log) (model, error) {
	snapshot, err := log.Snapshot()
	if err != nil {
		return nil, err
	}
	m := model{}
	for _, at := range addresses {
		err = errors.Join(err, snapshot.Replay(at, func(r checkpoint.Record) error { m.apply(at, r); return nil }))
	}
	return m, errors.Join(err, snapshot.Close())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var errInjected = errors.New("injected")

// flaky is a store and a committer in which some calls fail. A commit that fails
// may have been stored, as one that timed out may.
type flaky struct {
	store.Dir
	checkpoint.CommitFile
	mu      sync.Mutex
	random  *rand.Rand
	one     int // in this many calls fails; 0 for none
	created map[string]int
}

func newFlaky(t *testing.T, seed uint64, one int) *flaky {
	dir := t.TempDir()
	return &flaky{
		Dir: store.Dir(filepath.Join(dir, "objects")), CommitFile: checkpoint.CommitFile(filepath.Join(dir, "commit")),
		random: rand.New(rand.NewPCG(seed, 0)), one: one, created: map[string]int{},
	}
}

func (f *flaky) fault() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.one > 0 && f.random.IntN(f.one) == 0 {
		return errInjected
	}
	return nil
}

func (f *flaky) Create(name string) (io.WriteCloser, error) {
	if err := f.fault(); err != nil {
		return nil, err
	}
	f.mu.Lock()
	f.created[name]++
	f.mu.Unlock()
	return f.Dir.Create(name)
}

func (f *flaky) Delete(name string) error {
	if err := f.fault(); err != nil {
		return err
	}
	return f.Dir.Delete(name)
}

func (f *flaky) Commit(next checkpoint.Commit) error {
	if err := f.fault(); err != nil {
		return err
	}
	return errors.Join(f.CommitFile.Commit(next), f.fault())
}

func (f *flaky) open(t *testing.T) *checkpoint.Log {
	t.Helper()
	log, err := checkpoint.Open(f, f)
	must(t, err)
	t.Cleanup(log.Close)
	return log
}

func (f *flaky) begin(t *testing.T) *checkpoint.Log {
	t.Helper()
	log := f.open(t)
	must(t, log.Begin(256))
	return log
}

func TestAnyHistoryRestoresToItsLastCommit(t *testing.T) {
	for seed := range uint64(4) {
		r, f := rand.New(rand.NewPCG(seed, 1)), newFlaky(t, seed, 60)
		// With no garbage in sight only the newest objects are merged, and otherwise all.
		live := []int64{1 << 40, 0}[seed%2]
		history := []model{{}}
		for len(history) < 120 {
			log := f.open(t)
			epoch := log.Last().Epoch
			if int(epoch) < len(history)-2 {
				t.Fatalf("seed %d: epoch %d was confirmed, and the last commit is %d", seed, len(history)-2, epoch)
			}
			history = history[:epoch+1]
			m, err := read(log)
			if must(t, err); !maps.Equal(m, history[epoch]) {
				t.Fatalf("seed %d: epoch %d restores wrongly", seed, epoch)
			}
			for err = log.Begin(256); err == nil && len(history) < 120; {
				delta := m.change(r)
				history = append(history, maps.Clone(m))
				err = log.Append(checkpoint.Delta{Epoch: uint64(len(history) - 1), Sections: delta}, live)
			}
			if log.Close(); err != nil && !errors.Is(err, errInjected) {
				t.Fatal(err)
			}
		}
		for name, times := range f.created {
			if times > 1 {
				t.Errorf("seed %d: the name %s was used %d times", seed, name, times)
			}
		}
	}
}

func TestObjectsStayFewAndGarbageGoes(t *testing.T) {
	r, f, m := rand.New(rand.NewPCG(1, 1)), newFlaky(t, 1, 0), model{}
	log := f.begin(t)
	for epoch := range uint64(80) {
		must(t, log.Append(checkpoint.Delta{Epoch: epoch + 1, Sections: m.change(r)}, 1<<40))
	}
	must(t, log.Settle(1<<40))
	if n := len(log.Last().Manifest); n > 25 {
		t.Errorf("the manifest has %d objects", n)
	}
	must(t, log.Settle(0))
	names, err := f.List()
	got, readErr := read(log)
	if must(t, errors.Join(err, readErr)); len(names) != 1 || !maps.Equal(got, m) {
		t.Errorf("after a full compaction the store has %v, or the state differs", names)
	}
}

func TestAnIdlePipelineWritesNothing(t *testing.T) {
	f := newFlaky(t, 1, 0)
	log := f.begin(t)
	before := log.Last().Sequence
	must(t, log.Append(checkpoint.Delta{Epoch: 1, Sections: []checkpoint.Section{{}}}, 0))
	if log.Last().Sequence != before || len(f.created) > 0 {
		t.Error("an empty epoch was written")
	}
}

func TestANewAttemptFencesTheOldAndClearsUpAfterIt(t *testing.T) {
	r, f, m := rand.New(rand.NewPCG(1, 1)), newFlaky(t, 1, 0), model{}
	old := f.begin(t)
	must(t, old.Append(checkpoint.Delta{Epoch: 1, Sections: m.change(r)}, 0))
	f.begin(t)
	if err := old.Append(checkpoint.Delta{Epoch: 2, Sections: model{}.change(r)}, 0); !errors.Is(err, checkpoint.ErrFenced) {
		t.Fatalf("the old attempt's commit gave %v", err)
	}
	got, err := read(f.begin(t))
	names, listErr := f.List()
	if must(t, errors.Join(err, listErr)); !maps.Equal(got, m) || len(names) != 1 {
		t.Errorf("the store has %v, or the fenced epoch counted", names)
	}
}

func TestDamageToAnyByteIsFound(t *testing.T) {
	f := newFlaky(t, 1, 0)
	log := f.begin(t)
	var c checkpoint.Changes
	c.Add(checkpoint.Record{Op: checkpoint.Put, Key: []byte("key"), Value: []byte("value")}, nil)
	must(t, log.Append(checkpoint.Delta{Epoch: 1, Sections: []checkpoint.Section{{Records: c.Bytes}}}, 0))

	refused := func(what string) {
		t.Helper()
		log, err := checkpoint.Open(f, f)
		if err == nil {
			_, err = read(log)
		}
		if !errors.Is(err, checkpoint.ErrDamaged) && !strings.Contains(fmt.Sprint(err), "newer Weir") {
			t.Errorf("%s gave %v", what, err)
		}
	}
	for _, path := range []string{string(f.CommitFile), filepath.Join(string(f.Dir), log.Last().Manifest[0].Name)} {
		whole, err := os.ReadFile(path)
		must(t, err)
		for i := range whole {
			whole[i] ^= 4
			must(t, os.WriteFile(path, whole, 0o666))
			refused(fmt.Sprintf("a flip at byte %d of %s", i, path))
			whole[i] ^= 4
			must(t, os.WriteFile(path, whole[:i], 0o666))
			refused(fmt.Sprintf("a cut at byte %d of %s", i, path))
		}
		must(t, os.Remove(path))
		refused("removing " + path)
		must(t, os.WriteFile(path, whole, 0o666))
	}
}

func FuzzRecords(f *testing.F) {
	for _, section := range (model{}).change(rand.New(rand.NewPCG(1, 1))) {
		f.Add(section.Records)
	}
	f.Fuzz(func(t *testing.T, run []byte) {
		first, second := model{}, model{}
		var again checkpoint.Changes
		for r, err := range checkpoint.Records(run) {
			if err == nil {
				first.apply(checkpoint.Address{}, r)
				again.Add(r, nil)
			}
		}
		for r, err := range checkpoint.Records(again.Bytes) {
			must(t, err)
			second.apply(checkpoint.Address{}, r)
		}
		if !maps.Equal(first, second) {
			t.Error("the records change when they are written again")
		}
	})
}
