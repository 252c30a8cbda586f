// Package extension owns the contract between Weir and what a user's binary adds to it:
// flows and SQL functions, with their types taken off. Package flowengine makes them, and
// the planner and the operators use them.
package extension

// Part is a flow or a SQL function, as package flowengine makes them.
type Part interface {
	// AddTo registers the part, or says why Weir cannot run it.
	AddTo(*Set) error
}

// Set is all that one binary adds, by name in lower case.
type Set struct {
	Flows map[string]*Flow
}

// Column is one of a flow's results.
type Column struct {
	Name string `json:"name"`
	// Type is spelled as in SQL.
	Type string `json:"type"`
}
