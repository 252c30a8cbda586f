package syntax_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// A shape is a script that grows by repeating the text on each side of its core.
type shape struct{ start, open, core, close, end string }

func (s shape) parse(n int) error {
	_, err := syntax.Parse(script(s.start + strings.Repeat(s.open, n) + s.core + strings.Repeat(s.close, n) + s.end))
	return err
}

func (s shape) check(t *testing.T, fits, tooMany int, message string) {
	t.Helper()
	if err := s.parse(fits); err != nil {
		t.Errorf("%d of %q: %v", fits, s, err)
	}
	for _, n := range []int{tooMany, 20_000} {
		if err := s.parse(n); err == nil || !strings.Contains(err.Error(), message) || len(err.Error()) > 500 {
			t.Errorf("%d of %q: %v", n, s, err)
		}
	}
}

func TestMaxDepth(t *testing.T) {
	for _, s := range []shape{
		{"SELECT ", "(", "a", ")", ""},
		{"SELECT ", "f(", "a", ")", ""},
		{"SELECT ", "NOT ", "a", "", ""},
		{"SELECT ", "- ", "a", "", ""},
		{"SELECT ", "+ ", "a", "", ""},
		{"SELECT ", "a IN (", "a", ")", ""},
		{"SELECT ", "CAST(", "a", " AS INT)", ""},
		{"SELECT ", "CASE WHEN a THEN ", "a", " END", ""},
		{"SELECT ", "f() FILTER (WHERE ", "a", ")", ""},
		{"", "(", "SELECT 1", ")", ""},
		{"", "SELECT * FROM (", "SELECT 1", ")", ""},
		{"", "WITH a AS (", "SELECT 1", ") SELECT 1", ""},
		{"SELECT * FROM ", "(", "t", ")", ""},
	} {
		s.check(t, syntax.MaxDepth, syntax.MaxDepth+1, "nested more than 200 levels")
	}
}

func TestMaxHeight(t *testing.T) {
	for _, s := range []shape{
		{"SELECT ", "", "a", " + a", ""},
		{"SELECT ", "", "a", "::INT", ""},
		{"SELECT ", "", "(a)", ".b", ""},
		{"SELECT 1 WHERE ", "", "a", " IS NULL", ""},
		{"EXPLAIN SELECT * FROM ", "", "t", " JOIN t ON a", ""},
		{"CREATE STREAMING TABLE s AS SELECT 1 GROUP BY ", "", "a", " || a", ""},
		{"CREATE TABLE t (a INT, WATERMARK FOR a AS ", "", "a", " - a", ")"},
	} {
		s.check(t, syntax.MaxHeight-2, syntax.MaxHeight, "more than 2000 long")
	}
}

func TestChainsInsideChainsShareTheHeight(t *testing.T) {
	s := shape{"SELECT ", "(", "a", strings.Repeat(" + a", 500) + ")", ""}
	if err := s.parse(5); err == nil {
		t.Error("a tree 2,500 tall was accepted")
	}
}

func TestFlatThingsHaveNoLimit(t *testing.T) {
	for _, s := range []shape{
		{"SELECT a IN (", "", "0", ", 'x'", ")"},
		{"SELECT ", "", "a", " AND a = 1", ""},
		{"SELECT ", "", "a", " OR (a AND b)", ""},
		{"SELECT CASE", "", "", " WHEN a THEN b", " END"},
		{"SELECT ", "", "a", ", a b", " FROM t"},
		{"CREATE TABLE t (", "", "a INT", ", a INT", ")"},
		{"", "", "", "SHOW TABLES; -- and again\n", ""},
	} {
		if err := s.parse(20_000); err != nil {
			t.Errorf("%q: %v", s, err)
		}
	}
}
