package registry

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAMirrorSurvivesACompaction(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	gone := join(t, r, "b")
	m, err := r.Mirror(ctx)
	must(t, err)
	before := m.View()
	errGone := errors.New("gone")
	present, release := m.While(ctx, errGone, func(v *View) bool { return v.Has(gone.Node()) })
	defer release()
	beforeWatch(r, func() {
		must(t, gone.Leave(ctx))
		putMap(t, term, "missed")
		compactAll(t, r)
	})
	background(t, m.Run)
	until(t, m, func(v *View) bool { return len(v.Maps) == 1 })
	<-present.Done()
	wantError(t, context.Cause(present), errGone)

	must(t, term.Forget(ctx, "missed"))
	must(t, term.Define(ctx, before, "script", nil, []Definition{{Name: "t"}}))
	got, want := *until(t, m, func(v *View) bool { return len(v.Definitions) == 1 }), *view(t, r)
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the mirror has %+v, and etcd %+v", got, want)
	}
	if len(before.Nodes) != 2 || len(before.Definitions) != 0 {
		t.Errorf("an earlier view has become %+v", before)
	}
}

func TestAWatchThatIsBehindARefreshUndoesNothing(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	m, err := r.Mirror(ctx)
	must(t, err)
	beforeWatch(r, func() {
		putMap(t, term, "old")
		must(t, term.Forget(ctx, "old"))
		_, err := m.Refresh(ctx)
		must(t, err)
		putMap(t, term, "new")
	})
	background(t, m.Run)
	if v := until(t, m, func(v *View) bool { return len(v.Maps) > 0 }); len(v.Maps) != 1 || v.revisions[mapPrefix+"new"] == 0 {
		t.Errorf("the maps are %v", v.Maps)
	}
}

func TestWatchingCommitsSurvivesACompaction(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	var revision int64
	commit := func(data string) {
		var err error
		revision, err = term.Commit(ctx, "p", revision, []byte(data), nil, nil)
		must(t, err)
	}
	commit("read")
	beforeWatch(r, func() { commit("missed"); compactAll(t, r) })
	seen := make(chan string, 10)
	background(t, func(ctx context.Context) { r.WatchCommits(ctx, "p", func(data []byte) { seen <- string(data) }) })
	for _, want := range []string{"read", "missed", "watched"} {
		if want == "watched" {
			commit(want)
		}
		select {
		case got := <-seen:
			if got != want {
				t.Fatalf("saw %s, want %s", got, want)
			}
		case <-time.After(30 * time.Second):
			t.Fatalf("never saw %s", want)
		}
	}
}

func TestAClusterIsFoundedOnceAndANewerOneIsRefused(t *testing.T) {
	r, ctx := start(t), t.Context()
	for _, id := range []string{"first", "second"} {
		if got, err := r.Found(ctx, id); got != "first" || err != nil {
			t.Errorf("founding %s gives %s and %v", id, got, err)
		}
	}
	_, err := r.client.Put(ctx, viewPrefix+"later/key", "not JSON")
	if must(t, err); view(t, r).Cluster.ID != "first" {
		t.Error("the view has another cluster")
	}

	_, err = r.client.Put(ctx, clusterKey, encode(Cluster{Version + 1, "first"}))
	must(t, err)
	_, founding := r.Found(ctx, "third")
	_, reading := r.Mirror(ctx)
	for _, err := range []error{founding, reading} {
		if err == nil || !strings.Contains(err.Error(), "use a newer Weir") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAMirrorWithNoWatchStillReachesARevision(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "a")
	m, err := r.Mirror(ctx)
	must(t, err)
	revision, err := term.PutMap(ctx, "p", Map{Nodes: []string{"a"}})
	must(t, err)
	if v, err := m.Reach(ctx, revision); err != nil || v.Maps["p"].Revision != revision {
		t.Errorf("the map is at %d, want %d: %v", v.Maps["p"].Revision, revision, err)
	}
}

func putMap(t *testing.T, term *Term, id string) {
	_, err := term.PutMap(t.Context(), id, Map{})
	must(t, err)
}
