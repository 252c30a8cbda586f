// Package query owns the running of statements about stored rows: which keys they read, what
// runs where the rows are, and how the gateway gathers that. What a statement means is package
// plan's, and finding the rows' owners is the job of a stored.Rows.
package query

import (
	"context"
	"errors"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
)

// Catalog is one version of what statements may name.
type Catalog struct {
	// Table finds a stored table and its indexes, or says why there is none. others are the
	// further names that the statement could have meant.
	Table   func(script *syntax.Script, name syntax.Name, others []string) (*stored.Table, []*stored.Index, error)
	Library catalog.Library
}

// Env is what a statement runs with.
type Env struct {
	Rows stored.Rows
	// Scratch is the directory for what does not fit in Memory, which is in bytes.
	Scratch string
	Memory  int64
	// Stale is how old the rows that a SELECT reads may be.
	Stale time.Duration
}

// Result is what a statement has done.
type Result struct {
	// Count is of the rows given or changed.
	Count int64
	Stale stored.Staleness
}

// Statement is a prepared one. Any number of goroutines may run it at once.
type Statement struct {
	Params []column.Type
	// Fields are the columns of the result, or those that a COPY takes.
	Fields []column.Field
}

var errUnbuilt = errors.New("not built")

// Prepare plans a statement.
func Prepare(script *syntax.Script, s syntax.Statement, c Catalog, hints []column.Type) (*Statement, error) {
	return nil, errUnbuilt
}

// Run runs it.
func (s *Statement) Run(ctx context.Context, env Env, args []*column.Vector, emit func(*column.Batch) error) (Result, error) {
	return Result{}, errUnbuilt
}

// Loader is a COPY.
type Loader struct{}

// Load begins a COPY.
func (s *Statement) Load(env Env) *Loader { return nil }

// Add takes rows.
func (l *Loader) Add(b *column.Batch, line int64) error { return errUnbuilt }

// Commit writes them.
func (l *Loader) Commit(ctx context.Context) (int64, error) { return 0, errUnbuilt }

// Close frees it.
func (l *Loader) Close() {}

// Tasks makes tasks.
type Tasks struct{}

// NewTasks returns one.
func NewTasks(c Catalog) *Tasks { return nil }

// Make makes one.
func (t *Tasks) Make(recipe []byte) (stored.Task, error) { return nil, errUnbuilt }

// Expire deletes old rows.
func Expire(ctx context.Context, env Env, t *stored.Table, before time.Time) (int64, error) {
	return 0, errUnbuilt
}
