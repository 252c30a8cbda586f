package grpclog_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/grpclog"
	"github.com/weirstream/weir/internal/checkpoint/checkpointtest"
	"github.com/weirstream/weir/internal/rowlog"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newLog returns the ways into and out of a log of two partitions, whose rows all go to the second.
func newLog(t *testing.T) (grpclog.Submit, grpclog.Source) {
	m := &checkpointtest.Memory{}
	log := rowlog.Log{Store: m, Partitions: 2, Last: m.Last}
	keeper, err := rowlog.OpenKeeper(log, m)
	must(t, err)
	var running sync.WaitGroup
	running.Go(func() { must(t, keeper.Run(t.Context())) })
	t.Cleanup(running.Wait)
	owner := rowlog.NewAppender(log, 0, func(b rowlog.Batch) error { return keeper.Commit(t.Context(), b) })
	return func(producer string, sequence uint64, lines []byte) error {
		part := rowlog.Part{ID: 1, Lines: lines, Rows: uint64(bytes.Count(lines, []byte("\n")))}
		_, err := owner.Append(t.Context(), rowlog.Write{Producer: producer, Sequence: sequence, Parts: []rowlog.Part{part}})
		return err
	}, grpclog.Source{Table: "a/b", ID: "first", Reader: rowlog.NewReader(log)}
}

func join(submit grpclog.Submit, attempt uint64, worker int) *grpclog.Sink {
	s := grpclog.NewSink(submit)
	_ = s.Join(context.Background(), connector.Run{Incarnation: "i", Attempt: attempt, Worker: worker}) // It never fails.
	return s
}

func stage(t *testing.T, w connector.Writer, lines string) [][]byte {
	t.Helper()
	_, err := w.Write(connector.Rows{Lines: []byte(lines)})
	must(t, err)
	staged, err := w.Stage()
	must(t, err)
	receipt, err := staged()
	must(t, err)
	return [][]byte{receipt}
}

func read(t *testing.T, s connector.Split, limit int) string {
	t.Helper()
	chunk, err := s.Read(nil, limit, func() {})
	must(t, err)
	return string(chunk.Data)
}

func expect(t *testing.T, source grpclog.Source, want string) {
	t.Helper()
	splits, err := source.Open(nil)
	must(t, err)
	if got := read(t, splits[1], len(want)+100); got != want {
		t.Fatalf("the log has %d bytes, %.40q, want %d, %.40q", len(got), got, len(want), want)
	}
}

func TestPublishingAgainAddsNothing(t *testing.T) {
	submit, source := newLog(t)
	first, other, later := join(submit, 1, 0), join(submit, 1, 1), join(submit, 2, 0)
	thread := first.NewWriter()
	epochs := [][][]byte{
		stage(t, thread, "a\n"), stage(t, thread, "b\n"), stage(t, first.NewWriter(), "c\n"),
		stage(t, other.NewWriter(), "d\n"), stage(t, later.NewWriter(), "e\n"),
	}
	expect(t, source, "")
	for i := range epochs {
		for _, receipts := range epochs[:i+1] {
			must(t, grpclog.NewSink(submit).Publish(t.Context(), receipts))
		}
	}
	expect(t, source, "a\nb\nc\nd\ne\n")
}

func TestALargeEpochThatWasHalfPublishedIsCompleted(t *testing.T) {
	submit, source := newLog(t)
	errLost, calls := errors.New("the answer was lost"), 0
	sink := join(func(producer string, sequence uint64, lines []byte) error {
		if calls++; calls == 2 {
			return errors.Join(submit(producer, sequence, lines), errLost)
		}
		return submit(producer, sequence, lines)
	}, 1, 0)
	var lines strings.Builder
	for i := range 9 {
		fmt.Fprintln(&lines, strings.Repeat(fmt.Sprint(i), 1<<20))
	}
	w := sink.NewWriter()
	receipts := stage(t, w, lines.String())
	if err := sink.Publish(t.Context(), receipts); !errors.Is(err, errLost) {
		t.Fatalf("got %v", err)
	}
	must(t, sink.Publish(t.Context(), receipts))
	must(t, sink.Publish(t.Context(), stage(t, w, "next\n")))
	expect(t, source, lines.String()+"next\n")
}

func TestAWriterBoundsWhatItHolds(t *testing.T) {
	w := join(nil, 1, 0).NewWriter()
	if staged, err := w.Stage(); staged != nil || err != nil {
		t.Errorf("an empty epoch has a receipt, or the error %v", err)
	}
	if full, err := w.Write(connector.Rows{Lines: append(make([]byte, 8<<20), '\n')}); !full || err != nil {
		t.Errorf("8 MiB gives %t and %v", full, err)
	}
}

func TestASplitGoesOnFromItsPosition(t *testing.T) {
	submit, source := newLog(t)
	must(t, submit("p", 1, []byte("a\nb\nc\n")))
	splits, err := source.Open(nil)
	must(t, err)
	read(t, splits[1], 2)
	must(t, splits[1].Close())
	name, position := splits[1].Name(), splits[1].Position()

	reopened, err := source.Open(map[string][]byte{name: position})
	must(t, err)
	resumed, err := source.Resume(name, position)
	must(t, err)
	for _, s := range []connector.Split{reopened[1], resumed} {
		if got := fmt.Sprintf("%s %d %d %q", s.Name(), s.(connector.Numbered).LinesBefore(), s.Remaining(), read(t, s, 99)); got != `a/b/1 1 4 "b\nc\n"` {
			t.Errorf("got %s", got)
		}
	}
}

func TestAPositionIsOnlyForItsOwnLog(t *testing.T) {
	submit, source := newLog(t)
	must(t, submit("p", 1, []byte("1\n2\n")))
	splits, err := source.Open(nil)
	must(t, err)
	read(t, splits[1], 1)
	for _, c := range []struct{ id, position, want string }{
		{"first", string(splits[1].Position()), "2\n"},
		{"second", string(splits[1].Position()), "1\n2\n"},
		{"second", "\x01", "2\n"},
	} {
		source.ID = c.id
		resumed, err := source.Open(map[string][]byte{splits[1].Name(): []byte(c.position)})
		must(t, err)
		if got := read(t, resumed[1], 100); got != c.want {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
