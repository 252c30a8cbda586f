package operator

import (
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/partition"
)

// panes is what all windows do after the exchange: keep partial aggregates by
// pane, and turn groups into rows.
type panes struct {
	Grouping
	Env
	accs   *accumulators
	key    []byte
	hashes []int64
	// args has a one-row column for each DISTINCT aggregate that reads its argument.
	args  []*column.Vector
	group [1]state.Entry
	out   Batch
}

func newPanes(g Grouping, env Env) panes {
	p := panes{Grouping: g, Env: env, accs: g.accumulators(), args: make([]*column.Vector, len(g.Aggregates))}
	types := append(slices.Clone(g.Keys), column.Of(column.Window), column.Of(column.Timestamp))
	for i, call := range g.Aggregates {
		types = append(types, p.accs.all[i].resultType())
		if call.Distinct && call.Func != "count" {
			p.args[i] = column.NewVector(call.ArgType)
		}
	}
	p.out.Batch = column.NewBatch(types...)
	return p
}

func (p *panes) Process(b *Batch) error {
	in := b.Keyed()
	for row, pane := range in.tables(p.State, p.hash(in)) {
		p.add(pane, in, row)
	}
	return nil
}

// hash returns the hashes of the whole keys of a batch from Partial, and keeps them for add.
func (p *panes) hash(in Keyed) []int64 {
	p.hashes = append(p.hashes[:0], in.Hashes.Ints...)
	for row, space := range in.Spaces.Ints {
		if state.Space(space) == distinctSpace {
			p.hashes[row] = int64(partition.Hash(in.Keys.Text(row)))
		}
	}
	return p.hashes
}

// add puts a row of that batch in the table for its space. It returns a DISTINCT argument that is new.
// The value of such a row is the size of its routing key.
func (p *panes) add(t *state.Table, in Keyed, row int) (e state.Entry, added bool) {
	hash, key, value := uint64(p.hashes[row]), in.Keys.Text(row), in.Values.Text(row)
	if width := p.accs.shape.Width; state.Space(in.Spaces.Ints[row]) == groupSpace {
		p.accs.merge(t, hash, key, value[:width], value[width:])
		return 0, false
	}
	if e, added = t.Insert(hash, key, int(le.Uint32(value))); added {
		only.set(t.Value(e), in.Hashes.Ints[row])
	}
	return e, added
}

func (p *panes) Flush() error { return p.Next.Flush() }

// groupOf returns the group, in groups, to which an entry of distinctSpace belongs.
func groupOf(groups, distinct *state.Table, e state.Entry) state.Entry {
	route := distinct.Route(e)
	group, _ := groups.Upsert(uint64(only.get(distinct.Value(e))), distinct.Key(e)[:route], route)
	return group
}

var firstRow = []int32{0}

// takeIn gives the argument in an entry of distinctSpace to its aggregate.
func (p *panes) takeIn(groups *state.Table, group state.Entry, distinct *state.Table, e state.Entry) {
	p.takeArgument(groups, group, distinct.Key(e)[distinct.Route(e):])
}

// takeArgument is takeIn for the rest of such an entry's key, after the routing key.
func (p *panes) takeArgument(groups *state.Table, group state.Entry, rest []byte) {
	i := le.Uint32(rest)
	if arg := p.args[i]; arg != nil {
		arg.Reset()
		rowkey.Decode(p.args[i:i+1], rest[distinctNumberSize:])
	}
	p.group[0] = group
	p.accs.all[i].update(groups, p.group[:], p.args[i], firstRow)
}

// emitGroup makes a row of a group in a window that has closed.
func (p *panes) emitGroup(t *state.Table, group state.Entry, start, end int64) error {
	if err := p.addGroup(t, group, start, end); err != nil || !p.out.full() {
		return err
	}
	return p.out.emit(p.Next)
}

// addGroup adds a group's row to out, or rejects it.
func (p *panes) addGroup(t *state.Table, group state.Entry, start, end int64) error {
	n := len(p.Keys)
	keys, window, time, results := p.out.Cols[:n], p.out.Cols[n], p.out.Cols[n+1], p.out.Cols[n+2:]
	rowkey.Decode(keys, t.Key(group))
	window.Wides, time.Ints = append(window.Wides, column.WindowOf(start, end)), append(time.Ints, end-1)
	overflow := ""
	for i, call := range p.Aggregates {
		if !p.accs.all[i].result(results[i], t.Value(group), t.Tail(group)) {
			overflow = strings.ToUpper(call.Func) + " overflows " + results[i].Type.String()
		}
	}
	if overflow != "" {
		r := p.out.Rejection(int32(p.out.Len), "", overflow)
		r.Code = sqlstate.NumericValueOutOfRange
		for _, col := range p.out.Cols {
			col.Truncate(p.out.Len)
		}
		return p.Reject(r)
	}
	p.out.Len++
	return nil
}

// advance fires the partitions that are due, then passes the watermark on, less lag.
func (p *panes) advance(watermark, lag int64, fire func(*state.Partition, int64) (int64, error)) error {
	if watermark <= p.Watermark {
		return nil
	}
	err := fireDue(p.State, watermark, func(part *state.Partition) (int64, error) { return fire(part, watermark) })
	if err != nil {
		return err
	}
	p.Watermark = watermark
	if err := p.out.emit(p.Next); err != nil {
		return err
	}
	return p.Next.Advance(watermark - lag)
}
