package cases

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse("f", `# note
== all
table t (a DECIMAL(3, 1)) WITH 'k' = 'v'
{"a":1}
raw "x\r"
file
before SHOW
  TABLES
query SELECT a
  FROM t
want
{"a":1}
stream other WITH 'p' = 'q'
query SELECT 2
after DROP
prints
done
says 1 late | 2 bad
error a b | c`)
	want := &Case{
		File: "f", Line: 2, Name: "all",
		Tables: []Table{{"t", "(a DECIMAL(3, 1))", "'k' = 'v'", []string{"{\"a\":1}\nx\r", ""}}},
		Before: []string{"SHOW\n  TABLES"}, After: []string{"DROP"},
		Streams: []Stream{{"result", "", "SELECT a\n  FROM t", []string{`{"a":1}`}}, {"other", "'p' = 'q'", "SELECT 2", nil}},
		Prints:  []string{"done"}, Counts: Counts{Late: 1, Bad: 2}, Error: []string{"a b", "c"},
	}
	if err != nil || !reflect.DeepEqual(got, []*Case{want}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"query a", "== a\nquer a", "== a\nwant", "== a\nfile", "== a\ntable t", "== a\nquery a\nsays late", "== a\nbefore a"} {
		if _, err := Parse("f", text); err == nil {
			t.Errorf("%q parsed", text)
		}
	}
}

func TestSameRows(t *testing.T) {
	for _, c := range []struct {
		got, want string
		same      bool
	}{
		{`{"a":1} {"a":2}`, `{"a":2.0} {"a":10e-1}`, true},
		{`{"a":"é"}`, `{"a":"\u00e9"}`, true},
		{`{"a":1} {"a":1}`, `{"a":1}`, false},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{`{"a":1}`, `{"a":"1"}`, false},
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, false},
		{`{"a":1`, `{"a":1`, false},
	} {
		if err := SameRows(strings.Fields(c.got), strings.Fields(c.want)); (err == nil) != c.same {
			t.Errorf("%s and %s: %v", c.got, c.want, err)
		}
	}
}

func TestWrongOutcomesAreNoticed(t *testing.T) {
	dir := t.TempDir()
	fails := &Case{Error: []string{"no table"}}
	prints := &Case{Prints: []string{"a b…"}}
	for name, err := range map[string]error{
		"no error":      fails.Check(dir, Outcome{}),
		"another error": fails.Check(dir, Outcome{Err: errors.New("no column")}),
		"an error":      new(Case).Check(dir, Outcome{Err: errors.New("no column")}),
		"a late row":    new(Case).Check(dir, Outcome{Counts: Counts{Late: 1}}),
		"no rows":       (&Case{Streams: []Stream{{Name: "s", Want: []string{"{}"}}}}).Check(dir, Outcome{}),
		"another line":  prints.CheckPrinted(dir, Outcome{Stdout: "a c\n"}),
		"one more line": prints.CheckPrinted(dir, Outcome{Stdout: "a b\nc\n"}),
	} {
		if err == nil {
			t.Errorf("%s passed", name)
		}
	}
}
