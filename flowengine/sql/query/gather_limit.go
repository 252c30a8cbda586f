package query

import (
	"math"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/internal/sqlstate"
)

// limiter is LIMIT and OFFSET.
type limiter struct {
	end
	*run
	*plan.Limit
	next operator.Operator
	// skip and left count the rows that are still to be left out, and then to be passed on.
	skip, left int64
	rows       []int32
	out        operator.Batch
}

func (l *limiter) begin() (err error) {
	if l.left, err = l.count(l.Count, math.MaxInt64, "LIMIT", sqlstate.InvalidRowCountInLimit); err == nil {
		l.skip, err = l.count(l.Offset, 0, "OFFSET", sqlstate.InvalidRowCountInOffset)
	}
	return err
}

func (l *limiter) count(e *expr.Expr, absent int64, clause string, code sqlstate.Code) (int64, error) {
	switch v, err := l.value(e); {
	case err != nil || v.Nulls.Has(0):
		return absent, err
	case v.Ints[0] < 0:
		return 0, sqlstate.Errorf(code, "%s must not be negative, and is %d", clause, v.Ints[0])
	default:
		return v.Ints[0], nil
	}
}

// enough returns how many rows it needs, or 0 if that is all of them.
func (l *limiter) enough() int64 {
	if l.left >= math.MaxInt64-l.skip {
		return 0
	}
	return l.skip + l.left
}

func (l *limiter) Process(b *operator.Batch) error {
	from := min(l.skip, int64(b.Len))
	n := min(l.left, int64(b.Len)-from)
	if l.skip, l.left = l.skip-from, l.left-n; 0 < n && n < int64(b.Len) {
		l.rows = l.rows[:0]
		for row := range n {
			l.rows = append(l.rows, int32(from+row))
		}
		l.out.Reset()
		l.out.AppendRows(&b.Batch, l.rows)
		b = &l.out
	}
	if n > 0 {
		if err := l.next.Process(b); err != nil {
			return err
		}
	}
	if l.left == 0 {
		return errEnough
	}
	return nil
}
