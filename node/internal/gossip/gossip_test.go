package gossip

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/partition/registry"
)

func TestOnlyThoseWithATokenAreHeard(t *testing.T) {
	listen := func(boot string, tokens ...string) *Gossip {
		g, err := Listen("127.0.0.1:0", "", boot, secure.Tokens{Full: tokens}.GossipKeys())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = g.Close() })
		return g
	}
	member := listen("member", "old", "new")
	for other, heard := range map[*Gossip]bool{listen("same", "old"): true, listen("next", "new", "old"): true, listen("wrong", "other"): false, listen("open"): false} {
		if _, err := other.list.Join([]string{member.Address()}); (err == nil) != heard {
			t.Errorf("%s joined with the error %v", other.list.LocalNode().Name, err)
		}
	}
}

func TestALargeClusterTellsOfLoadSeldomAndOfTheStoreAtOnce(t *testing.T) {
	for nodes, want := range map[int]int{5: 60, 100: 3} {
		synctest.Test(t, func(t *testing.T) {
			g, v, told := &Gossip{}, &registry.View{Nodes: map[string]registry.Node{}}, 0
			for i := range nodes {
				v.Nodes[strconv.Itoa(i)] = registry.Node{}
			}
			for second := range int64(60) {
				<-time.After(interval)
				if changed, _, _ := g.review(v, News{StateBytes: second + 1}); changed {
					told++
				}
			}
			if changed, _, _ := g.review(v, News{StoreFails: true}); told != want || !changed {
				t.Errorf("one of %d nodes told of its load %d times in a minute, and of its store: %t", nodes, told, changed)
			}
		})
	}
}
