package connector

import "context"

// Unclaimed is the part of a Sink that has no place to check, claim or let go of, since its rows
// are Held.
type Unclaimed struct{}

// Check implements Sink.
func (Unclaimed) Check(Run) error { return nil }

// Begin implements Sink.
func (Unclaimed) Begin(Run, [][]byte) error { return nil }

// Join implements Sink.
func (Unclaimed) Join(context.Context, Run) error { return nil }

// Close implements Sink.
func (Unclaimed) Close() error { return nil }

// Held is the part of a Writer whose receipt is an epoch's rows, which are so part of its checkpoint.
type Held struct{ Receipt []byte }

// MostHeld is how much one thread holds before it asks for the epoch to end.
const MostHeld = 8 << 20

// Full is what Write reports.
func (h *Held) Full() bool { return len(h.Receipt) >= MostHeld }

// Stage implements Writer.
func (h *Held) Stage() (Staged, error) {
	receipt := h.Receipt
	if h.Receipt = nil; receipt == nil {
		return nil, nil
	}
	return func() ([]byte, error) { return receipt, nil }, nil
}
