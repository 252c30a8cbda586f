package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/suggest"
	"github.com/weirstream/weir/partition/usercode"
)

// Library is the Go flows and functions that a statement may name, in lower case. This
// process need not have their code.
type Library struct {
	Flows     map[string]usercode.FlowSignature
	Functions map[string]*extension.Function
	// DisputedFlows and DisputedFunctions say how nodes differ over one, which nothing new may then use.
	DisputedFlows, DisputedFunctions map[string]string
	// Views are those of the catalog.
	Views map[string]*View
	// Widths says, of each table that has gained columns since the statement was given, how many it had then.
	// A stored streaming table may have its own there, for the columns of its oldest rows.
	Widths map[string]int
}

// Width returns how many of a table's columns the statement sees.
func (l Library) Width(table string, now int) int {
	return min(cmp.Or(l.Widths[Fold(table)], now), now)
}

// LibraryOf returns that of one binary.
func LibraryOf(set extension.Set) Library {
	l := Library{Flows: map[string]usercode.FlowSignature{}, Functions: set.Functions}
	for name, f := range set.Flows {
		l.Flows[name] = f.FlowSignature
	}
	return l
}

const disputeHint = "finish the upgrade, or stop the nodes that have the wrong binary"

// Function returns the one with a name, or nil.
func (l Library) Function(script *syntax.Script, name syntax.Name) (*extension.Function, error) {
	if how := l.DisputedFunctions[Fold(name.Text)]; how != "" {
		return nil, script.Errorf(name, disputeHint, "the nodes disagree on the function %s: %s", name.Text, how)
	}
	return l.Functions[Fold(name.Text)], nil
}

func (l Library) flow(script *syntax.Script, name syntax.Name, cluster bool) (usercode.FlowSignature, error) {
	f, found := l.Flows[Fold(name.Text)]
	if how := l.DisputedFlows[Fold(name.Text)]; how != "" {
		return f, script.Errorf(name, disputeHint, "the nodes disagree on the results of the flow %s: %s", name.Text, how)
	} else if found {
		return f, nil
	}
	names := slices.Sorted(maps.Keys(l.Flows))
	if cluster {
		return f, script.Errorf(name, suggest.Hint(name.Text, names, "start a node whose main passes it to cmd.Main"), "no node has a flow %q", name.Text)
	}
	return f, script.Errorf(name, suggest.Hint(name.Text, names, "run a binary whose main passes it to cmd.Main"), "this binary has no flow %q", name.Text)
}
