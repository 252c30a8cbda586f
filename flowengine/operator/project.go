package operator

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
)

type project struct {
	narrower
	reject   func(Rejection) error
	names    []string
	programs []*expr.Program
	result   Batch
	faulty   column.Bitmap
}

// NewProject returns an operator that computes a column from each expression.
// The names are for the reasons of the rows that cannot be computed.
func NewProject(exprs []*expr.Expr, names []string, env Env) Operator {
	p := &project{Operator: env.Next, reject: env.Reject, names: names}
	for _, e := range exprs {
		p.programs = append(p.programs, expr.CompileWith(e, env.Arguments))
	}
	p.result.Cols = make([]*column.Vector, len(exprs))
	return p
}

func (p *project) Process(b *Batch) error {
	p.result.Len, p.result.Origin, p.result.Rows = b.Len, b.Origin, b.Rows
	p.faulty = p.faulty[:0]
	for i, program := range p.programs {
		var faults []expr.Fault
		p.result.Cols[i], faults = program.Eval(&b.Batch)
		for _, fault := range faults {
			if p.faulty.Has(int(fault.Row)) {
				continue
			}
			p.faulty.Set(int(fault.Row))
			if err := p.reject(b.faulted(p.names[i], fault)); err != nil {
				return err
			}
		}
	}
	return p.passExcept(&p.result, p.faulty)
}
