package query

import (
	"cmp"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/operator"
	"github.com/weirstream/weir/internal/extsort"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Rows go through a statement in batches that stay in a core's cache.
const (
	batchRows  = 1024
	batchBytes = 256 << 10
)

// run is a statement at its gateway. Runs are used again, with their programs and buffers.
type run struct {
	*Statement
	env    Env
	args   expr.Arguments
	result Result
	// programs compute the expressions that read no column.
	programs map[*expr.Expr]*expr.Program

	// Each of these is made at its first use.
	finder *finder
	gather *gather
	loader *loader
}

func (s *Statement) begin(env Env, args []*column.Vector) *run {
	r, ok := s.runs.Get().(*run)
	if !ok {
		r = &run{Statement: s, programs: map[*expr.Expr]*expr.Program{}}
	}
	env.Memory = cmp.Or(env.Memory, DefaultMemory) / max(s.holders, 1)
	r.env, r.args, r.result = env, expr.Arguments{Values: args, Now: time.Now().UnixMicro()}, Result{}
	return r
}

// end lets the run be used again, unless an error may have left rows in it.
func (r *run) end(err error) Result {
	result := r.result
	if err == nil {
		r.env, r.args.Values = Env{}, nil
		r.runs.Put(r)
	}
	return result
}

func (r *run) newSorter() *extsort.Sorter { return extsort.New(r.env.Scratch, r.env.Memory) }

// free closes a sorter, if there is one. Its file has no name and is not read again, so an error loses nothing.
func free(s *extsort.Sorter) {
	if s != nil {
		_ = s.Close()
	}
}

// oneRow is what an expression that reads no column is computed over.
var oneRow = &column.Batch{Len: 1}

// value computes such an expression. The result is valid until it is computed again.
func (r *run) value(e *expr.Expr) (*column.Vector, error) {
	if v, ok := e.AsConstant(); ok {
		return v, nil
	} else if i, ok := e.AsArgument(); ok {
		return r.args.Values[i], nil
	}
	p := r.programs[e]
	if p == nil {
		p = expr.CompileWith(e, &r.args)
		r.programs[e] = p
	}
	return eval(p, oneRow)
}

// eval fails at the first row that cannot be computed.
func eval(p *expr.Program, b *column.Batch) (*column.Vector, error) {
	v, faults := p.Eval(b)
	if len(faults) > 0 {
		return nil, refuse(operator.Rejection{Code: faults[0].Code(), Reason: faults[0].Reason()})
	}
	return v, nil
}

// refuse is a statement's operator.Env.Reject.
func refuse(r operator.Rejection) error {
	err := &sqlstate.Error{Code: r.Code, Message: r.Reason}
	if r.Code == sqlstate.UndefinedFunction {
		err.Hint = "connect to a node whose binary registers it, and start every node from such a binary"
	}
	return err
}

// end is embedded by the last operator of a chain. Statements have no watermarks.
type end struct{}

func (end) Advance(int64) error { return nil }
func (end) Flush() error        { return nil }

// sink is an operator that only takes rows.
type sink struct {
	end
	take func(*operator.Batch) error
}

func (s sink) Process(b *operator.Batch) error { return s.take(b) }

// each calls take with every record of a sorter, until it fails.
func each(s *extsort.Sorter, take func(key, value []byte) error) error {
	var failed error
	err := s.All(func(key, value []byte) bool {
		failed = take(key, value)
		return failed == nil
	})
	return cmp.Or(failed, err)
}
