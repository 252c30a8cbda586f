package registry

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestANameIsTakenUntilItsHolderIsEvicted(t *testing.T) {
	r, ctx := start(t), t.Context()
	first := join(t, r, "a")
	_, err := r.Join(ctx, Node{Name: "a"})
	taken, ok := errors.AsType[*TakenError](err)
	if !ok || !strings.Contains(err.Error(), `"a" is taken by the node at a:1`) {
		t.Fatalf("got %v", err)
	}
	if leases, err := r.client.Leases(ctx); err != nil || len(leases.Leases) != 1 {
		t.Errorf("the refusal leaves the leases %v, or the error %v", leases, err)
	}

	must(t, r.Evict(ctx, taken.Holder))
	second := join(t, r, "a")
	<-first.Lost()
	// Nothing that concerns the first holder may touch the second.
	must(t, r.Evict(ctx, taken.Holder))
	if first.SetState(ctx, Draining) == nil {
		t.Error("an evicted node set its state")
	}
	must(t, first.Leave(ctx))
	if v := view(t, r); v.Has(first.Node()) || !reflect.DeepEqual(v.Nodes["a"], second.Node()) {
		t.Errorf("the nodes are %+v", v.Nodes)
	}
}

func TestOnlyNodesThatAreUpGetWork(t *testing.T) {
	r := start(t)
	for name, state := range map[string]State{"d": Up, "c": Draining, "b": Joining, "a": Up} {
		m := join(t, r, name)
		if must(t, m.SetState(t.Context(), state)); !view(t, r).Has(m.Node()) {
			t.Errorf("%s is another node once it is %s", name, state)
		}
	}
	if up := view(t, r).Up(); len(up) != 2 || up[0].Name != "a" || up[1].Name != "d" {
		t.Errorf("got %+v", up)
	}
	if must(t, r.EvictAll(t.Context())); len(view(t, r).Nodes) > 0 {
		t.Error("a node outlasted EvictAll")
	}
}

func TestOneLeadsAtATimeAndTermsRise(t *testing.T) {
	r, ctx := start(t), t.Context()
	a, first := lead(t, r, "a")
	if term, err := join(t, r, "b").Campaign(ctx); term != nil || err != nil {
		t.Errorf("a rival got %v and %v", term, err)
	}
	if again, err := a.Campaign(ctx); err != nil || again == nil || again.Number != first.Number {
		t.Errorf("a repeated campaign got %v and %v", again, err)
	}
	must(t, a.Leave(ctx))
	if v := view(t, r); v.Leader != "" {
		t.Errorf("%s leads after leaving", v.Leader)
	}
	if term, _ := a.Campaign(ctx); term != nil {
		t.Error("a node that has left was elected")
	}
	_, second := lead(t, r, "c")
	if v := view(t, r); v.Leader != "c" || v.Term != second.Number || v.Term <= first.Number {
		t.Errorf("%s leads in term %d, after term %d", v.Leader, v.Term, first.Number)
	}
}
