//go:build unix

package process_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func TestKilledRunCopiesCompressedCSVOnce(t *testing.T) {
	w := newWorkspace(t)
	var want []string
	var packed strings.Builder
	text := gzip.NewWriter(&packed)
	_, _ = fmt.Fprint(text, "Notes\nNote;ID\n") // It goes to memory.
	for id := range 60_000 {
		_, _ = fmt.Fprintf(text, "\"=a\n\"\"%d\"\"\";%[1]d\n", id)
		want = append(want, fmt.Sprintf("%d|'=a\n\"%[1]d\"", id))
	}
	w.must(text.Close())
	w.write("in/a.csv.gz", packed.String())
	w.write("job.sql", `CREATE TABLE notes (id INT, note VARCHAR) WITH ('connector' = 'file', 'path' = 'in', 'format' = 'csv');
		CREATE STREAMING TABLE copied WITH ('connector' = 'file', 'path' = 'out', 'format' = 'csv', 'compression' = 'zstd', 'checkpoint.interval' = '5 ms')
		AS SELECT * FROM notes WHERE `+slowTruth("id"))
	w.untilPublished(w.command(resumeArgs...).With("GOMAXPROCS=1").Start(), 0).Kill()
	w.resume().WantSuccess("It resumed")

	var got []string
	for _, name := range w.published() {
		text, err := zstd.NewReader(strings.NewReader(w.read(name)), zstd.WithDecoderConcurrency(1))
		w.must(err)
		records, err := csv.NewReader(text).ReadAll()
		if w.must(err); !strings.HasSuffix(name, ".csv.zst") || !slices.Equal(records[0], []string{"id", "note"}) {
			w.Fatalf("%s begins with %q", name, records[0])
		}
		for _, record := range records[1:] {
			got = append(got, strings.Join(record, "|"))
		}
	}
	w.wantSame(got, want)
	w.wantNothingStaged()
}

func TestPrintedCSVHasOneHeader(t *testing.T) {
	w := newWorkspace(t)
	w.write("in.json", `{"note":"c\nd","at":"2026-03-01T11:00:00"}`+"\n"+`{"note":"a\nb","at":"2026-03-01T10:00:00"}`)
	w.write("job.sql", `CREATE TABLE notes (note VARCHAR, at TIMESTAMP, WATERMARK FOR at AS at - INTERVAL '1' DAY) WITH ('connector' = 'file', 'path' = 'in.json');
		CREATE STREAMING TABLE s WITH ('connector' = 'stdout', 'format' = 'csv', 'csv.delimiter' = ';')
		AS SELECT note, MIN(at) AS at FROM notes GROUP BY TUMBLE('1 hour'), note`)
	if got := w.resume().WantSuccess().Stdout.String(); got != "note;at\n\"a\nb\";2026-03-01 10:00:00\n\"c\nd\";2026-03-01 11:00:00\n" {
		t.Errorf("got %q", got)
	}
}

const watchJob = `CREATE TABLE ticks (at TIMESTAMP, WATERMARK FOR at)
	WITH ('connector' = 'file', 'path' = 'in', 'format' = 'csv', 'watch.interval' = '20 ms', 'idle_timeout' = '50 ms');
CREATE STREAMING TABLE hours WITH ('connector' = 'file', 'path' = 'out/hours', 'checkpoint.interval' = '20 ms')
	AS SELECT HOUR(MIN(at)) AS h, COUNT(*) AS n FROM ticks GROUP BY TUMBLE('1 hour');`

func TestWatchedFilesCloseOnlyTheWindowsThatTheirRowsPass(t *testing.T) {
	w := newWorkspace(t)
	w.must(os.Mkdir(w.path("in"), 0o777))
	w.write("job.sql", watchJob)
	p := w.command(resumeArgs...).Start()
	var want []string
	for hour := range 6 {
		// Each window has a row in each of two files, and only the second file closes it.
		name := fmt.Sprintf("in/%d.csv", hour)
		w.write(name, fmt.Sprintf("at\n2026-03-01 %02d:50\n2026-03-01 %02d:10\n", hour, hour+1))
		if want = append(want, fmt.Sprintf(`{"h":%d,"n":%d}`, hour, min(hour+1, 2))); hour%2 == 1 {
			p.Kill()
			p = w.command(resumeArgs...).Start()
		}
		p.Until(func() bool { return len(w.rows("out")) > hour })
		w.wantRows("out", want)
		w.remove(name)
	}
	p.Signal(os.Interrupt).WantExit(130, "12 rows in", " 0 late")
	w.wantRows("out", want)

	w.edit("job.sql", "'50 ms'", "'50 ms', 'idle_advance' = 'true'")
	w.write("in/last.csv", "at\n2026-03-01 06:59:59.9\n")
	p = w.command(resumeArgs...).Start().Until(func() bool { return len(w.rows("out")) > len(want) })
	p.Signal(os.Interrupt).WantExit(130)
	w.wantRows("out", append(want, `{"h":6,"n":2}`))
}
