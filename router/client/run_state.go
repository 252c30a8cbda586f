package client

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// These match, by errors.Is, the errors of State.Err and Run.Wait.
var (
	ErrFailed     = errors.New("failed")
	ErrCancelled  = errors.New("was cancelled")
	ErrResultsCut = errors.New("has more results than a run keeps")
)

// State is a run as of a commit.
type State[Out any] struct {
	Key, ID string
	Status  runs.Status
	// Parked counts the records at each block that has any.
	Parked map[string]int
	// Error is why it failed.
	Error            string
	Started, Changed time.Time
	// Lines are its results as JSON, and Cut says that there were more. RemoteFlow.Runs leaves them out.
	Lines []byte
	Cut   bool
}

func stateOf[Out any](r *weirv1.Run) State[Out] {
	s := State[Out]{
		Key: r.GetKey(), ID: r.GetRun(), Status: runs.Status(r.GetStatus()), Parked: map[string]int{}, Error: r.GetError(),
		Started: time.UnixMicro(r.GetStarted()), Changed: time.UnixMicro(r.GetChanged()), Lines: []byte(r.GetResults()), Cut: r.GetResultsCut(),
	}
	for block, count := range r.GetParked() {
		s.Parked[block] = int(count)
	}
	return s
}

// Results returns those in Lines, with Err.
func (s State[Out]) Results() ([]Out, error) {
	results, err := decodeResults[Out](s.Lines)
	return results, cmp.Or(err, s.Err())
}

// Err says that the run has failed or was cancelled, or that its results were cut.
func (s State[Out]) Err() error {
	switch run := describeRun(s.Key, s.ID); {
	case s.Status == runs.Failed:
		return fmt.Errorf("%s %w: %s", run, ErrFailed, s.Error)
	case s.Status == runs.Cancelled:
		return fmt.Errorf("%s %w", run, ErrCancelled)
	case s.Cut:
		return fmt.Errorf("%s %w, so they were cut at %d KiB: read them all from the flow's table", run, ErrResultsCut, runs.MaxResults>>10)
	default:
		return nil
	}
}
