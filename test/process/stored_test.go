//go:build unix

package process_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/test/internal/weir"
)

// stored has a job in input, what an unbroken run of it gives in want, and for each
// format version N, in vN, what a run left that crashed halfway. Users have such
// directories too: if this test fails, mend the code and never the files.
const stored = "testdata/stored"

var storedSinks = []string{"tumble", "hop", "sessions", "stream_join", "ttl_join", "window_join"}

func storedVersion(version int) string { return filepath.Join(stored, fmt.Sprint("v", version)) }

func TestDataDirectoriesOfEveryVersionResume(t *testing.T) {
	for version := 1; version <= checkpoint.Version; version++ {
		for _, threads := range []int{1, 3} {
			t.Run(fmt.Sprintf("v%d,threads=%d", version, threads), func(t *testing.T) {
				w := newWorkspace(t)
				w.must(os.CopyFS(w.dir, os.DirFS(stored+"/input")))
				w.must(os.CopyFS(w.dir, os.DirFS(storedVersion(version))))
				p := w.command(resumeArgs...).With(fmt.Sprint("GOMAXPROCS=", threads)).Run().WantSuccess()
				if resumed := strings.Count(p.Stderr.String(), "It resumed"); resumed != len(storedSinks)+1 {
					t.Errorf("only %d pipelines resumed:\n%s", resumed, &p.Stderr)
				}
				w.wantStoredOutcome(p, w.read("printed.json"))
			})
		}
	}
}

// If this fails as well, it is the meaning of the job that has changed, not the format.
func TestStoredJobGivesTheSameWhenUnbroken(t *testing.T) {
	w := newWorkspace(t)
	w.must(os.CopyFS(w.dir, os.DirFS(stored+"/input")))
	w.wantStoredOutcome(w.resume().WantSuccess(), "")
}

func TestDataDirectoryOfALaterVersionIsRefused(t *testing.T) {
	w := newWorkspace(t)
	w.must(os.CopyFS(w.dir, os.DirFS(stored+"/input")))
	w.must(os.CopyFS(w.dir, os.DirFS(storedVersion(1))))
	w.edit("state/pipelines/hop/commit", "weir commit 1 ", fmt.Sprintf("weir commit %d ", checkpoint.Version+1))
	w.wantRefusal("use a newer Weir")
}

func (w *workspace) wantStoredOutcome(p *weir.Process, printedBefore string) {
	w.Helper()
	want := func(name string) []string {
		text, err := os.ReadFile(filepath.Join(stored, "want", name))
		w.must(err)
		return lines(string(text))
	}
	w.wantSame(lines(printedBefore+p.Stdout.String()), want("printed.json"))
	for _, sink := range storedSinks {
		w.wantRows("out/"+sink, want(sink+".json"))
	}
	w.wantNothingStaged()
	w.wantSame(counts(p), want("counts.txt"))
	w.wantSame(w.placesSetAside("tumble"), want("set_aside.txt"))
}

var placeSetAside = regexp.MustCompile(`orders/\d\.json:\d+`)

// placesSetAside leaves out the reasons, whose words may change from build to build.
func (w *workspace) placesSetAside(pipeline string) []string {
	return placeSetAside.FindAllString(strings.Join(w.setAside(pipeline), "\n"), -1)
}
