//go:build unix

package process_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

func TestExamplesRunTwiceDoubleNothing(t *testing.T) {
	examples := filepath.Join(weir.Root(t), "examples")
	scripts, _ := filepath.Glob(filepath.Join(examples, "*.sql"))
	if len(scripts) == 0 {
		t.Fatal("there are no examples")
	}
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			w, script := newWorkspace(t), "examples/"+filepath.Base(script)
			w.must(os.CopyFS(w.path("examples"), os.DirFS(examples)))
			files := w.files(".")
			first := w.weir("run", script).WantSuccess(" 0 late, 0 bad").Stdout.Lines()
			if len(first) == 0 {
				t.Fatal("it prints nothing")
			}
			w.wantSame(w.weir("run", script).WantSuccess().Stdout.Lines(), first)
			w.wantSame(w.files("."), files)

			w.wantSame(w.weir("run", "--data-dir", "state", script).WantSuccess().Stdout.Lines(), first)
			w.wantSame(w.weir("run", "--data-dir", "state", script).WantSuccess().Stdout.Lines(), nil)
		})
	}
}
