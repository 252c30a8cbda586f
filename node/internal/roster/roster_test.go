package roster_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/node/internal/roster"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/partition/usercode"
)

// viewOf returns a view that a leads. A node is its name and its traits, as in "b:drained:c",
// where a name is one that it cannot reach. The pipeline p is on those that are busy.
func viewOf(nodes string) *registry.View {
	v := &registry.View{Leader: "a", Nodes: map[string]registry.Node{}}
	d, m := registry.Definition{ID: "p", Streaming: true}, registry.Map{}
	for node := range strings.FieldsSeq(nodes) {
		traits := strings.Split(node, ":")
		n := registry.Node{Name: traits[0], State: registry.Up}
		for _, trait := range traits[1:] {
			switch trait {
			case "joining", "draining":
				n.State = registry.State(trait)
			case "drained":
				v.Settings.Drained = append(v.Settings.Drained, n.Name)
			case "nostore":
				n.NoStore = true
			case "busy":
				m.Nodes = append(m.Nodes, n.Name)
			case "coded":
				d.Name, d.Flow, n.Flows = "P", &usercode.FlowSignature{}, map[string]usercode.FlowSignature{"p": {}}
			case "allowed":
				d.Nodes = append(d.Nodes, n.Name)
			default:
				n.Unreachable = append(n.Unreachable, trait)
			}
		}
		v.Nodes[n.Name] = n
	}
	v.Definitions, v.Maps = map[string]registry.Definition{"p": d}, map[string]registry.Map{"p": m}
	return v
}

func TestWhoCanWorkShouldWorkAndMayLead(t *testing.T) {
	for _, c := range []struct{ nodes, fit, eligible, mayLead string }{
		{"a b c", "abc", "abc", "abc"},
		{"a b:joining c:draining", "ac", "a", "a"},
		{"a:drained b", "ab", "b", "b"},
		{"a:drained b:draining", "ab", "a", "a"},
		{"a:draining b:draining", "ab", "", "ab"},
		{"a b:allowed c:allowed:drained", "abc", "b", "ab"},
		{"a b:allowed:drained", "ab", "b", "a"},
		{"a b:coded c:coded", "abc", "bc", "abc"},
		{"a:allowed b:coded", "ab", "", "ab"},
		{"a b:coded:drained", "ab", "b", "a"},
		{"a:nostore b", "b", "b", "b"},
		{"a:nostore b:nostore c:joining", "ab", "ab", "ab"},
		{"a:b b c", "ac", "ac", "ac"},
		{"a:b:c b:a c", "bc", "bc", "bc"},
		{"a b:c c:b", "ab", "ab", "ab"},
		{"a:b b c:d d", "ac", "ac", "ac"},
		{"a:gone b:c c:nostore", "ab", "ab", "ab"},
	} {
		v, got := viewOf(c.nodes), c
		got.fit, got.eligible, got.mayLead = strings.Join(slices.Sorted(maps.Keys(roster.Fit(v))), ""), "", ""
		for _, n := range roster.Eligible(v, v.Definitions["p"].Allowed("p")) {
			got.eligible += n.Name
		}
		for _, name := range slices.Sorted(maps.Keys(v.Nodes)) {
			if roster.MayLead(v, name) {
				got.mayLead += name
			}
		}
		if got != c {
			t.Errorf("got %+v, want %+v", got, c)
		}
	}
}

func TestStatusAndRelief(t *testing.T) {
	for _, c := range []struct {
		nodes, of, status string
		relieved          bool
	}{
		{"a b:busy", "b", "up", false},
		{"a b:joining", "b", "joining", true},
		{"a b:nostore", "b", "cut off", true},
		{"a b:drained:busy", "b", "draining", false},
		{"a b:drained", "b", "drained", true},
		{"a:drained b", "a", "draining", false},
		{"a:draining:busy", "a", "draining", true},
		{"a b:draining:busy:allowed", "b", "draining", true},
	} {
		v := viewOf(c.nodes)
		if status, relieved := roster.Status(v, roster.Fit(v), v.Nodes[c.of]), roster.Relieved(v, c.of); status != c.status || relieved != c.relieved {
			t.Errorf("%+v: got %q and %t", c, status, relieved)
		}
	}
}
