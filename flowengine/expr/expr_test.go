package expr

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weirstream/weir/flowengine/column"
)

func mustRead(t testing.TB, text string, asColumn func(int) bool) (*Expr, []*Expr) {
	t.Helper()
	e, leaves, err := read(t, text, asColumn)
	if err != nil {
		t.Fatal(text, err)
	}
	return e, leaves
}

func letter(index int) string { return string(rune('a' + index)) }

func TestFormat(t *testing.T) {
	for text, want := range map[string]string{
		`(= (% i64:1 #123) #0)`:                       `a % 123 = 0`,
		`(* (+ 1 2) (neg (- 3 #-1.50)))`:              `(a + b) * -(c - -1.50)`,
		`(- 1 (- 2 (* #2 #3)))`:                       `a - (b - 6)`,
		`(and (or true true) (not (is-null 1)) null)`: `(a OR b) AND NOT c IS NULL AND d`,
		`(between 1 #i64:1 #1e0)`:                     `a BETWEEN BIGINT '1' AND DOUBLE '1'`,
		`(in "s" 'x' #null #text:null)`:               `a IN ('x', NULL, CAST(NULL AS VARCHAR))`,
		`(ilike "s" (chr #39) '!')`:                   `a ILIKE '''' ESCAPE '!'`,
		`(case true #1 #2)`:                           `CASE WHEN a THEN 1 ELSE 2 END`,
		`(case-of 1 #1 #true)`:                        `CASE a WHEN 1 THEN TRUE END`,
		`(NVL (try:d5.2 "s") (/ #1 #0))`:              `coalesce(TRY_CAST(a AS DECIMAL(5, 2)), 1 / 0)`,
		`(- (now) '1 hour')`:                          `now() - INTERVAL '01:00:00'`,
		`(window ts:null)`:                            `window_at(a, INTERVAL '00:01:00')`,
	} {
		if e, _ := mustRead(t, text, everyLeaf); e.Format(letter) != want {
			t.Errorf("%s gives %s, want %s", text, e.Format(letter), want)
		}
	}
}

func TestCanFail(t *testing.T) {
	for want, texts := range map[bool][]string{
		false: {
			`(= (% i64:1 #123) #0)`, `(/ 1 #2)`, `(/ 1e0 #2)`, `(< 1 d38.38:0)`, `(in 1 #1.5 u64:1)`, `(+ 1.5 1)`,
			`(cast:i64 u32:1)`, `(cast:d12.2 1)`, `(cast:f64 1.5)`, `(try:i8 "s")`, `(like "s" 'a%')`, `(round 1.5)`,
			`(split_part "s" '/' #4)`, `(substring "s" 1 #2)`, `(lpad "s" #5)`, `(case #false (/ #1 #0))`, `(hour ts:null)`,
		},
		true: {
			`(% 1 1)`, `(% 1 #0)`, `(/ 1 #-1)`, `(/ 1e0 #0.5)`, `(+ 1 #1)`, `(+ d38.0:1 1)`, `(cast:u64 1)`, `(cast:d2.1 9.99)`,
			`(cast:i32 "s")`, `(like "s" "p")`, `(is-null (/ 1 1))`, `(try:i8 (/ 1 1))`, `(substring "s" 1 2)`, `(/ #1 #0)`,
		},
	} {
		for _, text := range texts {
			if e, _ := mustRead(t, text, everyLeaf); e.CanFail() != want {
				t.Errorf("CanFail of %s is %v", text, !want)
			}
		}
	}
}

func TestInspection(t *testing.T) {
	e, _ := mustRead(t, `(and (= (ifnull 1 2) i64:3) 't')`, everyLeaf)
	name, args := e.AsCall()
	if value, ok := args[1].AsConstant(); name != "and" || !ok || value.Type != boolType {
		t.Errorf("got %s of %v", name, args)
	}
	var columns []int
	e.Replace(func(index int, t column.Type) *Expr { return Column(index+10, t) }).Columns(func(index int) {
		columns = append(columns, index)
	})
	if !slices.Equal(columns, []int{10, 11, 12}) {
		t.Errorf("got columns %v", columns)
	}
	_, err := Call("nope")
	if problem := (*Error)(nil); !errors.As(err, &problem) || !problem.Unknown {
		t.Errorf("got %v, want an unknown function", err)
	}
}

func TestUnify(t *testing.T) {
	for text, want := range map[string]string{
		`(= 1 i64:1)`:                 `CAST(a AS BIGINT), b`,
		`(= i64:1 u64:1)`:             `CAST(a AS DECIMAL(20, 0)), CAST(b AS DECIMAL(20, 0))`,
		`(= d38.0:1 d38.2:1)`:         `TRY_CAST(a AS DECIMAL(38, 2)), b`,
		`(= date:null '2026-03-01')`:  `a, DATE '2026-03-01'`,
		`(= date:null ts:2026-03-01)`: `CAST(a AS TIMESTAMP), b`,
	} {
		e, _ := mustRead(t, text, everyLeaf)
		a, b, err := Unify(e.args[0], e.args[1])
		if err != nil || a.Format(letter)+", "+b.Format(letter) != want || a.CanFail() || b.CanFail() {
			t.Errorf("%s gives %s, %s, %v; want %s", text, a.Format(letter), b.Format(letter), err, want)
		}
	}
	if _, _, err := Unify(Column(0, intType), Column(1, textType)); err == nil {
		t.Error("INT and VARCHAR unify")
	}
}

func TestWindows(t *testing.T) {
	ts, leaves := mustRead(t, `ts:"1969-12-31 23:59:30"`, everyLeaf)
	window := WindowAt(LastInstant(ts, column.Minute), column.Hour)
	for e, want := range map[*Expr]string{
		WindowStart(window): "1969-12-31 23:00:00",
		WindowEnd(window):   "1970-01-01 00:00:00",
		Within(ts, WindowEnd(window), 30*column.Second):   "true",
		Within(ts, WindowEnd(window), 30*column.Second-1): "false",
	} {
		checkRows(t, e, Compile(e), batchOf(leaves, 2), want)
	}
}

func TestFaultsAreInRowOrder(t *testing.T) {
	e, _ := mustRead(t, `(+ (/ #6 1) (% #5 2))`, everyLeaf)
	b := &column.Batch{Len: 4, Cols: []*column.Vector{
		{Type: intType, Ints: []int64{1, 0, 2, 0}},
		{Type: intType, Ints: []int64{0, 0, 2, 1}},
	}}
	want := []string{"fault: division by zero: 5 % 0", "fault: division by zero: 6 / 0", "4 :: INT", "fault: division by zero: 6 / 0"}
	if got := outcomesOf(t, e, Compile(e), b); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColumnIsNotCopied(t *testing.T) {
	b := batchOf([]*Expr{String("a")}, 2)
	if got, _ := Compile(Column(0, textType)).Eval(b); got != b.Cols[0] {
		t.Error("the column was copied")
	}
}

func TestNestingStaysLinear(t *testing.T) {
	const depth = 100
	for _, wrapper := range []string{
		`(between X false true)`, `(in X false true)`, `(nullif X false)`, `(case-of X false false true true)`,
		`(is-distinct-from X false)`, `(greatest X false false)`,
	} {
		before, after, _ := strings.Cut(wrapper, "X")
		e, leaves := mustRead(t, strings.Repeat(before, depth)+"true"+strings.Repeat(after, depth), everyLeaf)
		p := Compile(e)
		if size := len(e.Format(letter)); len(p.nodes) > 20*depth || size > 100*depth {
			t.Errorf("%s takes %d nodes and %d bytes", wrapper, len(p.nodes), size)
		}
		checkRows(t, e, p, batchOf(leaves, 1), "true")
	}
}

func TestClockIsReadForEachBatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, _ := mustRead(t, `(- (now) '2000-01-01')`, noLeaf)
		p := Compile(e)
		checkRows(t, e, p, &column.Batch{Len: 2}, "00:00:00")
		time.Sleep(time.Hour)
		checkRows(t, e, p, &column.Batch{Len: 2}, "01:00:00")
	})
}

// TestAnyArguments calls every function with every mix of types and extreme values.
// A call is refused or gives a result, and faults only if CanFail says that it can.
func TestAnyArguments(t *testing.T) {
	_, samples := mustRead(t, `(concat null true i8:-128 0 -9223372036854775808 9223372036854775807 u64:18446744073709551615
		d38.38:-0.5 d38.0:99999999999999999999999999999999999999 f32:3e38 f64:NaN -1.7e308 "" "é%\"
		ts:0001-01-01 date:9999-12-31 iv:"-100000000 days" iv:"1 month" time:24:00 bytes:\x00ff json:[{}])`, noLeaf)
	for _, text := range []string{`(array 1 null)`, `(array)`, `(row (array "é") null)`} {
		nested, _ := mustRead(t, text, noLeaf)
		samples = append(samples, nested)
	}
	samples = append(samples, WindowAt(samples[14], 1), String("year"), String("1"))
	b := batchOf(samples, 2)
	var try func(name string, args []*Expr, constants bool)
	try = func(name string, args []*Expr, constants bool) {
		if e, err := Call(name, args...); err == nil {
			outcomesOf(t, e, Compile(e), b)
		}
		if len(args) == 3 || !slices.ContainsFunc(functions[name].forms, func(f form) bool {
			return (f.variadic && len(args) < 2 || len(f.params) > len(args)) && (len(args) == 0 || len(f.misfits(args)) == 0)
		}) {
			return
		}
		for i, sample := range samples {
			if !sample.untyped && (!constants || len(args) == 0) {
				sample = Column(i, sample.typ)
			}
			try(name, append(slices.Clip(args), sample), constants)
		}
	}
	for name, f := range functions {
		if name == f.name {
			try(name, nil, false)
			try(name, nil, true)
		}
	}
}

func TestReference(t *testing.T) {
	for _, doc := range Reference() {
		if doc.Group == "" || doc.Usage == "" || !strings.HasSuffix(doc.Summary, ".") {
			t.Errorf("incomplete: %+v", doc)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	const rows = 4096
	for _, text := range []string{
		`(* i64:12345 #908)`, `(= (% i64:12345 #123) #0)`, `(and (< 1 2) (> 3 #2))`, `(coalesce i64:null #0)`,
		`(in 5 #1 #2 #3)`, `(in "WA" 'OR' 'ID' 'CA')`, `(= "Google" 'Apple')`, `(* d12.2:123.45 #0.908)`,
		`(upper "Google")`, `(|| "Google" "Apple")`, `(substring "https://www.nexmark.com/" #9 #3)`,
		`(like "https://www.nexmark.com/abc/de/fgh/item.htm" '%item%')`,
		`(split_part "https://www.nexmark.com/abc/de/fgh/item.htm" '/' #5)`,
	} {
		b.Run(text, func(b *testing.B) {
			e, leaves := mustRead(b, text, everyLeaf)
			p, batch := Compile(e), batchOf(leaves, rows)
			for b.Loop() {
				p.Eval(batch)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
		})
	}
}
