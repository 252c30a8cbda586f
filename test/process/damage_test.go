//go:build unix

package process_test

import (
	"maps"
	"os"
	"testing"
)

func TestDamagedCheckpointIsRefusedOrHarmless(t *testing.T) {
	flip := func(at func(size int) int) func(*workspace, string) {
		return func(w *workspace, name string) {
			data := []byte(w.read(name))
			data[at(len(data))] ^= 1
			w.write(name, string(data))
		}
	}
	damages := map[string]func(w *workspace, name string){
		"first byte":  flip(func(int) int { return 0 }),
		"middle byte": flip(func(size int) int { return size / 2 }),
		"last byte":   flip(func(size int) int { return size - 1 }),
		"cut short":   func(w *workspace, name string) { w.write(name, w.read(name)[:len(w.read(name))/2]) },
		"emptied":     func(w *workspace, name string) { w.write(name, "") },
		"deleted":     func(w *workspace, name string) { w.remove(name) },
	}

	w := newWorkspace(t)
	want := w.interruptMidway(w.prepareCount)
	intact, files := w.contents(), w.files("state/pipelines")
	restore := func(w *workspace) {
		w.remove("state", "out")
		for name, text := range intact {
			w.write(name, text)
		}
	}
	for kind, damage := range damages {
		t.Run(kind, func(t *testing.T) {
			w, refusals := &workspace{t, w.dir}, 0
			for _, name := range files {
				restore(w)
				damage(w, name)
				damaged := w.contents()
				if p := w.resume(); p.Code() == 0 {
					w.wantRows("out", want)
				} else {
					p.WantFailure("damaged", "Nothing was changed. Restore state/pipelines/counted from a backup")
					if refusals++; !maps.Equal(w.contents(), damaged) {
						t.Errorf("with %s damaged, a refused run changed files", name)
					}
				}
			}
			if refusals == 0 {
				t.Errorf("damage to none of %v was noticed", files)
			}
		})
	}

	restore(w)
	w.resume().WantSuccess("It resumed")
	w.wantRows("out", want)
}

func TestBackupThatIsOlderThanItsSinkIsRefused(t *testing.T) {
	w := newWorkspace(t)
	w.prepareCopy(3)
	w.resume().WantSuccess()
	w.must(os.CopyFS(w.path("backup"), os.DirFS(w.path("state"))))
	before := w.published()
	want := w.prepareCopy(6)
	w.resume().WantSuccess()

	w.remove("state")
	w.must(os.Rename(w.path("backup"), w.path("state")))
	w.wantRefusal("the sink directory out is ahead of the data directory", "-0002-")

	w.remove(without(w.published(), before)...)
	w.resume().WantSuccess()
	w.wantRows("out", want)
}
