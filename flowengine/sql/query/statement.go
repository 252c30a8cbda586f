// Package query owns the running of statements about stored rows: which keys they read, what
// runs where the rows are, and how the gateway gathers that. What a statement means is package
// plan's, and finding the rows' owners is the job of a stored.Rows.
package query

import (
	"context"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// Catalog is one version of what statements may name.
type Catalog struct {
	Table   plan.StoredTables
	Library catalog.Library
}

// DefaultMemory is that of an Env that does not say.
const DefaultMemory = 64 << 20

// Env is what a statement runs with.
type Env struct {
	Rows stored.Rows
	// Scratch is the directory for what does not fit in Memory, which is in bytes.
	Scratch string
	Memory  int64
	// Stale is how old the rows that a SELECT reads may be. A write reads only current ones.
	Stale time.Duration
}

// Result is what a statement has done.
type Result struct {
	// Count is of the rows given or changed, even if it then failed.
	Count int64
	Stale stored.Staleness
}

// Statement is one that has been planned against a Catalog. Any number of goroutines may run it at once.
type Statement struct {
	Params []column.Type
	// Fields are the columns of the result, or those that a COPY takes. Other writes have none.
	Fields []column.Field

	plan    *plan.Statement
	explain bool
	// source is the part of a recipe that is the same for every run.
	source    []byte
	arguments []column.Field
	// bare is the task of an insert whose editor needs no arguments.
	bare task
	split
	// holders counts what holds rows at the gateway, and so shares the memory.
	holders int64

	runs, sieves, changers sync.Pool
}

// Prepare plans a SELECT, INSERT, UPDATE, DELETE or COPY, or an EXPLAIN of one. hints may have the
// types of parameters; one that is missing or zero is found from its surroundings.
func Prepare(script *syntax.Script, statement syntax.Statement, c Catalog, hints []column.Type) (*Statement, error) {
	explain, explains := statement.(*syntax.Explain)
	if explains {
		statement = explain.Of
	}
	p, err := plan.NewStatement(script, statement, c.Table, c.Library, hints)
	if err != nil {
		return nil, err
	}
	s := newStatement(p, sourceOf(script, statement, p))
	if s.explain = explains; explains {
		s.Fields = []column.Field{{Name: "QUERY PLAN", Type: textType}}
	}
	return s, nil
}

var textType = column.Of(column.Text)

func newStatement(p *plan.Statement, from source) *Statement {
	s := &Statement{Params: p.Params, Fields: p.Fields, plan: p, source: from.encoded()}
	s.bare.Statement = s
	for _, t := range p.Params {
		s.arguments = append(s.arguments, column.Field{Type: t})
	}
	if p.Query != nil {
		s.split = newSplit(p.Query)
	}
	for _, stage := range s.gathered {
		if stage.Group != nil || stage.Order != nil {
			s.holders++
		}
	}
	if p.Target != nil {
		s.holders++
	}
	return s
}

// Run runs any statement but a COPY. args has one row for each of Params, and is not kept. emit
// takes the rows of a SELECT or an EXPLAIN, in batches that are its own only until it returns.
func (s *Statement) Run(ctx context.Context, env Env, args []*column.Vector, emit func(*column.Batch) error) (Result, error) {
	if err := s.check(args); err != nil {
		return Result{}, err
	}
	r := s.begin(env, args)
	var err error
	switch p := s.plan; {
	case s.explain:
		err = r.explain(emit)
	case p.Target == nil:
		r.result.Count, err = r.query(ctx, env.Stale, emit)
	case p.Copied != nil:
		err = sqlstate.Errorf(sqlstate.FeatureNotSupported, "COPY FROM STDIN needs a client that sends its rows, such as psql")
	case p.Inserts:
		err = r.insert(ctx)
	default:
		err = r.change(ctx)
	}
	return r.end(err), err
}

func (s *Statement) check(args []*column.Vector) error {
	if len(args) != len(s.Params) {
		return sqlstate.Errorf(sqlstate.UndefinedParameter, "the statement has %d parameters, and was given %d", len(s.Params), len(args))
	}
	for i, arg := range args {
		if arg.Type != s.Params[i] || arg.Len() != 1 {
			return sqlstate.Errorf(sqlstate.DatatypeMismatch, "$%d must be one %s, and is %d of %s", i+1, s.Params[i], arg.Len(), arg.Type)
		}
	}
	return nil
}
