package query

import (
	"context"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/expr"
)

// Loader is a COPY under way. It writes nothing before Commit.
type Loader struct {
	loader   *loader
	programs []*expr.Program
	whole    column.Batch
}

// Load begins a statement that is a COPY. The caller must Close it.
func (s *Statement) Load(env Env) *Loader {
	r := s.begin(env, nil)
	l := &Loader{loader: r.load(), whole: column.Batch{Cols: make([]*column.Vector, len(s.plan.Copied))}}
	l.loader.rows = r.newSorter()
	for _, e := range s.plan.Copied {
		l.programs = append(l.programs, expr.CompileWith(e, &r.args))
	}
	return l
}

// Add checks some rows with the statement's Fields. Errors count their lines on from that of the first, which is at least 1.
func (l *Loader) Add(b *column.Batch, line int64) (err error) {
	l.whole.Len = b.Len
	for i, p := range l.programs {
		if l.whole.Cols[i], err = eval(p, b); err != nil {
			return l.loader.onLine(err, line)
		}
	}
	return l.loader.add(&l.whole, line)
}

// Commit writes the rows, and returns how many it has, even if it then fails.
func (l *Loader) Commit(ctx context.Context) (int64, error) {
	err := l.loader.commit(ctx)
	return l.loader.result.Count, err
}

// Close frees the rows. It may be called again.
func (l *Loader) Close() { l.loader.close() }
