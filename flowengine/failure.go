package flowengine

import (
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

var (
	// ErrCompleted is the answer to an offer to a session that has been completed.
	ErrCompleted = errors.New("the session has been completed, and takes no more records")
	// ErrEndless is why a session fails when a loop has sent a record back too often.
	ErrEndless = errors.New("a record has looped too often")

	errGoexit = errors.New("its function ended the goroutine")
)

// StepError is an error or a panic in a step's function.
type StepError struct {
	Step string
	// Tries counts the calls for the record so far.
	Tries int
	Err   error
}

func (e *StepError) Error() string {
	if e.Tries > 1 {
		return fmt.Sprintf("step %q, after %d tries: %v", e.Step, e.Tries, e.Err)
	}
	return fmt.Sprintf("step %q: %v", e.Step, e.Err)
}

func (e *StepError) Unwrap() error { return e.Err }

// PanicError is the Err of a StepError whose function panicked.
type PanicError struct {
	// Value is what panic was given, as an error.
	Value error
	Stack string
}

func (e *PanicError) Error() string { return "panic: " + e.Value.Error() }
func (e *PanicError) Unwrap() error { return e.Value }

// guard calls a user's code, and returns its panic as an error.
func guard(call func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			cause, ok := value.(error)
			if !ok {
				cause = fmt.Errorf("%v", value)
			}
			err = &PanicError{cause, string(debug.Stack())}
		}
	}()
	return call()
}

// Handler decides what follows when a step fails on a record. It may be called concurrently.
type Handler func(*StepError) Verdict

// Verdict is a handler's decision. Its zero value fails the session.
type Verdict struct {
	skip, retry bool
	pause       time.Duration
}

// Fail is the handler, and gives the verdict, that ends the session with the error.
func Fail(*StepError) Verdict { return Verdict{} }

// Skip is the handler, and gives the verdict, that drops the record and goes on.
func Skip(*StepError) Verdict { return Verdict{skip: true} }

// RetryAfter gives the verdict that calls the function again after a pause, in which the
// batch holds no worker.
func RetryAfter(pause time.Duration) Verdict { return Verdict{retry: true, pause: pause} }

// longestBackoff is where Retry's pauses stop doubling.
const longestBackoff = time.Minute

// Retry returns a handler that makes up to so many tries in all, and then leaves the verdict
// to another. The pause between tries doubles, up to a minute.
func Retry(tries int, pause time.Duration, then Handler) Handler {
	return func(e *StepError) Verdict {
		if e.Tries >= tries {
			return then.verdict(e)
		}
		next := pause
		for i := 1; i < e.Tries && 0 < next && next < longestBackoff; i++ {
			next = min(2*next, longestBackoff)
		}
		return RetryAfter(next)
	}
}

func (h Handler) verdict(e *StepError) (v Verdict) {
	if h == nil {
		return v
	}
	if err := guard(func() error { v = h(e); return nil }); err != nil {
		e.Err = fmt.Errorf("%w; and in its handler: %w", e.Err, err)
	}
	return v
}
