//go:build unix

package process_test

import (
	"os"
	"testing"
)

func TestAnObjectOfALaterVersionIsRefused(t *testing.T) {
	w := newWorkspace(t)
	w.must(os.CopyFS(w.dir, os.DirFS(stored+"/input")))
	w.must(os.CopyFS(w.dir, os.DirFS(storedVersion(1))))
	for _, name := range w.files("state/pipelines/hop/objects") {
		object := w.read(name)
		w.write(name, object[:len(object)-8]+"\x02"+object[len(object)-7:])
	}
	w.wantRefusal("is in format version 2", "use a newer Weir")
}
