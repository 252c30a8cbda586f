package expr

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// edgeValues are leaves, in the tests' notation, at which kernels tend to go wrong.
var edgeValues = strings.Fields(`null true bool:null 0 -1 2 40 i8:-128 u8:255 i32:null -2147483648 i64:-9223372036854775808
	i64:9223372036854775807 u64:18446744073709551615 0.5 -1.5 d38.0:99999999999999999999999999999999999999 d38.38:-0.9 0e0 -1e308 1e-308
	f32:3e38 f64:NaN f64:-Infinity "" "é" "%_\" "-1" "YYYY%" text:null 'month' 'epoch' 'week' '1' ts:0001-01-01 ts:9999-12-31T23:59:59.999999
	ts0:1969-12-31 date:0001-01-01 date:9999-12-31 iv:0 iv:-1us iv:1mon iv:100000000d iv:-200000y`)

// TestEdgeValues calls every function on random edge values. The planner moves and
// folds expressions, so CanFail must be right, and a constant must act as a column does.
func TestEdgeValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := slices.Sorted(maps.Keys(functions))
	for _, to := range slices.Sorted(maps.Keys(typeNames)) {
		names = append(names, "cast:"+to, "try:"+to)
	}
	for _, name := range append(names, "cast:d38.38", "cast:d3.1", "cast:ts0") {
		for range 400 {
			call := []string{strings.ReplaceAll(name, " ", "-")}
			for range 1 + random.IntN(3) {
				call = append(call, edgeValues[random.IntN(len(edgeValues))])
			}
			checkEdge(t, "("+strings.Join(call, " ")+")", random.IntN(8))
		}
	}
}

// checkEdge makes columns of the leaves in a bit mask.
func checkEdge(t *testing.T, text string, mask int) {
	var answers, types []string
	for _, asColumn := range []func(int) bool{everyLeaf, func(leaf int) bool { return mask>>leaf&1 == 1 }} {
		e, leaves, err := read(t, text, asColumn)
		if err != nil {
			return
		}
		answer := outcomesOf(t, e, Compile(e), batchOf(leaves, 2))[1]
		if strings.HasPrefix(answer, "fault") {
			answer = "fault" // outcomesOf has checked that CanFail foresaw it.
		}
		answers, types = append(answers, answer), append(types, e.Type().String())
	}
	// A constant may settle the type, as it does the scale of round(x, 2).
	if types[0] == types[1] && answers[0] != answers[1] {
		t.Errorf("%s gives %q with columns, and %q with those of mask %b", text, answers[0], answers[1], mask)
	}
}
