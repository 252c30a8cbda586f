package operator

import (
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// Flow is a user's Go flow as a keyed operator. Its inputs are PackCommands after the
// inbox, and PackRows after the query; it may lack either.
type Flow struct {
	Name string
	// Code is nil on a node that lacks the flow, which can plan it but is given no worker.
	Code *extension.Flow
	// Scheme is the inbox's. A range or a list divides the state too.
	Scheme partition.Scheme
	// Retention is how long a run is remembered after it has ended.
	Retention time.Duration
	// NewDecoder makes the operator's output from the flow's results.
	NewDecoder func() format.Decoder
	// Fields are the query's columns, Key is the one that names a row's run, and NewEncoder spells a row.
	Fields     []column.Field
	Key        int
	NewEncoder func() format.Encoder
}

// Shapes returns those of the operator's state.
func (Flow) Shapes() []state.Shape { return nil }

// PackCommands turns the rows of the inbox, which has runs.InboxColumns, into Keyed ones.
func (f Flow) PackCommands(env Env) Operator { return env.Next }

// PackRows turns the rows of the query into Keyed ones.
func (f Flow) PackRows(env Env) Operator { return env.Next }

// Final is the keyed operator.
func (f Flow) Final(env Env) Operator { return env.Next }
