// Package usercode owns what is known of a user's Go flows and functions on a node that may not
// have them: their signatures, which the planner reads and etcd stores. It has none of their code.
package usercode

import "strings"

// FlowSignature is what it takes to plan a flow.
type FlowSignature struct {
	// Results are the columns of its table.
	Results []Column `json:"results"`
	// Takes are the columns that it reads from a query. With none, it takes any.
	Takes []Column `json:"takes,omitempty"`
	// Steps has the names of those that can be offered to, and Blocks of those that can be resumed.
	Steps  []string `json:"steps,omitempty"`
	Blocks []string `json:"blocks,omitempty"`
}

// Column is one that a flow takes or gives.
type Column struct {
	Name string `json:"name"`
	// Type is spelled as in SQL.
	Type string `json:"type"`
}

// FunctionSignature is what it takes to plan a call.
type FunctionSignature struct {
	// Args and Result are types, spelled as in SQL.
	Args   []string `json:"args"`
	Result string   `json:"result"`
}

// String spells the types, as in "(BIGINT, VARCHAR) DOUBLE".
func (s FunctionSignature) String() string { return "(" + strings.Join(s.Args, ", ") + ") " + s.Result }
