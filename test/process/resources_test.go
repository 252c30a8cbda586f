//go:build unix

package process_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

// resumeOnSmallDisk runs the job where no file can grow past a few kilobytes.
func (w *workspace) resumeOnSmallDisk() *weir.Process {
	p := w.command(resumeArgs...)
	p.Cmd.Path, p.Cmd.Args = "/bin/sh", slices.Concat([]string{"sh", "-c", `ulimit -f 16 && exec "$@"`, "sh"}, p.Cmd.Args)
	return p.Run()
}

func TestFullDiskUnderTheSinkLosesNothing(t *testing.T) {
	w := newWorkspace(t)
	w.prepareCopy(10)
	w.resumeOnSmallDisk().WantSuccess()
	want := w.prepareCopy(20_000)
	w.resumeOnSmallDisk().WantFailure("cannot write the output", "file too large", "What was committed is safe")
	w.wantSubset(w.rows("out"), want)

	w.resume().WantSuccess("It resumed")
	w.wantRows("out", want)
	w.wantNothingStaged()
}

func TestFullDiskUnderTheCheckpointLosesNothing(t *testing.T) {
	w := newWorkspace(t)
	w.prepareJoin(1)
	w.resumeOnSmallDisk().WantSuccess()
	want := w.prepareJoin(400)
	w.resumeOnSmallDisk().WantFailure("cannot write the checkpoint", "file too large", "What was committed is safe")
	w.wantSubset(w.rows("out"), want)

	w.resume().WantSuccess("It resumed")
	w.wantRows("out", want)
	w.wantNothingStaged()
}

func TestFullDiskUnderStandardOutputLosesNothing(t *testing.T) {
	w := newWorkspace(t)
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skipf("this system has no device that is always full: %v", err)
	}
	defer func() { w.must(full.Close()) }()
	want := w.preparePrint(10)
	p := w.command(resumeArgs...)
	p.Cmd.Stdout = full
	p.Run().WantFailure("cannot write the output", "no space left on device", "What was committed is safe")

	w.wantSame(w.resume().WantSuccess().Stdout.Lines(), want)
}

func TestJoinThatOutgrowsTheMemoryBudgetCarriesOnWithMore(t *testing.T) {
	w := newWorkspace(t)
	want := w.prepareJoin(50_000)
	small := slices.Concat(resumeArgs, []string{"--memory", "64MiB"})
	w.weir(small...).WantFailure("the memory budget for state (32 MiB) is used up", "join", "a larger --memory")
	w.wantSubset(w.rows("out"), want)
	w.weir(small...).WantFailure("a larger --memory")

	w.weir(slices.Concat(resumeArgs, []string{"--memory", "512MiB"})...).WantSuccess("It resumed", "Its state takes ", " MiB of memory")
	w.wantRows("out", want)
}

func TestClosedSessionsLeaveTheDataDirectoryNearEmpty(t *testing.T) {
	const keys = 200_000
	w := newWorkspace(t)
	var visits strings.Builder
	for user := range keys {
		fmt.Fprintf(&visits, `{"user":%d,"ts":%d}`+"\n", user, user)
	}
	w.write("in/a.json", visits.String())
	w.write("job.sql", countJob)
	w.edit("job.sql", "TUMBLE(INTERVAL '1' SECOND)", "SESSION(INTERVAL '1' MINUTE)")
	w.edit("job.sql", slowTruth("user"), "TRUE")
	w.resume().WantSuccess("200,000 rows in, 200,000 out")

	size := 0
	for _, name := range w.files("state") {
		size += len(w.read(name))
	}
	if size > keys/2 {
		t.Errorf("the data directory has %d bytes in %v", size, w.files("state"))
	}
}
