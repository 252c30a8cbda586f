package expr

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
)

// TestCases runs testdata/*.txt. A line is "expression => outcome", where the outcome is
// "value", "value :: TYPE", "fault: part of the reason" or "error: part of the message or hint".
// That every function has a test is checked where they are compared, in test/sql.
func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			if text, want, ok := strings.Cut(line, " => "); ok {
				t.Run(strings.TrimSpace(text), func(t *testing.T) { runCase(t, text, strings.TrimSpace(want)) })
			}
		}
	}
}

func runCase(t *testing.T, text, want string) {
	for _, asColumn := range []func(int) bool{noLeaf, firstLeaf, everyLeaf} {
		e, leaves, err := read(t, text, asColumn)
		if problem := (*Error)(nil); errors.As(err, &problem) {
			if problem.Hint == "" {
				t.Errorf("%q has no hint", problem.Message)
			}
			expect(t, "error: "+problem.Message+"; "+problem.Hint, want)
			continue
		}
		p := Compile(e)
		for _, rows := range []int{3, 0, 70, 1} {
			checkRows(t, e, p, batchOf(leaves, rows), want)
		}
		for i := range leaves {
			if !asColumn(i) {
				continue
			}
			checkNulls(t, e, p, leaves, i)
			replaced := e.Replace(func(index int, typ column.Type) *Expr {
				if index == i {
					return leaves[i]
				}
				return Column(index, typ)
			})
			checkRows(t, replaced, Compile(replaced), batchOf(leaves, 2), want)
		}
		b := batchOf(leaves, 70)
		if allocs := testing.AllocsPerRun(1, func() { p.Eval(b) }); allocs > 0 && !mayAllocate(text, want) {
			t.Errorf("Eval allocates %v times", allocs)
		}
	}
}

// mayAllocate excuses the errors of parsing, and decimals that need math/big.
func mayAllocate(text, want string) bool {
	return strings.Contains(want, "cannot cast") || strings.Contains(text, "(try:") || strings.Contains(text, "d38.")
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	kind, part, _ := strings.Cut(want, ": ")
	if kind == "fault" || kind == "error" {
		if strings.HasPrefix(got, kind+": ") && strings.Contains(got, part) {
			return
		}
	} else if got == want || strings.HasPrefix(got, want+" :: ") {
		return
	}
	t.Fatalf("got %s, want %s", got, want)
}

// outcomesOf spells each row's outcome, and checks what Eval promises of any result.
func outcomesOf(t *testing.T, e *Expr, p *Program, b *column.Batch) []string {
	t.Helper()
	v, faults := p.Eval(b)
	if v.Len() != b.Len || v.Type != e.Type() || len(v.Nulls) > (b.Len+63)/64 {
		t.Fatalf("got %d rows of %s with nulls %b, want %d of %s", v.Len(), v.Type, v.Nulls, b.Len, e.Type())
	}
	outcomes := make([]string, b.Len)
	for i := range outcomes {
		switch {
		case v.Nulls.Has(i):
			outcomes[i] = "null"
		case v.Type.Kind == column.Text:
			outcomes[i] = `"` + string(v.Text(i)) + `"`
		default:
			outcomes[i] = string(v.Format(nil, i))
		}
		outcomes[i] += " :: " + v.Type.String()
	}
	for i, fault := range faults {
		if !e.CanFail() || !v.Nulls.Has(int(fault.Row)) || i > 0 && faults[i-1].Row >= fault.Row {
			t.Fatalf("fault %q is unforeseen, not NULL or out of order", fault.Reason())
		}
		outcomes[fault.Row] = "fault: " + fault.Reason()
	}
	return outcomes
}

func checkRows(t *testing.T, e *Expr, p *Program, b *column.Batch, want string) {
	t.Helper()
	for _, got := range outcomesOf(t, e, p, b) {
		expect(t, got, want)
	}
}

// checkNulls makes a column NULL in all rows but the last. What lies under the NULLs
// must make no difference, to those rows or to the last.
func checkNulls(t *testing.T, e *Expr, p *Program, leaves []*Expr, index int) {
	t.Helper()
	junk := []int64{0, 1, -1, math.MinInt64, math.MaxInt64}
	b := batchOf(leaves, len(junk)+1)
	want := outcomesOf(t, e, p, b)[0]
	v := b.Cols[index]
	for i, n := range junk {
		v.Nulls.Set(i)
		switch v.Type.Layout() {
		case column.Ints:
			v.Ints[i] = n
		case column.Floats:
			v.Floats[i] = 1 / float64(n)
		case column.Wides:
			v.Wides[i] = column.Int128{Hi: n}
		case column.Texts:
		}
	}
	got := outcomesOf(t, e, p, b)
	if got[len(junk)] != want || len(slices.Compact(slices.Clone(got[:len(junk)]))) != 1 {
		t.Fatalf("with NULLs in column %d, got %q", index, got)
	}
}
