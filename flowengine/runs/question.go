package runs

import (
	"cmp"
	"slices"
	"time"
)

// Status is where a run stands. Its values are stored.
type Status string

// The statuses. A run with any of the last three has ended.
const (
	// Running has commands that it has not finished with.
	Running Status = "running"
	// Parked is at rest with records at a block, and Open is at rest with none.
	Parked    Status = "parked"
	Open      Status = "open"
	Finished  Status = "finished"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether nothing more will happen to a run.
func (s Status) Ended() bool { return s == Finished || s == Failed || s == Cancelled }

// MaxResults is how many bytes of its results a run keeps. The flow's table gets them all.
const MaxResults = 64 << 10

// Name identifies a run of a flow.
type Name struct{ Key, Run string }

// Compare orders names by key, and then by id.
func (n Name) Compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Key, other.Key), cmp.Compare(n.Run, other.Run))
}

// Run describes one.
type Run struct {
	Name
	Status Status
	// Parked counts the records at each block that has any.
	Parked map[string]int
	// Error is why it failed.
	Error            string
	Started, Changed time.Time
	// Results are JSON lines, given only to a question that names the Run. Cut says that there were more.
	Results string
	Cut     bool
}

// Question asks for the runs that match all of its fields that are set.
type Question struct {
	// Name has a Key, or a Key and a Run, or neither.
	Name
	Status Status
	// After is the last of the page before, and Limit the most to give.
	After Name
	Limit int
}

// Answer is the first runs that match a question, by name.
type Answer struct {
	Runs []Run
	// Total counts all that match, on any page.
	Total int
}

// And returns the answer of two parts of a flow's state together.
func (a Answer) And(other Answer, limit int) Answer {
	all := slices.Concat(a.Runs, other.Runs)
	slices.SortFunc(all, func(x, y Run) int { return x.Compare(y.Name) })
	return Answer{Runs: all[:min(len(all), limit)], Total: a.Total + other.Total}
}
