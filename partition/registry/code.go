package registry

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/partition/usercode"
)

// NeedsCode reports whether a streaming table runs only in a binary that has its flow or functions.
func (d Definition) NeedsCode() bool { return d.Flow != nil || len(d.Functions) > 0 }

// Lacks returns the flow and functions of a streaming table that the node does not have, in words.
func (n Node) Lacks(d Definition) (missing []string) {
	if _, has := n.Flows[strings.ToLower(d.Name)]; d.Flow != nil && !has {
		missing = append(missing, "the flow "+strings.ToLower(d.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(d.Functions)) {
		if needed := d.Functions[name].String(); n.Functions[name].String() != needed {
			missing = append(missing, "the function "+name+needed)
		}
	}
	return missing
}

// Joined returns the nodes that have finished joining, the latest first.
func (v *View) Joined() []Node {
	nodes := slices.SortedFunc(maps.Values(v.Nodes), func(a, b Node) int { return cmp.Compare(b.Since, a.Since) })
	return slices.DeleteFunc(nodes, func(n Node) bool { return n.State == Joining })
}

// AdvertisedFlow returns a flow as the nodes have it now. Where they differ, as in an
// upgrade, it is that of the latest to join.
func (v *View) AdvertisedFlow(name string) (usercode.FlowSignature, bool) {
	for _, n := range v.Joined() {
		if f, ok := n.Flows[strings.ToLower(name)]; ok {
			return f, true
		}
	}
	return usercode.FlowSignature{}, false
}
