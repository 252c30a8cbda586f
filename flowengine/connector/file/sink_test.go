package file

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/connector"
)

const incarnation = "0123456789ab"

func begin(t *testing.T, dir string, attempt uint64, committed ...[]byte) *Sink {
	t.Helper()
	s := NewSink(Files{}, dir, Output{Suffix: "json"})
	must(t, s.Begin(connector.Run{Incarnation: incarnation, Attempt: attempt}, committed))
	must(t, s.Join(t.Context(), connector.Run{Incarnation: incarnation, Attempt: attempt}))
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func stage(t *testing.T, w connector.Writer, lines string) (receipt []byte) {
	t.Helper()
	_, err := w.Write(connector.Rows{Lines: []byte(lines)})
	must(t, err)
	staged, err := w.Stage()
	must(t, err)
	receipt, err = staged()
	must(t, err)
	return receipt
}

// crash lets go of what the system would, and tidies nothing.
func crash(t *testing.T, s *Sink) {
	t.Helper()
	for f := range s.unsynced {
		must(t, f.(io.Closer).Close())
	}
	clear(s.unsynced)
	must(t, s.folder.release())
}

func wantPublished(t *testing.T, dir string, want ...string) {
	t.Helper()
	splits, err := Source{Path: dir}.Open(nil)
	must(t, err)
	var got []string
	for _, s := range splits {
		got = append(got, strings.Fields(readAll(t, s))...)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("a reader sees %q, want %q", got, want)
	}
}

func wantStaged(t *testing.T, dir string, want int) {
	t.Helper()
	if staged, err := filepath.Glob(filepath.Join(dir, "*"+stagedSuffix)); err != nil || len(staged) != want {
		t.Fatalf("got %q and %v, want %d staged files", staged, err, want)
	}
}

func TestCommittedRowsAreSeenOnceWhereverACrashFalls(t *testing.T) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dir, random := filepath.Join(t.TempDir(), "deep", "out"), rand.New(rand.NewPCG(seed, 0))
			var want []string
			var committed [][]byte
			for attempt := range uint64(8) {
				s := begin(t, dir, attempt, committed...)
				must(t, s.Publish(t.Context(), committed))
				wantPublished(t, dir, want...)
				wantStaged(t, dir, 0)

				var rows []string
				var receipts [][]byte
				for thread := range 1 + random.IntN(3) {
					rows = append(rows, fmt.Sprintf("%d.%d", attempt, thread))
					receipts = append(receipts, stage(t, s.NewWriter(), rows[thread]+"\n"))
				}
				_, err := s.NewWriter().Write(connector.Rows{Lines: []byte(strings.Repeat("uncommitted\n", 10_000))})
				must(t, err)
				wantPublished(t, dir, want...)
				if random.IntN(3) > 0 {
					committed, want = receipts, append(want, rows...)
					must(t, s.Publish(t.Context(), receipts[:random.IntN(len(receipts)+1)]))
				}
				crash(t, s)
			}
		})
	}
}

func TestFileThatAReaderTookAwayIsNotPublishedAgain(t *testing.T) {
	dir := t.TempDir()
	s := begin(t, dir, 1)
	receipt := stage(t, s.NewWriter(), "row\n")
	must(t, s.Publish(t.Context(), [][]byte{receipt}))
	crash(t, s)
	must(t, os.Remove(filepath.Join(dir, "part-0123456789ab-0001-00000001-0.json")))

	must(t, begin(t, dir, 2, receipt).Publish(t.Context(), [][]byte{receipt}))
	wantPublished(t, dir)
}

func TestEpochWithNoRowsMakesNoFile(t *testing.T) {
	dir := t.TempDir()
	w := begin(t, dir, 1).NewWriter()
	stage(t, w, "row\n")
	if staged, err := w.Stage(); staged != nil || err != nil {
		t.Errorf("something was staged, or there was the error %v", err)
	}
	wantStaged(t, dir, 1)
}

func TestCloseKeepsOnlyWhatACommitMayName(t *testing.T) {
	dir := t.TempDir()
	s := begin(t, dir, 1)
	w := s.NewWriter()
	receipt := stage(t, w, "kept\n")
	_, err := w.Write(connector.Rows{Lines: []byte("dropped\n")})
	must(t, err)
	must(t, s.Close())
	wantStaged(t, dir, 1)

	must(t, begin(t, dir, 2, receipt).Publish(t.Context(), [][]byte{receipt}))
	wantPublished(t, dir, "kept")
}

func TestSinkBelongsToOneRun(t *testing.T) {
	dir, stranger := t.TempDir(), connector.Run{Incarnation: "ffffffffffff", Attempt: 1}
	intrude := func() error {
		s := NewSink(Files{}, dir, Output{Suffix: "json"})
		defer func() { must(t, s.Close()) }()
		return s.Begin(stranger, nil)
	}
	write(t, filepath.Join(dir, "_SUCCESS"), "")
	s := begin(t, dir, 1)
	receipt := stage(t, s.NewWriter(), "row\n")
	wantError(t, intrude(), "another run is writing to the sink directory")

	// With nothing published the directory is free, but the staged file may be committed.
	crash(t, s)
	must(t, intrude())
	s = begin(t, dir, 2, receipt)
	must(t, s.Publish(t.Context(), [][]byte{receipt}))
	must(t, s.Close())

	wantError(t, NewSink(Files{}, dir, Output{Suffix: "json"}).Check(stranger), "already holds another run's output")
	wantError(t, intrude(), "already holds another run's output")
	wantPublished(t, dir, "row")
}

func TestCheckpointThatIsOlderThanTheSinkIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := begin(t, dir, 3)
	must(t, s.Publish(t.Context(), [][]byte{stage(t, s.NewWriter(), "row\n")}))
	must(t, s.Check(connector.Run{Incarnation: incarnation, Attempt: 3}))
	wantError(t, s.Check(connector.Run{Incarnation: incarnation, Attempt: 2}), "Delete part-0123456789ab-0003-00000001-0.json and")
}

func TestCheckChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, NewSink(Files{}, "out", Output{Suffix: "json"}).Check(connector.Run{Incarnation: incarnation}))
	if _, err := os.Stat("out"); err == nil {
		t.Error("it made the directory")
	}
	write(t, "out", "")
	wantError(t, NewSink(Files{}, "out", Output{Suffix: "json"}).Check(connector.Run{Incarnation: incarnation}), "the sink's 'path' must be a directory")
}

// unlocked is a folder that, like S3, keeps no other run out.
type unlocked struct {
	folder
	publishing func()
}

func (unlocked) claim() (bool, error) { return false, nil }

func (u unlocked) publish(receipts [][]byte) error {
	u.publishing()
	return u.folder.publish(receipts)
}

func TestOfTwoRunsThatBeginTogetherWithNoLockOneStops(t *testing.T) {
	dir := t.TempDir()
	start := func(incarnation string, publishing func()) (publish func() error) {
		s := NewSink(Files{}, dir, Output{Suffix: "json"})
		s.folder = unlocked{s.folder, publishing}
		must(t, s.Begin(connector.Run{Incarnation: incarnation, Attempt: 1}, nil))
		receipt := stage(t, s.NewWriter(), incarnation+"\n")
		return func() error { return s.Publish(t.Context(), [][]byte{receipt}) }
	}
	first, late := start("first", func() {}), start("late", func() {})
	level := start("level", func() { must(t, first()) })
	wantError(t, level(), "another run's output")
	wantError(t, late(), "another run's output")
	wantPublished(t, dir, "first", "level")
}
