//go:build unix

package process_test

import (
	"bufio"
	"os"
	"regexp"
	"syscall"

	"github.com/weirstream/weir/test/internal/weir"
)

var resumeArgs = []string{"run", "--data-dir", "state", "job.sql"}

func (w *workspace) command(args ...string) *weir.Process { return weir.Command(w.T, w.dir, args...) }

func (w *workspace) weir(args ...string) *weir.Process { return w.command(args...).Run() }

func (w *workspace) resume() *weir.Process { return w.weir(resumeArgs...) }

// untilPublished returns once the sinks have more than a number of files.
func (w *workspace) untilPublished(p *weir.Process, files int) *weir.Process {
	return p.Until(func() bool { return len(w.published()) > files })
}

var summaryLine = regexp.MustCompile(`(?m)^(\w+): finished after [^:]+(: .*)$`)

// counts returns the summary of each finished pipeline, less the time it took.
func counts(p *weir.Process) (counts []string) {
	for _, match := range summaryLine.FindAllStringSubmatch(p.Stderr.String(), -1) {
		counts = append(counts, match[1]+match[2])
	}
	return counts
}

// stopMidway signals a job that has published some of its rows and not read all
// of its input. If the job is too quick for that, it tries again with more input.
// prepare writes a job of a size, and returns the job's rows.
func (w *workspace) stopMidway(signal syscall.Signal, prepare func(size int) []string) (p *weir.Process, want []string) {
	w.Helper()
	for size := 50_000; size < 10_000_000; size *= 2 {
		w.remove("state", "out")
		want = prepare(size)
		p = w.untilPublished(w.command(resumeArgs...).With("GOMAXPROCS=1").Start(), 0).Signal(signal)
		if p.Code() == 1 || p.Code() == 2 {
			p.WantSuccess()
		}
		if len(counts(p)) == 0 && len(w.rows("out")) < len(want) {
			return p, want
		}
	}
	w.Fatalf("the job always ran to its end\n%s", &p.Stderr)
	return nil, nil
}

// interruptMidway is stopMidway for a test that needs only its outcome.
func (w *workspace) interruptMidway(prepare func(size int) []string) (want []string) {
	w.Helper()
	p, want := w.stopMidway(syscall.SIGTERM, prepare)
	p.WantExit(143)
	return want
}

// startPrinting returns a process that has begun to print. If it has more to print
// than a pipe holds, it stays alive until that is read.
func (w *workspace) startPrinting(args ...string) (*weir.Process, *bufio.Reader) {
	reader, writer, err := os.Pipe()
	w.must(err)
	w.Cleanup(func() { w.must(reader.Close()) })
	p := w.command(args...)
	p.Cmd.Stdout = writer
	p.Start()
	w.must(writer.Close())
	out := bufio.NewReader(reader)
	if _, err := out.Peek(1); err != nil {
		w.Fatalf("nothing was printed: %v\n%s", err, &p.Wait().Stderr)
	}
	return p, out
}
