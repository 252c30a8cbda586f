//go:build unix

package postgres_test

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
)

var update = flag.Bool("update", false, "rewrite testdata/psql.out")

func testPsql(t *testing.T, node *cluster.Server) {
	psql := exec.CommandContext(t.Context(), cluster.Program(t, "psql"), "--no-psqlrc", "--echo-all", "--file", "psql.sql", node.PGURL())
	psql.Dir, psql.Env = "testdata", []string{"LC_ALL=C.UTF-8"}
	out, err := psql.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// Versions of psql differ in their titles.
	var got strings.Builder
	for line := range strings.Lines(string(out)) {
		if !strings.Contains(line, "List of ") {
			got.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
	}
	if *update {
		cluster.Must(t, os.WriteFile("testdata/psql.out", []byte(got.String()), 0o666))
	}
	want, err := os.ReadFile("testdata/psql.out")
	if cluster.Must(t, err); got.String() != string(want) {
		t.Errorf("this is not testdata/psql.out:\n%s", &got)
	}
}

func testPsycopg(t *testing.T, node *cluster.Server) {
	python := cmp.Or(os.Getenv("WEIR_TEST_PYTHON"), "python3")
	out, err := exec.CommandContext(t.Context(), python, "psycopg_client.py", node.PGURL()).CombinedOutput()
	if errors.Is(err, exec.ErrNotFound) || strings.Contains(string(out), "No module named 'psycopg'") {
		cluster.Missing(t, "WEIR_TEST_PYTHON must be a Python that has test/postgres/requirements.txt")
	} else if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
