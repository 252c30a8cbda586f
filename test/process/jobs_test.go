//go:build unix

package process_test

import (
	"fmt"
	"strings"
)

// copyJob writes out the rows of the files in the directory in, as they are.
const copyJob = `
CREATE TABLE notes (id BIGINT, note VARCHAR) WITH ('connector' = 'file', 'path' = 'in');
CREATE STREAMING TABLE copied WITH ('connector' = 'file', 'path' = 'out', 'checkpoint.interval' = '1 ms') AS
SELECT id, note FROM notes;
`

// notes returns the lines with ids from first to last.
func notes(first, last int) string {
	var text strings.Builder
	for id := first; id <= last; id++ {
		fmt.Fprintf(&text, `{"id":%d,"note":"café 🌊"}`+"\n", id)
	}
	return text.String()
}

// prepareCopy writes copyJob and its input, and returns its rows.
func (w *workspace) prepareCopy(size int) []string {
	text := notes(1, size)
	w.write("job.sql", copyJob)
	w.write("in/a.json", text)
	return lines(text)
}

// prepareSlowCopy is prepareCopy with a filter that takes time and passes every row,
// so that a small input lasts for several epochs.
func (w *workspace) prepareSlowCopy(size int) []string {
	want := w.prepareCopy(size)
	w.edit("job.sql", "FROM notes", "FROM notes WHERE "+slowTruth("id"))
	return want
}

func slowTruth(column string) string {
	return "REPLACE(REPEAT(CAST(" + column + " AS VARCHAR) || 'x', 200), 'x', 'yy') <> ''"
}

// preparePrint is prepareCopy for a job that prints.
func (w *workspace) preparePrint(size int) []string {
	want := w.prepareCopy(size)
	w.edit("job.sql", "'file', 'path' = 'out'", "'stdout'")
	return want
}

var countJob = `
CREATE TABLE visits (user BIGINT, ts TIMESTAMP, WATERMARK FOR ts AS ts - INTERVAL '1' SECOND)
WITH ('connector' = 'file', 'path' = 'in', 'timestamp.unit' = 'ms');
CREATE STREAMING TABLE counted WITH ('connector' = 'file', 'path' = 'out', 'checkpoint.interval' = '1 ms') AS
SELECT v.user, v.n FROM (
  SELECT TUMBLE(INTERVAL '1' SECOND) AS w, user, COUNT(*) AS n FROM visits WHERE ` + slowTruth("user") + ` GROUP BY w, user) v;
`

// prepareCount writes countJob and a visit every millisecond, by ten users who are
// new each second. A window that is closed early or twice has the wrong count.
func (w *workspace) prepareCount(size int) (want []string) {
	var text strings.Builder
	for ms := range size {
		fmt.Fprintf(&text, `{"user":%d,"ts":%d}`+"\n", ms/1000*10+ms%10, ms)
	}
	w.write("job.sql", countJob)
	w.write("in/a.json", text.String())
	for user := range size / 100 {
		want = append(want, fmt.Sprintf(`{"user":%d,"n":100}`, user))
	}
	return want
}

const joinJob = `
CREATE TABLE notes (id BIGINT, note VARCHAR) WITH ('connector' = 'file', 'path' = 'notes.json');
CREATE TABLE picks (id BIGINT) WITH ('connector' = 'file', 'path' = 'picks.json');
CREATE STREAMING TABLE picked WITH ('connector' = 'file', 'path' = 'out', 'checkpoint.interval' = '10 ms') AS
SELECT n.id, n.note FROM notes n JOIN picks p ON n.id = p.id;
`

// prepareJoin writes a job that keeps a kilobyte for each row, and picks one row in a hundred.
func (w *workspace) prepareJoin(size int) (want []string) {
	var all, picks strings.Builder
	for id := range size {
		row := fmt.Sprintf(`{"id":%d,"note":"%s"}`, id, strings.Repeat("x", 1000))
		all.WriteString(row + "\n")
		if id%100 == 0 {
			fmt.Fprintf(&picks, `{"id":%d}`+"\n", id)
			want = append(want, row)
		}
	}
	w.write("job.sql", joinJob)
	w.write("notes.json", all.String())
	w.write("picks.json", picks.String())
	return want
}
