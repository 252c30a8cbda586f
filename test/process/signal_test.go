//go:build unix

package process_test

import (
	"os"
	"syscall"
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

func TestSignalStopsARunThatCanGoOn(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorkspace(t)
			p, want := w.stopMidway(signal, w.prepareCount)
			p.WantExit(code, "Interrupted. Run the same command to go on from here.")
			w.wantSubset(w.rows("out"), want)
			w.wantNothingStaged()

			w.resume().WantSuccess("It resumed from a checkpoint", " 0 late")
			w.wantRows("out", want)
		})
	}
}

func TestInterruptedRunsPrintEachRowOnce(t *testing.T) {
	w := newWorkspace(t)
	want := w.preparePrint(200_000)
	p, out := w.startPrinting(resumeArgs...)
	p.Signal(syscall.SIGINT)
	_, err := out.WriteTo(&p.Stdout)
	w.must(err)
	p.Wait()
	w.wantSame(lines(p.Stdout.String()+w.resume().WantSuccess().Stdout.String()), want)
}

func TestClosedPipeEndsARunQuietly(t *testing.T) {
	w := newWorkspace(t)
	w.preparePrint(10)
	p := w.runIntoClosedPipe().WantExit(141)
	if p.Stderr.String() != "" {
		t.Errorf("it complains: %s", &p.Stderr)
	}
	if left := w.files("."); len(left) != 2 {
		t.Errorf("want only the script and its input, got %v", left)
	}
}

func TestClosedPipeHidesNoOtherFailure(t *testing.T) {
	w := newWorkspace(t)
	w.preparePrint(10)
	w.write("job.sql", w.read("job.sql")+`
		CREATE STREAMING TABLE ratios WITH ('connector' = 'file', 'path' = 'out') AS SELECT 1 / (id - 5) AS ratio FROM notes;`)
	w.runIntoClosedPipe().WantFailure("ratios: in/a.json:5", "division by zero")
}

func (w *workspace) runIntoClosedPipe() *weir.Process {
	reader, writer, err := os.Pipe()
	w.must(err)
	w.must(reader.Close())
	p := w.command("run", "job.sql")
	p.Cmd.Stdout = writer
	p.Start()
	w.must(writer.Close())
	return p.Wait()
}
