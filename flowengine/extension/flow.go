package extension

import (
	"context"
	"time"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/partition/usercode"
)

// Flow is a flow whose runs are kept as bytes between their turns.
type Flow struct {
	usercode.FlowSignature
	// Shape is a hash of the steps and fields that it saves.
	Shape uint64
	// Fits says why a run that was saved under another Shape cannot be loaded whole, if it cannot.
	Fits func(saved []byte) error
	// Take runs a turn, until the run is at rest or ctx ends. Any goroutine may call it.
	Take func(ctx context.Context, t Turn) Outcome
	// Workers is how many turns are worth taking at once.
	Workers int
}

// The limits of a run, in bytes of JSON.
const (
	// MaxSaved is the most that it may hold at rest.
	MaxSaved = 64 << 20
	// MaxTurnRows is the most results that one turn may give.
	MaxTurnRows = 256 << 20
)

// Turn is a run as it was left, and what has come for it since.
type Turn struct {
	Key, Run string
	// Saved is empty for a new run.
	Saved    []byte
	Commands []runs.Command
}

// Outcome is a run after a turn.
type Outcome struct {
	// Saved is empty if the run has ended, or if rows feed it and it holds nothing.
	Saved []byte
	// Rows has each result as a line of JSON, with the fields of Results.
	Rows []byte
	// Parked counts the records at each block that has any.
	Parked map[string]int
	// Due is when the run needs a turn though nothing has come; zero if never.
	Due time.Time
	// Refused has the commands that it has set aside.
	Refused []Refusal
	// Err is why the run has failed, and then nothing is Saved.
	Err error
	// Untried counts the commands, at the end of the turn's, that are left for the key's next run.
	Untried int
}

// Then returns the outcome of two turns, one after the other.
func (o Outcome) Then(next Outcome) Outcome {
	next.Rows, next.Refused = append(o.Rows, next.Rows...), append(o.Refused, next.Refused...)
	return next
}

// Refusal is a command that could not be carried out.
type Refusal struct {
	Command runs.Command
	Reason  string
}
