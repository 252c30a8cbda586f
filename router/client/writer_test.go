package client_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/client"
)

const row = `{"id":1}` + "\n"

func bothWays(t *testing.T, test func(*testing.T, client.Options)) {
	t.Run("to the owners", func(t *testing.T) { test(t, client.Options{}) })
	t.Run("through the server", func(t *testing.T) { test(t, client.Options{ThroughServer: true}) })
}

func (f *fake) writer(t *testing.T, options client.Options) *client.Writer {
	w, err := f.dial(t, options).NewWriter(t.Context(), "t", client.WriterOptions{})
	must(t, err)
	t.Cleanup(func() { _, _ = w.Close(t.Context()) })
	return w
}

func write(t *testing.T, w *client.Writer, lines string) {
	t.Helper()
	must(t, w.Write(t.Context(), []byte(lines)))
}

func want(t *testing.T, r client.Result, lines, settled, unknown, stored uint64) {
	t.Helper()
	if got, want := [4]uint64{r.Lines, r.Settled, r.Unknown, r.Stored}, [4]uint64{lines, settled, unknown, stored}; got != want {
		t.Errorf("lines, settled, unknown and stored are %v, want %v", got, want)
	}
}

// gate holds each request from when it has arrived until open is closed.
func gate() (hook func(context.Context, *weirv1.SubmitRequest) error, arrived, open chan struct{}) {
	arrived, open = make(chan struct{}, 100), make(chan struct{})
	return func(ctx context.Context, _ *weirv1.SubmitRequest) error {
		arrived <- struct{}{}
		select {
		case <-open:
		case <-ctx.Done():
		}
		return ctx.Err()
	}, arrived, open
}

func TestRefusalsAreNumberedAcrossWritesAndALostAnswerDoublesNothing(t *testing.T) {
	bothWays(t, func(t *testing.T, options client.Options) {
		var calls atomic.Int32
		f := serve(t, &fake{after: func(context.Context, *weirv1.SubmitRequest) error {
			if calls.Add(1)%2 == 1 {
				return status.Error(codes.Unavailable, "lost")
			}
			return nil
		}})
		w := f.writer(t, options)
		write(t, w, row+"\n"+`{"id":2}`)
		r, err := w.Flush(t.Context())
		must(t, err)
		want(t, r, 3, 3, 0, 2)
		write(t, w, row+`{"id":"x"}`)
		r, err = w.Flush(t.Context())
		if !errors.Is(err, client.ErrRefused) || len(r.Refused) != 1 || r.Refused[0].Line != 5 || !strings.HasPrefix(err.Error(), "line 5 was refused: id: ") {
			t.Errorf("got %+v, %v", r, err)
		}
		r, err = w.Close(t.Context())
		must(t, err)
		want(t, r, 5, 5, 0, 3)
		if stored, requests := f.state(); stored != row+`{"id":2}`+"\n"+row || (requests[0].TableId == "") != options.ThroughServer {
			t.Errorf("stored %q by %v", stored, requests)
		}
		if err := w.Write(t.Context(), []byte(row)); !errors.Is(err, client.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestTheNextBatchGathersUpToItsBound(t *testing.T) {
	hook, arrived, open := gate()
	f := serve(t, &fake{before: hook})
	w := f.writer(t, client.Options{})
	write(t, w, row)
	<-arrived
	const fit = 4 << 20 / len(row)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if err := w.Write(ctx, []byte(strings.Repeat(row, 2*fit))); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a full writer gave %v", err)
	}
	want(t, w.Progress(), uint64(1+fit), 0, 1, 0)
	close(open)
	_, err := w.Close(t.Context())
	if _, requests := f.state(); err != nil || len(requests) != 2 || requests[1].Sequence != 2 || len(requests[1].Lines()) != fit*len(row) {
		t.Errorf("%d requests, %v", len(requests), err)
	}
}

func TestLongLinesAndManyBadOnesSpoilNoOthers(t *testing.T) {
	bothWays(t, func(t *testing.T, options client.Options) {
		w := serve(t, &fake{}).writer(t, options)
		padded := func(n int) string { return fmt.Sprintf("{\"pad\":\"%s\"}\n", strings.Repeat("x", n)) }
		write(t, w, row+padded(5<<20)+padded(weirv1.MaxRowBytes)+strings.Repeat("bad\n"+row, 1500))
		r, err := w.Close(t.Context())
		want(t, r, 3003, 3003, 0, 1502)
		if !errors.Is(err, client.ErrRefused) || len(r.Refused) != 1501 || r.Refused[0].Line != 3 || r.Refused[1500].Line != 3002 {
			t.Errorf("%d refused, %v", len(r.Refused), err)
		}
	})
}

func TestAFailureTellsWhichLinesAreInDoubt(t *testing.T) {
	bothWays(t, func(t *testing.T, options client.Options) {
		options.Patience = 20 * time.Millisecond
		for code, unknown := range map[codes.Code]uint64{codes.NotFound: 0, codes.Unauthenticated: 0, codes.PermissionDenied: 0, codes.Unavailable: 2, codes.Internal: 2} {
			w := serve(t, &fake{before: func(_ context.Context, r *weirv1.SubmitRequest) error {
				if r.Sequence == 1 {
					return nil
				}
				return status.Error(code, "the cause")
			}}).writer(t, options)
			write(t, w, row)
			_, err := w.Flush(t.Context())
			must(t, err)
			write(t, w, row+row)
			<-w.Done()
			if err := w.Write(t.Context(), []byte(row)); status.Code(err) != code {
				t.Errorf("a stopped writer gave %v", err)
			}
			r, err := w.Close(t.Context())
			if want(t, r, 3, 1, unknown, 1); status.Code(err) != code || !strings.HasSuffix(err.Error(), "the cause") {
				t.Errorf("got %v, want %v", err, code)
			}
		}
	})
}

func TestCloseGivesUpWithItsContext(t *testing.T) {
	hook, arrived, _ := gate()
	w := serve(t, &fake{before: hook}).writer(t, client.Options{})
	write(t, w, row)
	<-arrived
	write(t, w, row+row)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r, err := w.Close(ctx)
	if want(t, r, 3, 0, 1, 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAStaleMapIsReplacedEvenWithTheDialledServerGone(t *testing.T) {
	dialled, first, second := serve(t, &fake{}), serve(t, &fake{}), serve(t, &fake{})
	dialled.moveTo(first.address)
	w := dialled.writer(t, client.Options{})
	dialled.stop()
	first.moveTo(second.address)
	first.moveTo(second.address) // Its version is now past the one that the writer has.
	write(t, w, row)
	_, err := w.Close(t.Context())
	if stored, _ := second.state(); err != nil || stored != row {
		t.Errorf("the new owner has %q, %v", stored, err)
	}
}
