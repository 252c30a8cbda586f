package gossip

import (
	"testing"

	"github.com/weirstream/weir/internal/secure"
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
