package file

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
)

// watcher runs attempts over the directory "in", as a coordinator would.
type watcher struct {
	*testing.T
	*watched
	saved, committed map[string][]byte
	// lost has what the splits have set aside.
	lost []string
}

func newWatcher(t *testing.T, framing connector.Framing) *watcher {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("in", 0o777))
	w := &watcher{T: t, watched: &watched{Path: "in", Framing: framing, Watch: 1, Settle: time.Hour}, saved: map[string][]byte{}}
	w.attempt()
	return w
}

// put writes a file that has only just changed.
func (w *watcher) put(name, text string) {
	write(w.T, name, text)
	must(w.T, os.Chtimes(name, time.Time{}, time.Now()))
}

func (w *watcher) attempt() (text string) {
	w.Helper()
	splits, err := w.Open(w.saved)
	must(w.T, err)
	w.committed = map[string][]byte{}
	for _, listed := range splits[1:] {
		if len(listed.Position()) == 0 {
			delete(w.saved, listed.Name())
			continue
		}
		s, err := w.Resume(listed.Name(), listed.Position())
		must(w.T, err)
		for chunk := (connector.Chunk{}); !chunk.End && !chunk.Unsure; text += string(chunk.Data) {
			chunk, err = s.Read(nil, 8, nil)
			if must(w.T, err); chunk.Lost != "" {
				w.lost = append(w.lost, chunk.Lost)
			}
		}
		w.saved[s.Name()], w.committed[s.Name()] = s.Position(), s.Position()
	}
	return text
}

func (w *watcher) wantChanged(want bool) {
	w.Helper()
	w.looked = time.Time{}
	if survey, err := w.Tend(w.Context(), w.committed); err != nil || survey.Changed != want {
		w.Fatalf("got %+v and %v", survey, err)
	}
}

// want checks that a change is noticed once, and what is read because of it.
func (w *watcher) want(text string) {
	w.Helper()
	w.wantChanged(true)
	if got := w.attempt(); got != text {
		w.Fatalf("got %q, want %q", got, text)
	}
	w.wantChanged(false)
}

func TestAFileThatIsBeingWrittenGivesOnlyWholeRecords(t *testing.T) {
	w := newWatcher(t, notes)
	const text = "id,note\n1,a\n2,\"b\nc\"\n3,last"
	for _, step := range []struct {
		size int
		want string
	}{{0, ""}, {5, ""}, {10, "\n"}, {17, "1,a\n"}, {19, ""}, {23, "2,\"b\nc\"\n"}, {len(text), ""}} {
		w.put("in/a", text[:step.size])
		w.want(step.want)
	}
	w.Settle, w.ReadUnended = 0, true
	w.want("3,last")

	w.put("in/a", text+"\n4,d\n5,cut")
	w.want("\n4,d\n5,cut")
	w.put("in/a", text+"\n4,d\n5,cut short\n")
	_, err := w.Open(w.saved)
	wantError(t, err, "has grown in the middle of its last line")
}

func TestLinesAndArchivesWaitForTheirWriter(t *testing.T) {
	w := newWatcher(t, nil)
	packed := pack(t, "gzip", "3\n4\n")
	w.put("in/a", "1\n22222222222222")
	w.put("in/b", packed[:len(packed)-2])
	w.want("1\n")
	w.put("in/a", "1\n22222222222222\n")
	w.put("in/b", packed)
	w.want("22222222222222\n3\n4\n")

	w.put("in/c", "5\n6")
	w.want("5\n")
	must(t, os.Remove("in/c"))
	w.wantChanged(true)
	_, err := w.Open(w.saved)
	wantError(t, err, "in/c is gone")
}

func TestFinishedFilesMayGoButNotComeBackRenamed(t *testing.T) {
	w := newWatcher(t, notes)
	w.put("in/empty", "id,note\n")
	w.put("in/a", "id,note\n1,a\n")
	w.want("\n1,a\n\n")
	must(t, os.Remove("in/empty"))
	must(t, os.Rename("in/a", "a"))
	w.want("")
	w.put("in/b", "id,note\n2,b\n")
	w.want("\n2,b\n")
	w.put("in/c", "id,note\n3,c\n")
	if w.want("\n3,c\n"); len(w.committed) != 1 {
		t.Errorf("a finished file is still a split: %q", w.committed)
	}

	must(t, os.Rename("a", "in/d"))
	_, err := w.Open(w.saved)
	wantError(t, err, "in/d looks like in/a under a new name")
}

func TestAWriterMayStallAnywhereForAnyTime(t *testing.T) {
	for _, c := range []struct {
		framing    connector.Framing
		head, rows string
	}{{notes, "id,note\n", "1,a\n2,\"b\nc\"\n30,last\n"}, {nil, "", `{"a":{"b":1}}` + "\n" + `{"a":23}` + "\n"}} {
		w, text := newWatcher(t, c.framing), c.head+c.rows
		w.Settle = 0
		var read string
		for size := 1; size <= len(text); size++ {
			if strings.HasSuffix(text[:size], "\"b\n") {
				continue // A file that ends in a newline is read to its end, so this is a bad row.
			}
			w.put("in/a", text[:size])
			w.wantChanged(true)
			before := len(w.lost)
			read += w.attempt()
			isWhole := text[size-1] == '\n' || c.framing == nil && text[size] == '\n'
			if noted := len(w.lost) > before; noted == isWhole || !isWhole && read != "" && !strings.HasSuffix(read, "\n") {
				t.Fatalf("of %q, it has read %q and set aside %q", text[:size], read, w.lost[before:])
			}
			w.wantChanged(false)
		}
		if strings.TrimPrefix(read, "\n") != c.rows {
			t.Errorf("it has read %q", read)
		}
	}
}

func TestALastLineThatWasLeftIsReadOnRequest(t *testing.T) {
	w := newWatcher(t, notes)
	w.Settle = 0
	w.put("in/a", "id,note\n1,a\n2,b")
	if w.want("\n1,a\n"); len(w.lost) != 1 || !strings.HasSuffix(w.lost[0], `"2,b"`) {
		t.Fatalf("it has set aside %q", w.lost)
	}
	w.ReadUnended = true
	if got := w.attempt(); got != "2,b" {
		t.Errorf("got %q", got)
	}
}

func TestTheRestOfARowIsNotTakenForANewOneByALaterRun(t *testing.T) {
	t.Chdir(t.TempDir())
	source := Source{Path: "a", Framing: notes}
	write(t, "a", "id,note\n1,a")
	splits, err := source.Open(nil)
	must(t, err)
	readAll(t, splits[0])
	write(t, "a", "id,note\n1,a2,b\n")
	_, err = source.Open(map[string][]byte{"a": splits[0].Position()})
	wantError(t, err, "has grown in the middle of its last line")
}

func TestAFileThatHasGoneIsForgottenAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatcher(t, nil)
		w.put("in/a", "1\n")
		w.put("in/b", "2\n")
		w.want("1\n2\n")
		must(t, os.Rename("in", "away"))
		must(t, os.Mkdir("in", 0o777))
		for range 3 {
			w.attempt()
			time.Sleep(2 * remembered)
		}
		w.put("in/c", "3\n")
		w.want("3\n")

		time.Sleep(remembered / 2)
		must(t, os.Rename("away/b", "in/b"))
		if again := w.attempt(); again != "" {
			t.Errorf("it has read %q again", again)
		}
		time.Sleep(remembered)
		must(t, os.Remove("in/b"))
		if w.attempt(); w.saved["in/a"] != nil || w.saved["in/b"] == nil {
			t.Errorf("it remembers %q", w.saved)
		}
	})
}

func TestOneNameCanBeUsedEveryWeek(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatcher(t, nil)
		for _, rows := range []string{"1\n2\n", "3\n", "4\n5\n6\n"} {
			w.put("in/export", rows)
			if w.saved["in/export"] != nil {
				w.wantChanged(true)
				w.attempt()
			}
			w.want(rows)
			must(t, os.Remove("in/export"))
			w.want("")
			time.Sleep(7 * 24 * time.Hour)
		}
	})
}

func TestAFailedLookIsNotCountedAsOne(t *testing.T) {
	w := newWatcher(t, nil)
	w.Watch, w.looked = time.Hour, time.Time{}
	must(t, os.Remove("in"))
	for range 2 {
		_, err := w.Tend(t.Context(), nil)
		wantError(t, err, "does not exist")
	}
}
