package operator

import (
	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/state"
)

// Settler is a keyed operator that emits at barriers.
type Settler interface {
	// Settle comes before the state's changes are taken.
	Settle() error
}

// updates is the second half of an Updating grouping. At each barrier it emits the groups that
// have changed, with one more column, which is true for those that no longer pass HAVING.
type updates struct {
	panes
	having *matcher // nil without HAVING
	// entries has the group of each row of out.
	entries []state.Entry
	passing []int32
	changes narrower
	marked  Batch
	gone    *column.Vector
}

// Updates returns that half. having may have no expression.
func (g Grouping) Updates(having Condition, env Env) Operator {
	u := &updates{panes: newPanes(g, env), changes: narrower{Operator: env.Next}, gone: column.NewVector(column.Of(column.Bool))}
	u.marked.Cols = append(append(u.marked.Cols, u.out.Cols...), u.gone)
	if having.Expr != nil {
		u.having = having.matcher(env)
	}
	return u
}

func (u *updates) Process(b *Batch) error {
	in := b.Keyed()
	for row, t := range in.tables(u.State, u.hash(in)) {
		if e, added := u.add(t, in, row); added {
			groups := u.State.Of(uint64(in.Hashes.Ints[row])).Table(groupSpace, 0)
			u.takeIn(groups, groupOf(groups, t, e), t, e)
		}
	}
	return nil
}

func (u *updates) Advance(watermark int64) error { return u.Next.Advance(watermark) }

func (u *updates) Settle() (err error) {
	for _, p := range u.State.Owned() {
		groups := p.Find(groupSpace, 0)
		if groups == nil {
			continue
		}
		groups.EachChange(func(e state.Entry) {
			if err != nil {
				return
			}
			if err = u.addGroup(groups, e, 0, 1); u.out.Len > len(u.entries) {
				u.entries = append(u.entries, e)
			}
			if err == nil && u.out.full() {
				err = u.release(groups)
			}
		})
		if err == nil && u.out.Len > 0 {
			err = u.release(groups)
		}
		if err != nil {
			return err
		}
	}
	return u.Next.Flush()
}

// release passes on the rows of out, less those that are not in the table and are not to be.
func (u *updates) release(groups *state.Table) (err error) {
	if u.having != nil {
		if u.passing, err = u.having.match(&u.out, u.passing); err != nil {
			return err
		}
	}
	passing := u.passing
	u.gone.Reset()
	u.changes.kept = u.changes.kept[:0]
	for row, e := range u.entries {
		shown, gone := &groups.Value(e)[u.accs.shown], int64(0)
		if len(passing) > 0 && int(passing[0]) == row {
			passing = passing[1:]
		} else if u.having != nil {
			gone = 1
		}
		if u.gone.Ints = append(u.gone.Ints, gone); gone == 0 || *shown != 0 {
			u.changes.kept = append(u.changes.kept, int32(row))
		}
		*shown = byte(1 - gone)
	}
	u.marked.Len, u.entries = u.out.Len, u.entries[:0]
	defer u.out.Reset()
	return u.changes.pass(&u.marked)
}
