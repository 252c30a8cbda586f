package file

import (
	"os"
	"strings"
	"testing"
)

// run reads all that is new below the directory in, and updates the saved positions.
func run(t *testing.T, saved map[string][]byte) (string, error) {
	t.Helper()
	splits, err := Source{Path: "in"}.Open(saved)
	var text strings.Builder
	for _, s := range splits {
		text.WriteString(readAll(t, s))
		saved[s.Name()] = s.Position()
	}
	return text.String(), err
}

func TestWhatASecondRunMakesOfChangedFiles(t *testing.T) {
	const a, empty = "first line\nsecond line\n", "\ufeff\r\n"
	for _, c := range []struct {
		name string
		// files are written over the first run's, and "" deletes one.
		files         map[string]string
		read, refusal string
	}{
		{name: "nothing"},
		{name: "saved again", files: map[string]string{"in/a": a}},
		{name: "lines added", files: map[string]string{"in/a": a + "third\n"}, read: "third\n"},
		{name: "file added", files: map[string]string{"in/0": "new\n"}, read: "new\n"},
		{name: "file added with the same text", files: map[string]string{"in/b": a}, read: a},
		{name: "deleted", files: map[string]string{"in/a": ""}},
		{name: "deleted, and a shorter added", files: map[string]string{"in/a": "", "in/b": a[:11]}, read: a[:11]},
		{name: "deleted, and a longer added", files: map[string]string{"in/a": "", "in/b": "\n" + a}, read: "\n" + a},
		{name: "empty file deleted", files: map[string]string{"in/empty": "", "in/b": empty + "new\n"}, read: empty + "new\n"},
		{name: "shrunk", files: map[string]string{"in/a": a[:11]}, refusal: "in/a has shrunk"},
		{name: "same size", files: map[string]string{"in/a": strings.ToUpper(a)}, refusal: "in/a was replaced or changed"},
		{name: "line put in front", files: map[string]string{"in/a": "zero\n" + a}, refusal: "in/a was replaced or changed"},
		{name: "renamed", files: map[string]string{"in/a": "", "in/b": a}, refusal: "in/b looks like in/a under a new name"},
		{name: "added to and renamed", files: map[string]string{"in/a": "", "in/empty": "", "in/b": a + "third\n"}, refusal: "in/b looks like in/a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			write(t, "in/a", a)
			write(t, "in/empty", empty)
			saved := map[string][]byte{}
			_, err := run(t, saved)
			must(t, err)
			for name, text := range c.files {
				if write(t, name, text); text == "" {
					must(t, os.Remove(name))
				}
			}
			read, err := run(t, saved)
			if c.refusal != "" {
				wantError(t, err, c.refusal)
			} else if err != nil || read != c.read {
				t.Errorf("got %q and %v, want %q", read, err, c.read)
			}
		})
	}
}

func TestUnreadLinesMayChangeButNotGo(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "in/a", "good\nbad\n")
	s := openOne(t, "in/a", nil)
	_, err := s.Read(nil, 1, nil)
	must(t, err)

	must(t, os.Remove("in/a"))
	_, err = run(t, map[string][]byte{"in/a": s.Position()})
	wantError(t, err, "in/a is gone, and only its first 5 bytes had been read")

	write(t, "in/a", "good\nmended\n")
	if got := readAll(t, openOne(t, "in/a", s.Position())); got != "mended\n" {
		t.Errorf("got %q", got)
	}
}

func TestPositionIsAStoredFormat(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "a", "123456789\n")
	// The sum is the check value that is published for CRC-32.
	const stored = `{"offset":9,"sum":3421780262,"end":true,"size":9,"modified":1}`
	if got := readAll(t, openOne(t, "a", []byte(stored))); got != "\n" {
		t.Errorf("got %q", got)
	}
	_, err := Source{Path: "a"}.Open(map[string][]byte{"a": []byte(stored[:20])})
	wantError(t, err, "the saved position of a cannot be read")
}
