// Package realinput_test checks Weir against DuckDB on input that neither was
// written for: the events that go test -json prints.
package realinput_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/weir"
)

func TestMain(m *testing.M) { weir.Main(m) }

// packages have quick tests that open no sockets.
var packages = strings.Fields(`
	bufio container/list encoding/base64 encoding/binary encoding/csv
	errors html path strconv text/tabwriter unicode/utf8`)

// columns are those besides Time.
const columns = `Action VARCHAR, Package VARCHAR, Test VARCHAR, Output VARCHAR, Elapsed DECIMAL(9, 3)`

// aggregates mean the same to both engines.
const aggregates = `
	COUNT(*) AS events, COUNT(DISTINCT Test) AS tests, COUNT(*) FILTER (WHERE Action = 'pass') AS passed,
	SUM(LENGTH(Output)) AS characters, MIN(Test) AS first_test, MAX(Output) AS last_output, SUM(Elapsed) AS seconds`

// windows has, for each of Weir's, a query by which DuckDB puts events into the same.
var windows = map[string]string{
	"TUMBLE(INTERVAL '1' SECOND)": `
		SELECT *, time_bucket(INTERVAL 1 SECOND, Time) AS opens, opens + INTERVAL 1 SECOND AS closes FROM events`,
	"HOP(INTERVAL '2' SECOND, INTERVAL '10' SECOND)": `
		SELECT *, time_bucket(INTERVAL 2 SECOND, Time) - to_seconds(2 * back) AS opens, opens + INTERVAL 10 SECOND AS closes
		FROM events, range(5) r(back)`,
	"SESSION(INTERVAL '5 ms')": `
		SELECT *, MIN(Time) OVER session AS opens, MAX(Time) OVER session + INTERVAL 5 MILLISECOND AS closes FROM (
			SELECT *, SUM(is_first) OVER (PARTITION BY Package ORDER BY Time) AS number FROM (
				SELECT *, COALESCE(Time - LAG(Time) OVER (PARTITION BY Package ORDER BY Time) > INTERVAL 5 MILLISECOND, true)::INT AS is_first
				FROM events))
		WINDOW session AS (PARTITION BY Package, number)`,
}

func TestGoTestEventsAddUpAsInDuckDB(t *testing.T) {
	if _, err := exec.LookPath("duckdb"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	recordEvents(t, dir)
	for window, query := range windows {
		t.Run(window, func(t *testing.T) {
			compare(t, weirRows(t, dir, window), duckDBRows(t, dir, query))
		})
	}
}

func recordEvents(t *testing.T, dir string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", append([]string{"test", "-json", "-short", "-count=1", "-vet=off"}, packages...)...)
	// The times then have an offset, and not one of whole hours.
	command.Dir, command.Env = dir, append(os.Environ(), "TZ=Asia/Kolkata")
	events, err := command.Output()
	// The events of a test that fails are as good as any.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Logf("go test: %v\n%s", err, exit.Stderr)
	} else if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "events.json"), events, 0o666); err != nil {
		t.Fatal(err)
	}
}

func weirRows(t *testing.T, dir, window string) []row {
	t.Helper()
	p := weir.Command(t, dir, "run", "-")
	p.Cmd.Stdin = strings.NewReader(fmt.Sprintf(`
		CREATE TABLE events (Time TIMESTAMP, %s, WATERMARK FOR Time AS Time - INTERVAL '1' MINUTE)
		WITH ('connector' = 'file', 'path' = 'events.json');
		SELECT w.start AS opens, w.end AS closes, Package, events, tests, passed, characters, first_test, last_output, seconds
		FROM (SELECT %s AS w, Package, %s FROM events GROUP BY w, Package);`, columns, window, aggregates))
	p.Run().WantSuccess(" 0 late, 0 bad")
	t.Log(strings.TrimSpace(p.Stderr.String()))
	return parseRows(t, p.Stdout.String())
}

func duckDBRows(t *testing.T, dir, windowed string) []row {
	t.Helper()
	command := exec.CommandContext(t.Context(), "duckdb", "-no-init", "-c", fmt.Sprintf(`
		CREATE TABLE zoned (Time TIMESTAMPTZ, %s);
		COPY zoned FROM 'events.json';
		CREATE VIEW events AS SELECT * REPLACE (make_timestamp(epoch_us(Time)) AS Time) FROM zoned;
		COPY (SELECT opens, closes, Package, %s FROM (%s) GROUP BY opens, closes, Package) TO 'duckdb.json';`, columns, aggregates, windowed))
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("duckdb: %v\n%s", err, output)
	}
	text, err := os.ReadFile(filepath.Join(dir, "duckdb.json"))
	if err != nil {
		t.Fatal(err)
	}
	return parseRows(t, string(text))
}
