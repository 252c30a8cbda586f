package query

import (
	"context"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
)

// change runs an UPDATE or a DELETE. Unless it names one key, it first scans for its keys, which
// brings out its errors before any row is written. The editor then looks at each row as it is by then.
func (r *run) change(ctx context.Context) (err error) {
	scan, _ := r.find(0)
	if len(scan.Spans) == 0 {
		return nil
	}
	scan.Task = r.newTask(0)
	write := stored.Write{Table: scan.Table, Task: scan.Task}
	if isPoint(scan) {
		key := scan.Spans[0].From
		write.Rows = func(yield func(key, row []byte) bool) error {
			yield(key, nil)
			return nil
		}
	} else {
		keys := r.newSorter()
		defer free(keys)
		_, err := r.env.Rows.Scan(ctx, scan, func(page []byte) (_ bool, err error) {
			for len(page) > 0 && err == nil {
				var key []byte
				key, page = rowcodec.CutSized(page)
				err = keys.Add(key, nil)
			}
			return err == nil, err
		})
		if err != nil || keys.Len() == 0 {
			return err
		}
		// A row whose term changes during a scan of an index may be met twice.
		write.Rows = func(yield func(key, row []byte) bool) error {
			return firsts(keys, func(key, _ []byte) bool { return yield(key, nil) })
		}
	}
	r.result.Count, err = r.env.Rows.Write(ctx, write)
	return err
}

func isPoint(s stored.Scan) bool { return s.Index == nil && len(s.Spans) == 1 && s.Spans[0].Single() }

// Expire deletes the rows of a table that were Written before a time, and returns how many.
func Expire(ctx context.Context, env Env, t *stored.Table, before time.Time) (int64, error) {
	s, err := expiry(t)
	if err != nil {
		return 0, err
	}
	result, err := s.Run(ctx, env, []*column.Vector{{Type: s.Params[0], Ints: []int64{before.UnixMicro()}}}, nil)
	return result.Count, err
}

func expiry(t *stored.Table) (*Statement, error) {
	if t.Written < 0 {
		return nil, sqlstate.Errorf(sqlstate.WrongObjectType, "%s does not note when its rows were written, so none can expire", t.Name)
	}
	return newStatement(plan.Expiry(t), source{kind: fromExpiry, text: t.Name}), nil
}
