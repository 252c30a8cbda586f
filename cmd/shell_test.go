package cmd

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestAStatementEndsOutsideQuotesAndComments(t *testing.T) {
	// A bar stands between what has ended and what is pending.
	for _, sql := range []string{
		"a;|", "a; b;| c", "|a\n", "|';", "|'it''s;", `'\';|`, `|E'\';`, `date'\';|`, `|";`, "|`;", "|a -- ;\n",
		"|a /* /* */ ; */", "a /* ' */;|", "|/* ;", "|$$;", "|$x$ $$; ", "$x$;$x$;|", "a$$;|",
	} {
		wantEnded, wantPending, _ := strings.Cut(sql, "|")
		if ended, pending := cutStatements(wantEnded + wantPending); ended != wantEnded || pending != wantPending {
			t.Errorf("%q: got %q and %q", sql, ended, pending)
		}
	}
	if ended, pending := cutStatements(" ; /* a */ -- b\n"); ended+pending != "" {
		t.Errorf("nothing gave %q and %q", ended, pending)
	}
	if line, ok := oneLine("SELECT 'a  b' -- why\n  FROM t;"); !ok || line != "SELECT 'a  b' FROM t;" {
		t.Errorf("got %q, %v", line, ok)
	}
}

func TestCompletion(t *testing.T) {
	c := &completer{listTables: func() []string { return []string{"sales", "my table", "seen"} }}
	for line, want := range map[string][]string{
		"SEL": {"SELECT"}, "CREATE FL": {"FLOW"}, "drop flow sa": {"sales"}, "'é' sel": {"select"}, "select * from s": {"sales", "seen"}, "DROP TABLE ": {`"my table"`, "sales", "seen"}, "": {" "},
	} {
		if _, got, tail := c.complete(line+";", len([]rune(line))); !slices.Equal(got, want) || tail != ";" {
			t.Errorf("%q: got %q before %q", line, got, tail)
		}
	}
}

func TestHistoryIsPrivateBoundedAndHasNoSecrets(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	var h history
	if _, err := h.load(); err != nil {
		t.Fatal(err)
	}
	var want []string
	for i := range maxHistory + 1 {
		want = append(want, strconv.Itoa(i))
	}
	for _, statement := range append(want, "WITH ('sasl.password' = 'x');", "WITH ('url' = 'https://me:x@host');") {
		if err := h.add(statement); err != nil {
			t.Fatal(err)
		}
	}
	if info, err := os.Stat(filepath.Join(state, "weir", "history")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
	if got, err := h.load(); err != nil || !slices.Equal(got, want[1:]) {
		t.Errorf("got %d statements, %v", len(got), err)
	}
}
