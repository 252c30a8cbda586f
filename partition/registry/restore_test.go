package registry

import (
	"fmt"
	"testing"
)

func TestARestoreTakesEffectWholeOrNotAtAll(t *testing.T) {
	r, ctx := start(t), t.Context()
	mirror, err := r.Mirror(ctx)
	must(t, err)
	background(t, mirror.Run)
	_, term := lead(t, r, "n1")
	const count = 2 * maxOperations
	stage := func(prefix string) *Restore {
		restore, err := term.BeginRestore(ctx)
		must(t, err)
		for i := range count {
			must(t, restore.Commit(ctx, fmt.Sprint(prefix, i), nil))
			must(t, restore.Define(ctx, Definition{Name: fmt.Sprint(prefix, i)}))
		}
		return restore
	}

	abandoned := stage("old")
	if v := view(t, r); len(v.staged) == 0 || len(v.Definitions) > 0 {
		t.Fatalf("%d definitions are stored, and %d in effect", len(v.staged), len(v.Definitions))
	}
	must(t, term.AbandonRestore(ctx))
	restore := stage("new")
	wantError(t, abandoned.Finish(ctx, Settings{}), ErrFenced)
	must(t, restore.Finish(ctx, Settings{Rebalancing: Manual}))
	must(t, term.AbandonRestore(ctx))

	commits := 0
	must(t, r.EachCommit(ctx, 0, func(string, []byte) error { commits++; return nil }))
	for _, v := range []*View{view(t, r), until(t, mirror, func(v *View) bool { return len(v.Definitions) > 0 })} {
		if len(v.Definitions) != count || commits != count || v.Settings.Rebalancing != Manual {
			t.Errorf("%d definitions, %d commits and the settings %v", len(v.Definitions), commits, v.Settings)
		}
	}
	_, err = term.BeginRestore(ctx)
	wantError(t, err, ErrFenced)
}

func TestAFirstScriptRevealsNothingOfAFailedRestore(t *testing.T) {
	r, ctx := start(t), t.Context()
	_, term := lead(t, r, "n1")
	restore, err := term.BeginRestore(ctx)
	must(t, err)
	for i := range 2 * maxOperations {
		must(t, restore.Define(ctx, Definition{Name: fmt.Sprint("old", i)}))
	}
	must(t, term.Define(ctx, view(t, r), "script", nil, []Definition{{Name: "t"}}))
	if v := view(t, r); len(v.Definitions) != 1 {
		t.Errorf("there are %d definitions", len(v.Definitions))
	}
}
