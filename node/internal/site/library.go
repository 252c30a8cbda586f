package site

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/partition/usercode"
)

// Advertise puts the signatures of this binary's flows and functions in its node's record.
func (s *Site) Advertise(n *registry.Node) {
	n.Flows, n.Functions = map[string]usercode.FlowSignature{}, storedFunctions(s.Set.Functions)
	for name, f := range s.Set.Flows {
		n.Flows[name] = f.FlowSignature
	}
}

// Record puts the signatures that a pipeline was planned with in its definition.
func Record(d *registry.Definition, p *plan.Plan) {
	if d.Functions, d.Widths = storedFunctions(p.Functions), p.Library.Widths; p.Flow != nil {
		d.Flow = new(p.Flow.FlowSignature)
	}
}

// RecordView is Record for a view.
func RecordView(d *registry.Definition, v *catalog.View) {
	d.Functions, d.Widths = storedFunctions(v.Functions), v.Widths
}

// Advertised returns what new statements are planned against: all that the nodes of a view have.
func (s *Site) Advertised(v *registry.View) catalog.Library {
	l := catalog.Library{Flows: map[string]usercode.FlowSignature{}, Functions: map[string]*extension.Function{}}
	nodes := v.Joined()
	for _, n := range slices.Backward(nodes) {
		maps.Copy(l.Flows, n.Flows)
		for name, f := range n.Functions {
			l.Functions[name] = s.function(name, f)
		}
	}
	// Steps may differ, as they do in an upgrade, since no plan depends on them.
	l.DisputedFlows = disputes(nodes, func(n registry.Node) map[string]usercode.FlowSignature { return n.Flows }, spellResults)
	l.DisputedFunctions = disputes(nodes, func(n registry.Node) map[string]usercode.FunctionSignature { return n.Functions }, usercode.FunctionSignature.String)
	return l
}

// disputes says how two nodes differ, for each name over which some do.
func disputes[T usercode.FlowSignature | usercode.FunctionSignature](nodes []registry.Node, of func(registry.Node) map[string]T, spell func(T) string) map[string]string {
	first, found := map[string]registry.Node{}, map[string]string{}
	for _, n := range nodes {
		for name, signature := range of(n) {
			if other, seen := first[name]; !seen {
				first[name] = n
			} else if theirs := spell(of(other)[name]); theirs != spell(signature) {
				found[name] = fmt.Sprintf("%s has %s, and %s has %s", n.Name, spell(signature), other.Name, theirs)
			}
		}
	}
	return found
}

func spellResults(f usercode.FlowSignature) string {
	var columns []string
	for _, c := range f.Results {
		columns = append(columns, c.Name+" "+c.Type)
	}
	return "(" + strings.Join(columns, ", ") + ")"
}

// stored returns what a definition was planned against.
func (s *Site) stored(d registry.Definition) catalog.Library {
	l := catalog.Library{Functions: map[string]*extension.Function{}, Widths: d.Widths}
	if d.Flow != nil {
		l.Flows = map[string]usercode.FlowSignature{catalog.Fold(d.Name): *d.Flow}
	}
	for name, f := range d.Functions {
		l.Functions[name] = s.function(name, f)
	}
	return l
}

// function returns this binary's if that has the signature, and else one with no code.
func (s *Site) function(name string, signature usercode.FunctionSignature) *extension.Function {
	if own := s.Set.Functions[name]; own != nil && own.String() == signature.String() {
		return own
	}
	return &extension.Function{FunctionSignature: signature}
}

func storedFunctions(functions map[string]*extension.Function) map[string]usercode.FunctionSignature {
	stored := map[string]usercode.FunctionSignature{}
	for name, f := range functions {
		stored[name] = f.FunctionSignature
	}
	return stored
}
