package sql_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/rawjson"
)

// comparison is a line of testdata/functions.txt, whose head describes it.
type comparison struct {
	line                         int
	oracle, ours, theirs, unless string
	// names are the variables of the line, and each of rows has SQL for their values.
	names []string
	rows  [][]string
}

// mostRows is how many combinations of values one line is tried on.
const mostRows = 150

// failure stands for an error among answers, which are otherwise JSON.
const failure = "!"

var variable = regexp.MustCompile(`\$([a-z]+)\d?\b`)

func loadComparisons(t *testing.T) (all []*comparison) {
	text, err := os.ReadFile("testdata/functions.txt")
	if err != nil {
		t.Fatal(err)
	}
	sets := map[string][]string{}
	for i, line := range strings.Split(string(text), "\n") {
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "", "#":
		case "pg", "duck":
			c := &comparison{line: i + 1, oracle: word}
			rest, c.unless, _ = strings.Cut(rest, " UNLESS ")
			c.ours, c.theirs, _ = strings.Cut(rest, " THERE ")
			c.theirs = cmp.Or(c.theirs, c.ours)
			c.combine(sets)
			all = append(all, c)
		default:
			typ, values, _ := strings.Cut(rest, ": ")
			for value := range strings.SplitSeq("NULL ¦ "+values, " ¦ ") {
				sets[word] = append(sets[word], "CAST("+strings.ReplaceAll(value, "␤", "\n")+" AS "+typ+")")
			}
		}
	}
	return all
}

func (c *comparison) combine(sets map[string][]string) {
	c.rows = [][]string{nil}
	for _, match := range variable.FindAllStringSubmatch(c.ours, -1) {
		if slices.Contains(c.names, match[0]) {
			continue
		}
		var longer [][]string
		for _, row := range c.rows {
			for _, value := range sets[match[1]] {
				longer = append(longer, append(slices.Clone(row), value))
			}
		}
		c.names, c.rows = append(c.names, match[0]), longer
	}
	if len(c.rows) > mostRows {
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(c.rows), func(i, j int) { c.rows[i], c.rows[j] = c.rows[j], c.rows[i] })
		c.rows = c.rows[:mostRows]
	}
}

// spell returns an expression with SQL in place of each variable.
func (c *comparison) spell(text string, values []string) string {
	return variable.ReplaceAllStringFunc(text, func(name string) string { return values[slices.Index(c.names, name)] })
}

// columns returns a name for each variable.
func (c *comparison) columns() (names []string) {
	for i := range c.names {
		names = append(names, "c"+strconv.Itoa(i))
	}
	return names
}

func parseExpr(t *testing.T, text string) syntax.Expr {
	statements, err := syntax.Parse(&syntax.Script{Text: "SELECT " + text})
	if err != nil {
		t.Fatal(err)
	}
	return statements[0].(*syntax.Query).Items[0].Expr
}

// bindOver binds an expression in which c0, c1 and so on are some others.
func bindOver(e syntax.Expr, given []*expr.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case *syntax.Literal:
		return plan.Literal(e)
	case *syntax.Ref:
		return given[e.Parts[0].Text[1]-'0'], nil
	case *syntax.Cast:
		of, err := bindOver(e.Of, given)
		if err != nil {
			return nil, err
		}
		return expr.Cast(of, e.To, e.Try)
	}
	call := e.(*syntax.Call)
	args := make([]*expr.Expr, len(call.Args))
	for i, arg := range call.Args {
		var err error
		if args[i], err = bindOver(arg, given); err != nil {
			return nil, err
		}
	}
	return expr.Call(call.Name.Text, args...)
}

// answersOf returns each row's value as JSON, or failure.
func answersOf(e *expr.Expr, b *column.Batch) (answers []string) {
	v, faults := expr.Compile(e).Eval(b)
	for row := range b.Len {
		answers = append(answers, string(v.AppendJSON(nil, row)))
	}
	for _, fault := range faults {
		answers[fault.Row] = failure
	}
	return answers
}

// input returns the rows as a batch, and references to its columns.
func (c *comparison) input(t *testing.T) (b *column.Batch, refs []*expr.Expr) {
	b = &column.Batch{Len: len(c.rows)}
	for i := range c.names {
		for _, row := range c.rows {
			e, err := bindOver(parseExpr(t, row[i]), nil)
			if err != nil {
				t.Fatal(err)
			} else if len(refs) == i {
				refs, b.Cols = append(refs, expr.Column(i, e.Type())), append(b.Cols, column.NewVector(e.Type()))
			}
			value, _ := e.AsConstant()
			b.Cols[i].AppendRows(value, []int32{0})
		}
	}
	return b, refs
}

// check compares Weir's answers with an oracle's, over columns and again over constants.
func (c *comparison) check(t *testing.T, want []string) {
	b, refs := c.input(t)
	tree := parseExpr(t, c.spell(c.ours, c.columns()))
	e, err := bindOver(tree, refs)
	skip, skipErr := bindOver(parseExpr(t, c.spell(cmp.Or(c.unless, "FALSE"), c.columns())), refs)
	if err != nil || skipErr != nil || len(want) != b.Len {
		t.Fatalf("%s: %v, %v; %d answers for %d rows", c.ours, err, skipErr, len(want), b.Len)
	}
	got, skipped := answersOf(e, b), answersOf(skip, b)
	var wrong []string
	values := 0
	for row := range b.Len {
		if skipped[row] == "true" {
			continue
		}
		constants := make([]*expr.Expr, len(b.Cols))
		for i, col := range b.Cols {
			v := column.NewVector(col.Type)
			v.AppendRows(col, []int32{int32(row)})
			constants[i] = expr.Constant(v)
		}
		folded, foldedType := failure, e.Type()
		if e, err := bindOver(tree, constants); err == nil {
			folded, foldedType = answersOf(e, &column.Batch{Len: 1})[0], e.Type()
		}
		refused := folded == failure && got[row] == "null" // A wrong constant is, even where another argument is NULL.
		if !agree(e.Type(), got[row], want[row]) || !refused && !agree(foldedType, folded, want[row]) {
			wrong = append(wrong, fmt.Sprintf("%q: got %.80s, and %.80s of constants; want %.80s", c.spell(c.ours, c.rows[row]), got[row], folded, want[row]))
		} else if got[row] != failure && got[row] != "null" {
			values++
		}
	}
	if len(wrong) > 0 || values == 0 {
		t.Errorf("functions.txt:%d: %d values agree, and %d answers differ\n%s", c.line, values, len(wrong), strings.Join(wrong[:min(len(wrong), 4)], "\n"))
	}
	if p := expr.Compile(e); !slices.Contains(got, failure) && !mayAllocate.MatchString(c.ours) && testing.AllocsPerRun(1, func() { p.Eval(b) }) > float64(b.Len/4+2) {
		t.Errorf("%s allocates for each row", c.ours)
	}
}

// mayAllocate finds the expressions that hide errors, each of which allocates.
var mayAllocate = regexp.MustCompile(`(?i)try_|IS JSON`)

// agree reads an oracle's answer as a value of Weir's type. One beyond that type's range agrees with a failure.
func agree(t column.Type, got, want string) bool {
	if got == want || want == failure {
		return got == want
	}
	v := column.NewVector(t)
	compact, err := rawjson.AppendChecked(nil, []byte(want))
	if err == nil {
		err = v.AppendFromJSON(compact)
	}
	if err != nil || got == failure {
		return got == failure && err != nil && (strings.Contains(err.Error(), "out of range") || strings.HasSuffix(want, ` BC"`))
	}
	if x, err := strconv.ParseFloat(got, 64); err == nil && t.IsFloat() && !v.Nulls.Has(0) {
		return math.Abs(x-v.Floats[0]) <= 1e-14*math.Abs(x) || t.Kind == column.Float32 && float64(float32(x)) == v.Floats[0]
	}
	return got == string(v.AppendJSON(nil, 0))
}

func TestFunctionsAgreeWithPostgreSQL(t *testing.T) {
	all := slices.DeleteFunc(loadComparisons(t), func(c *comparison) bool { return c.oracle != "pg" })
	for i, want := range askPostgreSQL(t, all) {
		t.Run(strconv.Itoa(all[i].line), func(t *testing.T) { all[i].check(t, want) })
	}
}

func TestFunctionsAgreeWithDuckDB(t *testing.T) {
	all := slices.DeleteFunc(loadComparisons(t), func(c *comparison) bool { return c.oracle != "duck" })
	for i, want := range askDuckDB(t, all) {
		t.Run(strconv.Itoa(all[i].line), func(t *testing.T) { all[i].check(t, want) })
	}
}

func TestFunctionsAreAllCompared(t *testing.T) {
	called := map[string]bool{}
	for _, c := range loadComparisons(t) {
		syntax.Walk(parseExpr(t, c.spell(c.ours, c.columns())), func(e syntax.Expr) bool {
			if call, ok := e.(*syntax.Call); ok {
				called[call.Name.Text] = true
			}
			return true
		})
	}
	for _, f := range expr.Reference() {
		if !called[f.Name] {
			t.Errorf("testdata/functions.txt has no line that calls %s", f.Name)
		}
	}
}
