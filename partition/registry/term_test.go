package registry

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
)

func TestAnEndedTermChangesNothing(t *testing.T) {
	r, ctx := start(t), t.Context()
	a, old := lead(t, r, "a")
	revision, err := old.Commit(ctx, "p", 0, []byte("1"), nil, nil)
	must(t, err)
	must(t, a.Leave(ctx))
	check := func() {
		before := view(t, r)
		_, err := old.Commit(ctx, "p", revision, []byte("2"), &Map{}, nil)
		_, mapping := old.PutMap(ctx, "p", Map{})
		for _, err := range []error{err, mapping, old.Forget(ctx, "p"), old.Define(ctx, before, "script", nil, []Definition{{Name: "t"}})} {
			wantError(t, err, ErrFenced)
		}
		if view(t, r).Revision != before.Revision {
			t.Error("something was written")
		}
	}
	check()
	lead(t, r, "a")
	check()
}

func TestACommitFollowsOnlyTheLastAndTakesItsMapAlong(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	owners := []string{"b", "a", "b"}
	m := NewMap([]string{"a", "b"}, owners)
	first, err := term.Commit(ctx, "p", 0, []byte("1"), nil, nil)
	must(t, err)
	second, err := term.Commit(ctx, "p", first, []byte("2"), &m, nil)
	must(t, err)
	for _, stale := range []int64{0, first} {
		_, err = term.Commit(ctx, "p", stale, []byte("3"), &Map{}, nil)
		wantError(t, err, ErrFenced)
	}
	data, revision, err := r.Commit(ctx, "p")
	if v := view(t, r); string(data) != "2" || revision != second || v.revisions[mapPrefix+"p"] != second || !slices.Equal(v.Maps["p"].Names(4), append(owners, "")) {
		t.Errorf("got %q at %d, the map %v and the error %v", data, revision, v.Maps["p"], err)
	}

	_, err = term.Commit(ctx, "p2", 0, nil, nil, nil)
	must(t, err)
	must(t, term.Forget(ctx, "p"))
	_, err = term.Commit(ctx, "p", second, nil, nil, nil)
	wantError(t, err, ErrFenced)
	if ids, err := r.Committed(ctx); !slices.Equal(ids, []string{"p2"}) || len(view(t, r).Maps) > 0 {
		t.Errorf("the commits %v are left, or a map, or the error %v", ids, err)
	}
}

// overtaken is an etcd in which something else happens just before the next transaction.
type overtaken struct {
	clientv3.KV
	by func()
}

func (o *overtaken) Txn(ctx context.Context) clientv3.Txn {
	if by := o.by; by != nil {
		o.by = nil
		by()
	}
	return o.KV.Txn(ctx)
}

func TestAMapThatArrivesLateDoesNotUndoACommitsMap(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	slow := &Term{Number: term.Number, registry: Embedded(&clientv3.Client{KV: &overtaken{r.client.KV, func() {
		_, err := term.Commit(ctx, "p", 0, nil, &Map{Nodes: []string{"new"}}, nil)
		must(t, err)
	}}})}
	_, err := slow.PutMap(ctx, "p", Map{Nodes: []string{"old"}})
	wantError(t, err, ErrFenced)
	if nodes := view(t, r).Maps["p"].Nodes; !slices.Equal(nodes, []string{"new"}) {
		t.Errorf("the map has the nodes %v", nodes)
	}
}

func TestDefineGoesBeyondWhatOneRequestHolds(t *testing.T) {
	r := start(t)
	_, term := lead(t, r, "a")
	for _, c := range []struct{ count, bytes int }{{300, 1}, {3, 1}, {5, 600 << 10}, {119, 1}, {120, 1}, {0, 0}} {
		v := view(t, r)
		var want []Definition
		for i := range c.count {
			want = append(want, Definition{Name: fmt.Sprint("T", i), ID: fmt.Sprint(v.Revision), Order: int64(i), SQL: strings.Repeat("x", c.bytes)})
		}
		must(t, term.Define(t.Context(), v, "script", slices.Sorted(maps.Keys(v.Definitions)), want))
		if got := view(t, r).InOrder(); !slices.EqualFunc(got, want, func(a, b Definition) bool { a.Revision = 0; return reflect.DeepEqual(a, b) }) {
			t.Fatalf("%+v: the catalog has %d definitions, or the wrong ones", c, len(got))
		}
	}
}

func TestARefusedDefineChangesNothing(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	stale := view(t, r)
	must(t, term.Define(ctx, stale, "script", nil, []Definition{{Name: "t"}}))
	wantError(t, term.Define(ctx, stale, "script", []string{"t"}, nil), ErrFenced)
	err := term.Define(ctx, view(t, r), "script", []string{"t"}, []Definition{{Name: "t", SQL: strings.Repeat("x", 2<<20)}})
	if _, kept := view(t, r).Find("T"); !kept || err == nil || !strings.Contains(err.Error(), "the limit is 1 MiB") {
		t.Errorf("after a definition that is too large, the error is %v, and that the old one is kept is %t", err, kept)
	}
}

func TestEtcdsErrorsKeepTheirIdentity(t *testing.T) {
	r := start(t)
	compactAll(t, r)
	_, err := call(t.Context(), r, func(ctx context.Context) (*clientv3.CompactResponse, error) { return r.client.Compact(ctx, 1) })
	wantError(t, err, rpctypes.ErrCompacted)
}

// compactor is an etcd that only compacts.
type compactor struct {
	clientv3.KV
	asked   chan int64
	answers chan error
}

func (c compactor) Compact(_ context.Context, revision int64, _ ...clientv3.CompactOption) (*clientv3.CompactResponse, error) {
	c.asked <- revision
	return nil, <-c.answers
}

func TestHistoryIsCompactedWhenItIsOldOrLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		etcd := compactor{asked: make(chan int64), answers: make(chan error)}
		term := &Term{registry: Embedded(&clientv3.Client{KV: etcd})}
		term.latest.Store(10)
		background(t, term.Compact)
		synctest.Wait()
		for _, step := range []struct {
			latest int64
			after  time.Duration
			upTo   int64
			answer error
		}{
			{20, historyTime, 10, nil},
			{30, historyTime, 20, nil},
			{20_000, compactInterval, 15_000, rpctypes.ErrNoLeader},
			{20_000, compactInterval, 15_000, rpctypes.ErrCompacted},
			{20_000, 2*historyTime - 2*compactInterval, 20_000, nil},
		} {
			term.latest.Store(step.latest)
			began := time.Now()
			if upTo := <-etcd.asked; upTo != step.upTo || time.Since(began) != step.after {
				t.Errorf("%+v: compacted up to %d after %s", step, upTo, time.Since(began))
			}
			etcd.answers <- step.answer
			synctest.Wait()
		}
	})
}

// failing is an etcd that takes only so many more transactions.
type failing struct {
	clientv3.KV
	left int
}

func (f *failing) Txn(ctx context.Context) clientv3.Txn {
	if f.left--; f.left < 0 {
		return lostTxn{}
	}
	return f.KV.Txn(ctx)
}

type lostTxn struct{}

func (l lostTxn) If(...clientv3.Cmp) clientv3.Txn      { return l }
func (l lostTxn) Then(...clientv3.Op) clientv3.Txn     { return l }
func (l lostTxn) Else(...clientv3.Op) clientv3.Txn     { return l }
func (lostTxn) Commit() (*clientv3.TxnResponse, error) { return nil, context.DeadlineExceeded }

func TestALongScriptThatIsCutOffTakesEffectWholeOrNotAtAll(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	outcomes := map[bool]int{}
	for left, cutOff := 0, true; cutOff; left++ {
		before, id := view(t, r), fmt.Sprint("script ", left)
		put := make([]Definition, 130)
		for i := range put {
			put[i] = Definition{Name: fmt.Sprint("t", i), ID: id}
		}
		dying := &Term{Number: term.Number, registry: Embedded(&clientv3.Client{KV: &failing{r.client.KV, left}})}
		cutOff = dying.Define(ctx, before, id, slices.Sorted(maps.Keys(before.Definitions)), put) != nil
		must(t, term.FinishDefining(ctx))

		after, made := view(t, r), 0
		for _, d := range after.Definitions {
			if d.ID == id {
				made++
			}
		}
		if ran := after.Ran(id); ran && made != len(put) || !ran && after.Catalog != before.Catalog {
			t.Fatalf("cut off after %d transactions, the script has made %d tables, and that it ran is %t", left, made, ran)
		}
		if staged, err := r.keysBelow(ctx, scriptKey); len(staged) > 0 || err != nil {
			t.Fatalf("cut off after %d transactions, %d keys are left: %v", left, len(staged), err)
		}
		outcomes[after.Ran(id)]++
	}
	if outcomes[true] < 3 || outcomes[false] < 3 {
		t.Errorf("the outcomes were %v", outcomes)
	}
}
