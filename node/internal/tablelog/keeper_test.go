package tablelog_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
)

// rows is a tablelog.Target.
type rows map[string]string

func (r rows) Clear(span partition.Span) error {
	maps.DeleteFunc(r, func(key, _ string) bool { return span.Has([]byte(key)) })
	return nil
}

func (r rows) Apply(span partition.Span, changes tablelog.Changes) error {
	for key, row := range changes.All() {
		if !span.Has(key) {
			continue
		} else if r[string(key)] = string(row); row == nil {
			delete(r, string(key))
		}
	}
	return nil
}

func (r rows) within(span partition.Span) rows {
	some := maps.Clone(r)
	maps.DeleteFunc(some, func(key, _ string) bool { return !span.Has([]byte(key)) })
	return some
}

// tree is a store with one other below it.
type tree struct {
	store.Store
	below store.Tree
}

func (t tree) Sub(string) store.Tree { return t.below }
func (tree) Subs() ([]string, error) { return nil, errors.ErrUnsupported }
func (tree) Clear() error            { return errors.ErrUnsupported }

// table is a keeper with a model of its rows, in two partitions that part at cut.
type table struct {
	*testing.T
	log       tablelog.Log
	committer checkpoint.Committer
	keeper    *tablelog.Keeper
	stop      func()
	rows      rows
	cut       string
	left      partition.ID
	sequence  uint64
}

func newTable(t *testing.T, objects store.Tree, committer checkpoint.Committer) *table {
	x := &table{T: t, log: tablelog.Log{Store: objects, ID: "t", Last: committer.Last}, committer: committer, rows: rows{}, cut: "5", stop: func() {}}
	x.restart()
	t.Cleanup(func() { x.stop() })
	return x
}

func inMemory(t *testing.T) *table {
	top := &checkpointtest.Memory{}
	return newTable(t, tree{top, tree{Store: &checkpointtest.Memory{}}}, top)
}

func (x *table) must(err error) {
	if x.Helper(); err != nil {
		x.Fatal(err)
	}
}

func (x *table) restart() {
	x.stop()
	keeper, err := tablelog.OpenKeeper(x.log, x.committer)
	x.must(err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- keeper.Run(ctx) }()
	x.keeper, x.stop = keeper, func() { cancel(); x.must(<-done) }
	x.place()
}

func (x *table) place() {
	x.must(x.keeper.Place(x.Context(), tablelog.Placement{Since: map[partition.ID]uint64{x.left: 1, x.left + 1: 1}, Indexes: []string{"index"}}))
}

func (x *table) epoch() uint64 {
	last, err := x.log.Last()
	x.must(err)
	return last.Epoch
}

// batch returns one that puts a row, or deletes it if that is empty.
func (x *table) batch(key, row string, upload bool) *tablelog.Batch {
	p := tablelog.Part{ID: x.left, Since: 1, After: x.epoch(), Low: []byte(key), High: []byte(key)}
	if key >= x.cut {
		p.ID++
	}
	if p.Changes = p.Changes.Add([]byte(key), []byte(row)); row == "" {
		p.Changes = tablelog.Changes{}.Add([]byte(key), nil)
	}
	if upload {
		object, err := x.log.Upload(p.After, p.Changes)
		x.must(err)
		p.Changes, p.Uploaded = nil, &object
	}
	x.sequence++
	return &tablelog.Batch{Parts: []tablelog.Part{p}, Receipts: []tablelog.Receipt{{Producer: "p", Sequence: x.sequence, Changed: 1}}, Indexes: map[string]tablelog.Changes{"index": nil}}
}

func (x *table) commit(b *tablelog.Batch) tablelog.Verdict {
	v, err := x.keeper.Commit(x.Context(), b)
	x.must(err)
	return v
}

func (x *table) put(key, row string, upload bool) {
	if v := x.commit(x.batch(key, row, upload)); v.Epoch == 0 {
		x.Fatalf("refused: %+v", v)
	}
	if x.rows[key] = row; row == "" {
		delete(x.rows, key)
	}
}

// rebase dumps each partition after a call of meanwhile.
func (x *table) rebase(meanwhile func()) {
	x.must(x.keeper.Rebase(x.Context(), func(epoch uint64) (pieces []tablelog.Piece, err error) {
		for _, span := range []partition.Span{{To: []byte(x.cut)}, {From: []byte(x.cut)}} {
			meanwhile()
			var changes tablelog.Changes
			for _, key := range slices.Sorted(maps.Keys(x.rows.within(span))) {
				changes = changes.Add([]byte(key), []byte(x.rows[key]))
			}
			piece := tablelog.Piece{From: span.From, To: span.To}
			piece.Object, err = x.log.Upload(epoch, changes)
			pieces = append(pieces, piece)
		}
		return pieces, err
	}))
}

func TestCopiesCatchUpWhateverHasHappened(t *testing.T) {
	tablelog.SealAt(t, 300)
	for seed := range uint64(20) {
		r, x := rand.New(rand.NewPCG(seed, 0)), inMemory(t)
		key := func() string { return fmt.Sprintf("%02d", r.IntN(100)) }
		write := func() { x.put(key(), []string{"", fmt.Sprint(x.sequence), "row"}[r.IntN(3)], r.IntN(5) == 0) }
		reader, copies, disks := tablelog.NewReader(x.log), make([]tablelog.Copy, 4), []rows{{}, {}, {}, {}}
		for range 400 {
			switch i, n := r.IntN(len(copies)), r.IntN(100); {
			case n < 2:
				x.restart()
			case n < 4:
				x.rebase(write)
			case n < 8:
				x.cut, x.left = key(), x.left+2
				x.place()
			case n < 10:
				copies[i], disks[i] = tablelog.Copy{From: []byte(key()[:r.IntN(2)]), To: []byte("9" + key())[:3*r.IntN(2)]}, rows{}
			case n < 12:
				copies[i].Epoch /= 2 // A crash has lost the note of how far it had come, and not the rows.
			case n < 30:
				x.must(reader.CatchUp(t.Context(), []*tablelog.Copy{&copies[i]}, disks[i]))
				if want := x.rows.within(copies[i].Span); !maps.Equal(disks[i], want) {
					t.Fatalf("seed %d: %+v has %v, want %v", seed, copies[i], disks[i], want)
				}
			default:
				write()
			}
		}
	}
}

func TestABaseLeavesNoGarbage(t *testing.T) {
	tablelog.SealAt(t, 300)
	x := inMemory(t)
	for i := range 300 {
		x.put("1", fmt.Sprint(i), i%2 == 0)
	}
	x.batch("2", "never committed", true)
	x.rebase(func() {})
	last, _ := x.log.Last()
	// One seal may have been under way, and another has then taken what came meanwhile.
	if names, _ := x.log.Store.Sub("bulk").List(); len(names) != 2 || last.Segments.Len() > 2 {
		t.Errorf("there are still %v and %d segments", names, last.Segments.Len())
	}
}

func TestWhatMustNotCommitIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*table, *tablelog.Batch){
		"another has written":    func(x *table, b *tablelog.Batch) { x.put("2", "row", false); b.Receipts[0].Sequence += 2 },
		"the owner has changed":  func(_ *table, b *tablelog.Batch) { b.Parts[0].Since++ },
		"it has been split":      func(x *table, _ *tablelog.Batch) { x.left += 2; x.place() },
		"an index is left out":   func(_ *table, b *tablelog.Batch) { b.Indexes = nil },
		"its upload may be gone": func(x *table, _ *tablelog.Batch) { x.rebase(func() {}) },
		"it has been given up": func(x *table, b *tablelog.Batch) {
			if epoch, _, err := x.keeper.Resolve(x.Context(), "p", x.sequence); epoch != 0 || err != nil {
				x.Fatal(epoch, err)
			}
			x.restart()
			b.Parts[0].After = x.epoch()
		},
		"a later attempt has written": func(x *table, b *tablelog.Batch) {
			later := x.batch("9", "row", false)
			later.Receipts[0].Producer, later.Receipts[0].Attempt, b.Receipts[0].Attempt = "q", 2, 1
			x.commit(later)
		},
	} {
		t.Run(name, func(t *testing.T) {
			x := inMemory(t)
			b := x.batch("1", "row", true)
			if spoil(x, b); x.commit(b).Epoch != 0 {
				t.Error("it has committed")
			}
		})
	}
}

// Users have such tables too: if this test fails, mend the code and never the files.
const stored = "testdata/table1"

var writeStored = flag.Bool("stored.write", false, "write "+stored+", if there is none")

func TestAStoredTableOpens(t *testing.T) {
	open := func(dir string) *table {
		return newTable(t, store.Dir(filepath.Join(dir, "objects")), checkpoint.CommitFile(filepath.Join(dir, "commit")))
	}
	if _, err := os.Stat(stored); *writeStored && err != nil {
		tablelog.SealAt(t, 40)
		x := open(stored)
		x.put("1", "in the base", false)
		x.put("2", "deleted", false)
		x.rebase(func() {})
		x.put("6", "sealed, which takes enough bytes in the manifest", false)
		x.put("7", "uploaded", true)
		b := x.batch("2", "", false)
		b.Indexes["index"] = tablelog.Changes{}.Add([]byte("term"), []byte("undelivered"))
		x.commit(b)
		x.stop()
		x.stop = func() {}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(stored)); err != nil {
		t.Fatal(err)
	}
	x, got := open(dir), rows{}
	x.must(tablelog.NewReader(x.log).CatchUp(t.Context(), []*tablelog.Copy{{}}, got))
	x.must(x.keeper.Outbox.Deliver(t.Context(), "index", func(c tablelog.Changes) error { return got.Apply(partition.Span{}, c) }))
	if want := (rows{"1": "in the base", "6": "sealed, which takes enough bytes in the manifest", "7": "uploaded", "term": "undelivered"}); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if epoch, changed, err := x.keeper.Resolve(t.Context(), "p", 5); epoch == 0 || changed != 1 || err != nil {
		t.Errorf("the last write has come to %d, %d, %v", epoch, changed, err)
	}
}
