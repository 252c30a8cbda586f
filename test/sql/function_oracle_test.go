package sql_test

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weirstream/weir/test/internal/cluster"
)

var postgres = flag.String("postgres", "", "the URL of a PostgreSQL server whose answers to record, "+
	"made by initdb -E UTF8 --locale-provider builtin --builtin-locale C.UTF-8")

// recording has a line for each comparison: its key and then its answers, with tabs between them.
const recording = "testdata/functions.postgres"

// key changes with the question.
func (c *comparison) key() string {
	return fmt.Sprintf("%s %08x", c.theirs, crc32.ChecksumIEEE(fmt.Append(nil, c.rows)))
}

func askPostgreSQL(t *testing.T, all []*comparison) (answers [][]string) {
	if *postgres != "" {
		recordPostgreSQL(t, all)
	}
	text, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	recorded := map[string][]string{}
	for line := range strings.SplitSeq(string(text), "\n") {
		parts := strings.Split(line, "\t")
		recorded[parts[0]] = parts[1:]
	}
	for _, c := range all {
		if answers = append(answers, recorded[c.key()]); recorded[c.key()] == nil {
			t.Fatalf("functions.txt:%d has no answers yet: run this test with -postgres", c.line)
		}
	}
	return answers
}

func recordPostgreSQL(t *testing.T, all []*comparison) {
	conn, err := pgx.Connect(t.Context(), *postgres)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	// Only an error in the data is an answer, and not one in the question.
	if _, err := conn.Exec(t.Context(), `SET TimeZone = 'UTC';
		CREATE FUNCTION pg_temp.answer(e text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE a text; BEGIN
			EXECUTE 'SELECT to_json(' || e || ')::text' INTO a; RETURN translate(coalesce(a, 'null'), E'\n\t', '  ');
		EXCEPTION WHEN data_exception OR program_limit_exceeded OR feature_not_supported THEN RETURN '`+failure+`'; END $$`); err != nil {
		t.Fatal(err)
	}
	text := "Recorded from PostgreSQL " + conn.PgConn().ParameterStatus("server_version") + " by go test -postgres.\n"
	for _, c := range all {
		var questions []string
		for _, row := range c.rows {
			questions = append(questions, c.spell(c.theirs, row))
		}
		var answers string
		if err := conn.QueryRow(t.Context(), `SELECT string_agg(pg_temp.answer(e), E'\t' ORDER BY i) FROM unnest($1::text[]) WITH ORDINALITY q(e, i)`, questions).Scan(&answers); err != nil {
			t.Errorf("functions.txt:%d: %v", c.line, err)
		}
		text += c.key() + "\t" + answers + "\n"
	}
	if err := os.WriteFile(recording, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func askDuckDB(t *testing.T, all []*comparison) (answers [][]string) {
	var script strings.Builder
	for _, c := range all {
		var rows []string
		for i, row := range c.rows {
			rows = append(rows, fmt.Sprintf("(%d, %s)", i, strings.Join(row, ", ")))
		}
		// TRY gives NULL for an error, which a NULL in a struct is not.
		fmt.Fprintf(&script, "SELECT to_json(list(CASE WHEN a IS NULL THEN '%s' ELSE coalesce(to_json(a.v)::VARCHAR, 'null') END ORDER BY i)) "+
			"FROM (SELECT i, TRY({'v': %s}) a FROM (VALUES %s) t(i, %s));\n",
			failure, c.spell(c.theirs, c.columns()), strings.Join(rows, ", "), strings.Join(c.columns(), ", "))
	}
	var complaints strings.Builder
	duckdb := exec.CommandContext(t.Context(), cluster.Program(t, "duckdb"), "-init", os.DevNull, "-list", "-noheader", "-cmd", "SET threads = 1")
	duckdb.Stdin, duckdb.Stderr = strings.NewReader(script.String()), &complaints
	out, err := duckdb.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &complaints)
	}
	for line := range strings.Lines(string(out)) {
		var list []string
		if err := json.Unmarshal([]byte(line), &list); err != nil {
			t.Fatal(err)
		}
		for i, answer := range list {
			if answer == "NaN" || strings.TrimPrefix(answer, "-") == "Infinity" {
				list[i] = `"` + answer + `"`
			}
		}
		answers = append(answers, list)
	}
	if len(answers) != len(all) {
		t.Fatalf("%d answers to %d questions: %s", len(answers), len(all), &complaints)
	}
	return answers
}
