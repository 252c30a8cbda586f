//go:build unix

package process_test

import (
	"fmt"
	"strings"
	"testing"
)

func (w *workspace) rejectBadRows() {
	w.edit("job.sql", "'path' = 'in'", "'path' = 'in', 'bad_data' = 'reject'")
}

// stopAtBadRow resumes a job whose last row but one has gone bad. It returns the
// job's rows as they were, and the number of the bad line.
func (w *workspace) stopAtBadRow() (want []string, line int) {
	want = w.interruptMidway(w.prepareSlowCopy)
	line = len(want) + 1
	w.write("in/a.json", notes(1, line-1)+`{"id":"seven","note":"café 🌊"}`+"\n"+notes(line+1, line+1))
	w.resume().WantFailure(fmt.Sprintf("in/a.json:%d: id:", line), `cannot read "seven" as BIGINT`, "'bad_data' = 'reject'")
	w.wantSubset(w.rows("out"), want)
	return append(want, lines(notes(line+1, line+1))...), line
}

func TestBadRowCanBeRejected(t *testing.T) {
	w := newWorkspace(t)
	want, line := w.stopAtBadRow()
	w.rejectBadRows()
	w.resume().WantSuccess("It resumed", " 1 bad", "state/pipelines/copied/rejected.json")
	w.wantRows("out", want)
	if kept := w.setAside("copied"); len(kept) != 1 || !strings.Contains(kept[0], fmt.Sprintf(`"in/a.json:%d"`, line)) {
		t.Errorf("the rows set aside are %q", kept)
	}
}

func TestBadRowCanBeMendedInPlace(t *testing.T) {
	w := newWorkspace(t)
	want, line := w.stopAtBadRow()
	w.edit("in/a.json", `"seven"`, fmt.Sprint(line))
	w.resume().WantSuccess("It resumed", " 0 bad")
	w.wantRows("out", append(want, lines(notes(line, line))...))
}

func TestOnePipelineFailsWhileAnotherFinishes(t *testing.T) {
	w := newWorkspace(t)
	want := w.prepareCopy(20_000)
	w.edit("job.sql", "'out'", "'out/copied'")
	w.write("job.sql", w.read("job.sql")+`
		CREATE STREAMING TABLE ratios WITH ('connector' = 'file', 'path' = 'out/ratios') AS
		SELECT 10 / (id - 2) AS ratio FROM notes WHERE id <= 3;`)
	w.resume().WantFailure("copied: finished", "ratios: failed", "in/a.json:2", "division by zero")
	w.wantRows("out/copied", want)

	w.rejectBadRows()
	w.resume().WantSuccess()
	w.wantRows("out/copied", want)
	w.wantRows("out/ratios", []string{`{"ratio":-10}`, `{"ratio":10}`})
}

func TestFileThatIsNotJSONLinesIsNeverRejectedLineByLine(t *testing.T) {
	for _, c := range []struct{ name, text, cause, remedy string }{
		{"array", `[{"id":1},{"id":2}]`, "a JSON array", "jq -c '.[]'"},
		{"array over the line limit", "[" + strings.Repeat(`{"id":1},`, 8<<20) + "{}]", "a JSON array", "jq -c '.[]'"},
		{"pretty-printed array", "[\n  {\n    \"id\": 1\n  }\n]\n", "pretty-printed JSON array", "jq -c '.[]'"},
		{"pretty-printed objects", "{\n  \"id\": 1\n}\n", "pretty-printed JSON", "jq -c ."},
		{"zip", "PK\x03\x04\n", "a zip archive", "unzip"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkspace(t)
			w.write("job.sql", copyJob)
			w.write("in/a.json", c.text)
			w.rejectBadRows()
			w.resume().WantFailure("in/a.json:1: ", c.cause, c.remedy)
			w.wantRows("out", nil)

			w.write("in/a.json", notes(1, 2))
			w.resume().WantSuccess()
			w.wantRows("out", lines(notes(1, 2)))
		})
	}
}

func longNote(size int) string { return `{"id":0,"note":"` + strings.Repeat("x", size) + "\"}\n" }

func TestLongLineIsRead(t *testing.T) {
	w := newWorkspace(t)
	text := notes(1, 2) + longNote(16<<20) + notes(3, 4)
	w.write("job.sql", copyJob)
	w.write("in/a.json", text)
	w.resume().WantSuccess()
	w.wantRows("out", lines(text))
}

func TestLineOverTheLimitIsABadRow(t *testing.T) {
	w := newWorkspace(t)
	w.write("job.sql", copyJob)
	w.write("in/a.json", notes(1, 2)+longNote(64<<20)+notes(3, 4))
	w.resume().WantFailure("in/a.json:3: the line is longer than the limit of 64 MiB")

	w.rejectBadRows()
	w.resume().WantSuccess(" 1 bad")
	w.wantRows("out", lines(notes(1, 4)))
}

func TestJSONNestedOverTheLimitIsABadRow(t *testing.T) {
	nested := func(depth int) string {
		return `{"id":0,"other":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}\n"
	}
	w := newWorkspace(t)
	w.write("job.sql", copyJob)
	w.write("in/a.json", nested(1000)+nested(1001)+nested(1_000_000))
	w.resume().WantFailure("in/a.json:2: objects and arrays nest more than 1000 deep")

	w.rejectBadRows()
	w.resume().WantSuccess(" 2 bad")
	w.wantRows("out", []string{`{"id":0,"note":null}`})
}
