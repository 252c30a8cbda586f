package operator

import (
	"slices"

	"github.com/weirstream/weir/flowengine/expr"
)

// Condition is a boolean expression, with the clause in which the user wrote it.
type Condition struct {
	Expr   *expr.Expr
	Clause string
}

// matcher finds the rows for which a condition is true.
type matcher struct {
	program *expr.Program
	clause  string
	reject  func(Rejection) error
}

func (c Condition) matcher(env Env) *matcher {
	return &matcher{program: expr.CompileWith(c.Expr, env.Arguments), clause: c.Clause, reject: env.Reject}
}

// match puts the numbers of the matching rows in rows' memory.
func (m *matcher) match(b *Batch, rows []int32) ([]int32, error) {
	truth, faults := m.program.Eval(&b.Batch)
	for _, fault := range faults {
		if err := m.reject(b.faulted(m.clause, fault)); err != nil {
			return nil, err
		}
	}
	rows = slices.Grow(rows[:0], b.Len)[:b.Len]
	n := 0
	for row, v := range truth.Ints {
		rows[n] = int32(row)
		if !truth.Nulls.Has(row) {
			n += int(v) // Adding, where a branch on the data would mispredict.
		}
	}
	return rows[:n], nil
}

type filter struct {
	narrower
	matcher *matcher
}

// NewFilter returns an operator that keeps the rows for which a condition is true.
func NewFilter(c Condition, env Env) Operator {
	return &filter{Operator: env.Next, matcher: c.matcher(env)}
}

func (f *filter) Process(b *Batch) (err error) {
	if f.kept, err = f.matcher.match(b, f.kept); err != nil {
		return err
	}
	return f.pass(b)
}
