package sql_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weirstream/weir/flowengine"
	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/node"
)

const functionInput = `{"n":1,"s":"a","at":"2026-01-01"}
{"n":0,"s":"b","at":"2026-01-01"}
{"at":"2026-01-01"}
{"n":-1,"s":"","at":"2026-01-01"}
`

var functions = []extension.Part{
	flowengine.Function1("risk", func(n int64) (float64, error) {
		if n < 0 {
			return 0, errors.New("it is negative")
		}
		return float64(10 / n), nil
	}),
	flowengine.Function2("later", func(at time.Time, hours float64) (time.Time, error) {
		return at.AddDate(0, 0, int(hours/24)), nil
	}),
	flowengine.Function3("pick", func(first bool, a, b *string) (*string, error) {
		return map[bool]*string{true: a, false: b}[first], nil
	}),
	flowengine.Function4("spell", func(s string, n *int64, x float64, b bool) (string, error) { return fmt.Sprint(s, n == nil, x, b), nil }),
	flowengine.Function1("garble", func(s string) (string, error) { return s + "\xff", nil }),
	flowengine.Function1("odd", func(n int64) (bool, error) { return n%2 != 0, nil }),
}

// runWith returns what a script prints, over the table t.
func runWith(t *testing.T, sql string, parts ...extension.Part) (string, error) {
	path := filepath.Join(t.TempDir(), "t.json")
	set, err := node.Register(parts...)
	if err := errors.Join(err, os.WriteFile(path, []byte(functionInput), 0o666)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", filepath.Dir(path)) // Rejected rows outlast the job.
	table := "CREATE TABLE t (n INT, s VARCHAR, at TIMESTAMP, WATERMARK FOR at) WITH ('connector' = 'file', 'path' = '" + path + "');\n"
	var out strings.Builder
	job, err := node.OpenJob(&syntax.Script{Name: "job.sql", Text: table + sql}, node.JobConfig{StateBytes: 1 << 30, Stdout: &out, Set: set})
	if err == nil {
		err = errors.Join(job.Run(t.Context()), job.Close())
	}
	return out.String(), err
}

func TestRegisteredFunctions(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT odd(n) v FROM t":                                                 "true false null true",
		"SELECT CASE WHEN n > 0 THEN risk(n) END v FROM t":                       "10 null null null",
		"SELECT n v FROM t WHERE n > 0 AND Risk(n) > 1":                          "1",
		"SELECT pick(n > 0, s, 'no') v FROM t":                                   `"a" "no" null "no"`,
		"SELECT pick(TRUE, NULL, s) v FROM t":                                    "null null null null",
		"SELECT spell('k', n, 1.5, 'true') v FROM t WHERE n IS NULL":             `"ktrue 1.5 true"`,
		"SELECT later(DATE '2026-03-01', 48)::DATE v FROM t WHERE n = 1":         `"2026-03-03"`,
		"SELECT COUNT(*) v FROM t WHERE odd(n) GROUP BY odd(n), TUMBLE('1 day')": "2",
		"SELECT risk(SUM(n)::BIGINT + 5) v FROM t GROUP BY TUMBLE('1 day')":      "2",
		"SELECT a.n v FROM t a JOIN t b ON odd(a.n) = odd(b.n) AND a.n = 0":      "0",
		"ALTER TABLE t SET ('bad_data' = 'reject'); SELECT risk(n) v FROM t":     "10 null",
	} {
		out, err := runWith(t, sql, functions...)
		if got := strings.TrimSpace(strings.NewReplacer(`{"v":`, "", "}\n", " ").Replace(out)); err != nil || got != want {
			t.Errorf("%s\ngot %s, %v\nwant %s", sql, got, err, want)
		}
	}
}

func TestRegisteredFunctionsThatFail(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT risk(n) FROM t":              "panic: runtime error: integer divide by zero: risk(0)",
		"SELECT risk(n) FROM t WHERE n <> 0": "it is negative: risk(-1)",
		"SELECT garble(s) FROM t":            `not valid UTF-8: garble("a")`,
		"SELECT later(at, 1e8) FROM t":       "a TIMESTAMP has only 1 to 9999",
		"SELECT risk(s) FROM t":              "cannot apply risk to (VARCHAR)",
		"SELECT risk(DISTINCT n) FROM t":     "RISK is not an aggregate",
		"SELECT rissk(n) FROM t":             "did you mean risk?",
	} {
		if _, err := runWith(t, sql, functions...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant %s", sql, err, want)
		}
	}
}

func TestARegisteredFunctionIsCalledOnlyForTheRowsThatReachIt(t *testing.T) {
	for sql, want := range map[string]int64{
		"EXPLAIN SELECT counted(1) FROM t":                           0,
		"SELECT counted(1) FROM t":                                   4,
		"SELECT counted(n) FROM t":                                   3,
		"SELECT CASE WHEN n = 1 THEN counted(n) + 1 END FROM t":      1,
		"SELECT COALESCE(n, counted(1)) FROM t":                      1,
		"SELECT n = 1 OR counted(2) BETWEEN 1 AND 3 FROM t":          3,
		"SELECT CASE WHEN FALSE THEN counted(counted(1)) END FROM t": 0,
	} {
		var calls atomic.Int64
		_, err := runWith(t, sql, flowengine.Function1("counted", func(int64) (int64, error) { return calls.Add(1), nil }))
		if err != nil || calls.Load() != want {
			t.Errorf("%s: %d calls, want %d; %v", sql, calls.Load(), want, err)
		}
	}
}
