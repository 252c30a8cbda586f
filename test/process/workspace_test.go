//go:build unix

package process_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// workspace is the directory in which a test's processes run. By custom the script
// is job.sql, the data directory is state, and sinks are out or below it.
type workspace struct {
	*testing.T
	dir string
}

// newWorkspace also lets the test run beside others.
func newWorkspace(t *testing.T) *workspace {
	t.Helper()
	t.Parallel()
	return &workspace{t, t.TempDir()}
}

func (w *workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) write(name, text string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	w.must(os.WriteFile(w.path(name), []byte(text), 0o666))
}

func (w *workspace) read(name string) string {
	w.Helper()
	data, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(data)
}

func (w *workspace) edit(name, old, replacement string) {
	w.Helper()
	text := w.read(name)
	if !strings.Contains(text, old) {
		w.Fatalf("%s does not have %q", name, old)
	}
	w.write(name, strings.Replace(text, old, replacement, 1))
}

func (w *workspace) remove(names ...string) {
	w.Helper()
	for _, name := range names {
		w.must(os.RemoveAll(w.path(name)))
	}
}

// files lists the files below a directory, which need not exist and may be changing.
func (w *workspace) files(dir string) (names []string) {
	w.Helper()
	w.must(fs.WalkDir(os.DirFS(w.dir), dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// published lists the files that a reader of the sinks takes for data.
func (w *workspace) published() []string {
	return slices.DeleteFunc(w.files("out"), func(name string) bool { return strings.HasPrefix(filepath.Base(name), ".") })
}

// rows returns the published lines below a directory, sorted.
func (w *workspace) rows(dir string) (rows []string) {
	w.Helper()
	for _, name := range w.published() {
		if strings.HasPrefix(name, dir+"/") {
			text := w.read(name)
			if !strings.HasSuffix(text, "}\n") {
				w.Fatalf("%s is not whole: it ends in %q", name, text[max(len(text)-40, 0):])
			}
			rows = append(rows, lines(text)...)
		}
	}
	slices.Sort(rows)
	return rows
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func (w *workspace) wantRows(dir string, want []string) {
	w.Helper()
	w.wantSame(w.rows(dir), want)
}

func (w *workspace) wantSame(got, want []string) {
	w.Helper()
	if extra, missing := without(got, want), without(want, got); len(extra)+len(missing) > 0 {
		w.Fatalf("got %d rows, want %d\n%d extra, such as %.200q\n%d missing, such as %.200q",
			len(got), len(want), len(extra), extra[:min(len(extra), 3)], len(missing), missing[:min(len(missing), 3)])
	}
}

func (w *workspace) wantSubset(got, all []string) {
	w.Helper()
	if extra := without(got, all); len(extra) > 0 {
		w.Fatalf("%d rows are wrong or doubled, such as %.200q", len(extra), extra[0])
	}
}

// without takes each row of b from a, once.
func without(a, b []string) (rest []string) {
	counts := make(map[string]int, len(b))
	for _, row := range b {
		counts[row]++
	}
	for _, row := range a {
		if counts[row]--; counts[row] < 0 {
			rest = append(rest, row)
		}
	}
	return rest
}

// contents returns the text of each file in the sinks and the checkpoints.
func (w *workspace) contents() map[string]string {
	w.Helper()
	contents := map[string]string{}
	for _, name := range slices.Concat(w.files("out"), w.files("state/pipelines")) {
		contents[name] = w.read(name)
	}
	return contents
}

// wantRefusal checks that the job fails with a message, and changes no file.
func (w *workspace) wantRefusal(message ...string) {
	w.Helper()
	before := w.contents()
	w.resume().WantFailure(message...)
	if after := w.contents(); !maps.Equal(before, after) {
		w.Fatalf("a refused run changed files\nbefore: %v\nafter:  %v", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
	}
}
