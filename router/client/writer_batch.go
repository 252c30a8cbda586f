package client

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// maxKeptRefusals bounds the refusals that wait for a Flush.
const maxKeptRefusals = 100_000

// run sends batches until the Writer is closed and has none left, or one fails.
func (w *Writer) run(ctx context.Context) {
	defer close(w.done)
	var batch []byte
	for {
		if batch = w.take(batch); len(batch) == 0 {
			return
		}
		if err := w.settle(ctx, batch); err != nil {
			w.update(func() { w.err = cmp.Or(ctx.Err(), err) })
			return
		}
	}
}

// take waits for lines or for Close, and leaves the spent batch's memory in their place.
func (w *Writer) take(spent []byte) (batch []byte) {
	if cap(spent) > 2*batchBytes {
		spent = nil
	}
	w.update(func() {
		for len(w.gathered) == 0 && !w.closed {
			w.changed.Wait()
		}
		batch, w.gathered = w.gathered, spent[:0]
	})
	return batch
}

// settle sends the lines that follow the settled ones, and records what became of them.
func (w *Writer) settle(ctx context.Context, batch []byte) error {
	if len(batch) > weirv1.MaxRowBytes {
		reason := fmt.Sprintf("the line is longer than a row may be, which is %d MiB", weirv1.MaxRowBytes>>20)
		return w.record(1, &weirv1.SubmitResponse{Refused: []*weirv1.Refusal{{Line: 1, Reason: reason}}})
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	lines := countLines(batch)
	w.update(func() { w.result.Unknown = lines })
	response, err := w.sender.send(ctx, batch)
	if err == nil {
		return w.record(lines, response)
	}
	if w.sender.touched.Load() {
		return err
	}
	w.update(func() { w.result.Unknown = 0 })
	if status.Code(err) != codes.InvalidArgument || lines <= weirv1.MaxRefused {
		return err
	}
	// A request with too many bad lines is refused whole. What is stored must not depend
	// on how lines happened to be batched, so send them in pieces too short for that.
	for len(batch) > 0 {
		rest := batch
		for range weirv1.MaxRefused {
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
		}
		if err := w.settle(ctx, batch[:len(batch)-len(rest)]); err != nil {
			return err
		}
		batch = rest
	}
	return nil
}

func (w *Writer) record(lines uint64, response *weirv1.SubmitResponse) (err error) {
	before := w.Progress().Settled
	var kept []Refusal
	for _, r := range response.Refused {
		if refusal := (Refusal{Line: before + r.Line, Column: r.Column, Reason: r.Reason}); w.onRefused != nil {
			w.onRefused(refusal)
		} else {
			kept = append(kept, refusal)
		}
	}
	w.update(func() {
		r := &w.result
		r.Settled, r.Unknown, r.Stored, r.Refused = before+lines, 0, r.Stored+response.Stored, append(r.Refused, kept...)
		if len(r.Refused) > maxKeptRefusals {
			err = fmt.Errorf("stopped at more than %d refused lines since the last Flush: flush more often, or set OnRefused", maxKeptRefusals)
		}
	})
	return err
}
