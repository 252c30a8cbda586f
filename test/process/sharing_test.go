//go:build unix

package process_test

import "testing"

func TestSecondRunOnADataDirectoryIsRefused(t *testing.T) {
	w := newWorkspace(t)
	want := w.preparePrint(50_000)
	first, out := w.startPrinting(resumeArgs...)
	w.resume().WantFailure("the data directory state is in use by another run")

	_, err := out.WriteTo(&first.Stdout)
	w.must(err)
	w.wantSame(first.WantSuccess().Stdout.Lines(), want)
	w.resume().WantSuccess("this run added 0 rows in")
}

func TestOnlyOneOfTwoRunsWritesToASink(t *testing.T) {
	w := newWorkspace(t)
	want := w.prepareCopy(50_000)
	winner := w.command("run", "--data-dir", "one", "job.sql").Start()
	loser := w.command("run", "--data-dir", "other", "job.sql").Start()
	if winner.Code() > loser.Code() {
		winner, loser = loser, winner
	}
	winner.WantSuccess()
	loser.WantFailure("another run", "the sink directory out")
	w.wantRows("out", want)
}

func TestSinkWithAnotherRunsOutputIsRefused(t *testing.T) {
	w := newWorkspace(t)
	want := w.prepareCopy(3)
	w.weir("run", "job.sql").WantSuccess()
	w.wantRefusal("the sink directory out already holds another run's output", "empty the directory")

	w.remove("out")
	w.resume().WantSuccess()
	w.wantRows("out", want)
}

func TestScriptThatWouldMixItsFilesIsRefused(t *testing.T) {
	for sink, message := range map[string]string{
		"in/copy":    "the table notes would read what copied writes",
		"state/copy": "the sink of copied and the data directory overlap",
	} {
		t.Run(sink, func(t *testing.T) {
			w := newWorkspace(t)
			w.prepareCopy(3)
			w.edit("job.sql", "'out'", "'"+sink+"'")
			w.wantRefusal(message)
		})
	}
}
