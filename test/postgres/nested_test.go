//go:build unix

package postgres_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/weirstream/weir/test/internal/cluster"
)

func testNested(t *testing.T, node *cluster.Server) {
	c := connect(t, node)
	c.run(`CREATE TABLE nested (k INT[], b BYTEA, c TIME, j JSON, s STRUCT(a INT, "b c" VARCHAR[]), tags VARCHAR[], grid INT[][], PRIMARY KEY (k, b))`)
	c.run("CREATE INDEX ON nested (s) LOCAL")
	const insert = "INSERT INTO nested VALUES ($1, $2, $3, $4, $5, $6, $7)"
	const text = `\x00ff|10:00:00.5|{"x":[1]}|{"a":1,"b c":["é"]}|{"a b",NULL}|[[1],[]]`
	values := []any{
		[]int{1}, []byte{0, 0xff}, pgtype.Time{Microseconds: 36000_500000, Valid: true}, map[string]any{"x": []int{1}},
		map[string]any{"a": 1, "b c": []string{"é"}}, []*string{new("a b"), nil}, [][]int{{1}, {}},
	}
	c.run(insert, values...)
	texts := []any{pgx.QueryExecModeExec, "{1,0}"}
	for value := range strings.SplitSeq(text, "|") {
		texts = append(texts, value)
	}
	c.run(insert, texts...)

	// What was read in binary is copied back in binary.
	rows, _ := c.Query(t.Context(), "SELECT * FROM nested WHERE k = $1", []int{1, 0})
	read, err := pgx.CollectExactlyOneRow(rows, pgx.CollectableRow.Values)
	cluster.Must(t, err)
	read[0] = []int{}
	_, err = c.CopyFrom(t.Context(), pgx.Identifier{"nested"}, []string{"k", "b", "c", "j", "s", "tags", "grid"}, pgx.CopyFromRows([][]any{read}))
	cluster.Must(t, err)
	_, err = c.PgConn().CopyFrom(t.Context(), strings.NewReader(`{-1}|\`+text+"\n"), "COPY nested FROM STDIN (DELIMITER '|')")
	cluster.Must(t, err)
	c.run(`INSERT INTO nested VALUES (ARRAY[2], X'00ff', '10:00:00.5', '{"x": [1]}', ROW(1, ['é']), ['a b', NULL], [[1], []])`)

	results, err := c.PgConn().Exec(t.Context(), `SELECT * FROM nested WHERE s = {'b c': ['é'], 'a': 1} ORDER BY k`).ReadAll()
	cluster.Must(t, err)
	var keys []string
	for _, row := range results[0].Rows {
		var parts []string
		for _, value := range row[1:] {
			parts = append(parts, string(value))
		}
		equal(t, strings.Join(parts, "|"), text)
		keys = append(keys, string(row[0]))
	}
	equal(t, strings.Join(keys, " "), "{} {-1} {1} {1,0} {2}")

	equal(t, c.run("UPDATE nested SET tags = tags || $1::VARCHAR WHERE k[1] = ANY ($2)", "z", []int{2, 3}), "UPDATE 1")
	got, err := c.try(`SELECT s."b c"[1], tags[3], j -> 'x' ->> $1::INT FROM nested WHERE tags @> $2`, 0, []string{"z"})
	cluster.Must(t, err)
	equal(t, got, "[é z 1]")

	c.run("CREATE TABLE nested_log (s STRUCT(a INT[]), b BYTEA, j JSON, c TIME) WITH ('connector' = 'grpc', 'key' = 's')")
	c.run("CREATE STREAMING TABLE nested_counts AS SELECT s, b, j, c, COUNT(*) AS n FROM nested_log GROUP BY ALL")
	input := filepath.Join(t.TempDir(), "rows.json")
	cluster.Must(t, os.WriteFile(input, []byte(`{"s":{"a":[1]},"b":"YQ==","j":"x","c":"9:00"}`+"\n"+`{"s":{"A":["1"]},"b":"\\x61","j":"x","c":"09:00"}`), 0o666))
	node.Command(t, "submit", "nested_log", input).Run().WantSuccess("Stored 2 rows")
	cluster.Eventually(t, func() error {
		if got, err := c.try("SELECT s.a, b, j, c::VARCHAR, n FROM nested_counts"); got != "[[1] [97] x 09:00:00 2]" {
			return fmt.Errorf("got %s, %w", got, err)
		}
		return nil
	})
	psql := exec.CommandContext(t.Context(), cluster.Program(t, "psql"), "-XAt", "-c", "SELECT * FROM nested WHERE k = '{1}'", node.PGURL())
	out, err := psql.CombinedOutput()
	cluster.Must(t, err)
	equal(t, string(out), "{1}|"+text+"\n")
	printed := node.Command(t, "sql", "--format", "json", "-c", "SELECT * FROM nested WHERE k = [1]").Run().Stdout.Lines()
	equal(t, strings.Join(printed, ""), `{"k":[1],"b":"AP8=","c":"10:00:00.5","j":{"x":[1]},"s":{"a":1,"b c":["é"]},"tags":["a b",null],"grid":[[1],[]]}`)
}
