//go:build unix

package process_test

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestPathWithNoFilesIsRefused(t *testing.T) {
	for path, message := range map[string][]string{
		"in/b.json":  {`the path "in/b.json" does not exist`, `did you mean "in/a.json"?`},
		"in/b*.json": {`the pattern "in/b*.json" matches no file`},
	} {
		t.Run(path, func(t *testing.T) {
			w := newWorkspace(t)
			want := w.prepareCopy(3)
			w.edit("job.sql", "'in'", "'"+path+"'")
			w.wantRefusal(message...)

			w.write("in/b.json", notes(1, 3))
			w.resume().WantSuccess()
			w.wantRows("out", want)
		})
	}
}

func TestSourceThatChangedSinceTheCheckpointIsRefused(t *testing.T) {
	for _, c := range []struct {
		name, message string
		change        func(*workspace)
	}{
		{"shrunk", "in/a.json has shrunk", func(w *workspace) { w.write("in/a.json", "") }},
		{"replaced", "in/a.json was replaced or changed", func(w *workspace) { w.edit("in/a.json", `"id":1,`, `"id":10,`) }},
		{"deleted", "in/a.json is gone", func(w *workspace) { w.remove("in/a.json") }},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkspace(t)
			want := w.interruptMidway(w.prepareSlowCopy)
			c.change(w)
			w.wantRefusal(c.message, "Put the file back as it was")

			w.prepareSlowCopy(len(want))
			w.resume().WantSuccess()
			w.wantRows("out", want)
		})
	}
}

func TestRenamedSourceIsNotReadTwice(t *testing.T) {
	w := newWorkspace(t)
	want := w.prepareCopy(3)
	w.resume().WantSuccess()
	w.must(os.Rename(w.path("in/a.json"), w.path("in/a.done.json")))
	w.wantRefusal("in/a.done.json", "in/a.json under a new name")

	w.must(os.Rename(w.path("in/a.done.json"), w.path("in/_a.json")))
	w.resume().WantSuccess()
	w.wantRows("out", want)
}

func TestLaterRunsReadOnlyWhatIsNew(t *testing.T) {
	w := newWorkspace(t)
	w.prepareCopy(3)
	w.resume().WantSuccess()
	w.resume().WantSuccess("this run added 0 rows in")

	w.write("in/a.json", notes(1, 5))
	w.write("in/b.json", notes(6, 9))
	w.resume().WantSuccess("this run added 6 rows in")

	w.remove("in/a.json")
	w.write("in/c.json", notes(10, 10))
	w.resume().WantSuccess("this run added 1 row in")
	w.wantRows("out", lines(notes(1, 10)))
}

func TestFilesAsWindowsSavesThemReadTheSame(t *testing.T) {
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8":            unicode.UTF8,
		"UTF-8 with a BOM": unicode.UTF8BOM,
		"UTF-16LE":         unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":         unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			want := w.interruptMidway(func(size int) []string {
				want := w.prepareSlowCopy(size)
				for _, file := range []string{"job.sql", "in/a.json"} {
					// Lines end in CRLF, but for the last, which has no end.
					text, err := saved.NewEncoder().String(strings.Join(lines(w.read(file)), "\r\n"))
					w.must(err)
					w.write(file, text)
				}
				return want
			})
			w.resume().WantSuccess("It resumed")
			w.wantRows("out", want)
		})
	}
}
