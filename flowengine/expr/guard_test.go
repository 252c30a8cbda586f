package expr

import (
	"slices"
	"testing"

	"github.com/weirstream/weir/flowengine/column"
)

func TestGuardsBoundMemory(t *testing.T) {
	// Each has one column, which is small in the first row and huge in the second.
	for text, want := range map[string][]string{
		`(length (case (< 1 #9) (repeat 'x' 1) 'no'))`:                   {"3", "2"},
		`(length (case (> 1 #9) 'no' (upper (lpad 'x' 1))))`:             {"3", "2"},
		`(length (coalesce (case (> 1 #9) 'no') (repeat 'x' 1)))`:        {"3", "2"},
		`(length (case (< 1 #9) (nullif (repeat 'x' 1) 'y') 'no'))`:      {"3", "2"},
		`(length (case (< 1 #9) (case (> 1 #0) (repeat 'x' 1)) 'no'))`:   {"3", "2"},
		`(cast:i32 (and (< 1 #9) (= (repeat 'x' 1) 'xxx')))`:             {"1", "0"},
		`(length (case (< 1 #9) (case-of (rpad 'x' 1) 'y' 'z' 'a') ''))`: {"1", "0"},
	} {
		e, leaves := mustRead(t, text, everyLeaf)
		counts := &column.Vector{Type: intType, Ints: []int64{3, 10_000_000}}
		p := Compile(e)
		out, faults := p.Eval(&column.Batch{Len: 2, Cols: slices.Repeat([]*column.Vector{counts}, len(leaves))})
		if got := []string{string(out.Format(nil, 0)), string(out.Format(nil, 1))}; len(faults) > 0 || !slices.Equal(got, want) {
			t.Errorf("%s gives %q and %d faults, want %q", text, got, len(faults), want)
		}
		if slices.ContainsFunc(p.nodes, func(n *node) bool { return len(n.out.Bytes) > 100 }) {
			t.Errorf("%s computes the text that its guard rules out", text)
		}
	}
}
