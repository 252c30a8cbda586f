package plan

import (
	"slices"

	"github.com/weirstream/weir/flowengine/operator"
)

// onTime returns the step without its late rows.
func (s *step) onTime(time int, bucket int64) *step {
	return s.judged(operator.Lateness{Column: time, Bucket: bucket})
}

// judged returns the step with its rows judged against their own split, and so before any
// exchange. A joined row is as new as the newer of its two.
func (s *step) judged(l operator.Lateness) *step {
	if below, ok := s.op.(late); s.local && (!ok || !below.Raise) {
		l.Name = s.names[l.Column]
		return s.then(late{l})
	}
	inputs := slices.Clone(s.inputs)
	judge := func(input, column int) {
		l.Column = column
		inputs[input] = inputs[input].judged(l)
	}
	switch op := s.op.(type) {
	case group, rank:
		return s // Their rows leave before the watermark that frees them.
	case join:
		if op.Windowed || op.Interval != nil || l.Raise {
			return s // So do these, or else they have been raised.
		}
		judge(op.source(l.Column))
	case project:
		op.exprs[l.Column].Columns(func(i int) { judge(0, i) })
	default:
		for i := range inputs {
			judge(i, l.Column)
		}
	}
	return s.over(inputs...)
}
