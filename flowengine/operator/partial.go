package operator

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// partialBytes is how much a partial aggregate holds before it lets go: about
// what stays in a core's cache.
const partialBytes = 512 << 10

// partial aggregates rows before the exchange, so that a key crosses once for
// many rows. It holds the watermark back for as long as it holds rows.
type partial struct {
	Grouping
	next    Operator
	accs    *accumulators
	sampler *hotkey.Sampler

	// Keys in these tables end in their pane's start and, in distinct, the size of their routing key.
	groups, distinct *state.Table
	// closes is the end of the earliest pane in them.
	closes    int64
	watermark int64

	// cols are the keys and the panes of the batch in hand.
	cols               []*column.Vector
	keys, panes        *column.Vector
	entries, arguments []state.Entry
	rows               []int32
	present            []int32
	out                Batch
}

const paneSize = partition.IntSize

// Partial returns the half that stands before the exchange. Its output is Keyed.
func (g Grouping) Partial(env Env) Operator {
	accs := g.accumulators()
	return &partial{
		Grouping: g, next: env.Next, accs: accs, sampler: env.Sampler, closes: never, watermark: NoWatermark,
		groups: state.NewTable(accs.shape), distinct: state.NewTable(state.Shape{}), out: NewKeyedBatch(),
		keys: column.NewVector(column.Of(column.Text)), panes: column.NewVector(column.Of(column.Int64)),
	}
}

func (p *partial) Process(b *Batch) error {
	if b.Len == 0 {
		return nil
	}
	times := b.Cols[len(b.Cols)-1]
	p.findGroups(b.Cols[:len(p.Keys)], times.Ints)
	if p.sampler != nil {
		p.sampler.Observe(b.Cols[:len(p.Keys)], b.Len, p.place)
	}
	for len(p.rows) < b.Len {
		p.rows = append(p.rows, int32(len(p.rows)))
	}
	all := p.rows[:b.Len]
	p.accs.layout.cols = b.Cols
	for i, call := range p.Aggregates {
		rows := all
		if call.Guard != NoArg {
			rows = p.notNull(b.Cols[call.Guard], all)
		}
		switch {
		case call.Arg == NoArg:
			p.accs.all[i].update(p.groups, p.entries, nil, rows)
		case call.Distinct:
			p.addDistinct(i, b.Cols[call.Arg:call.Arg+1], rows)
		default:
			p.accs.all[i].update(p.groups, p.entries, b.Cols[call.Arg], rows)
		}
	}
	if p.Session {
		p.accs.first.update(p.groups, p.entries, times, all)
		p.accs.last.update(p.groups, p.entries, times, all)
	}
	if p.groups.Used()+p.distinct.Used() >= partialBytes {
		return p.release()
	}
	return nil
}

// findGroups sets p.entries to each row's group.
func (p *partial) findGroups(keys []*column.Vector, times []int64) {
	p.cols = append(append(p.cols[:0], keys...), p.panes)
	if one := p.findPanes(times); one && len(keys) == 0 {
		rowkey.Encode(p.keys, p.cols, 1)
		group := p.groups.InsertAll(p.entries, p.keys, paneSize)[0]
		p.entries = fill(p.entries, group, len(times))
		return
	}
	rowkey.Encode(p.keys, p.cols, len(times))
	p.entries = p.groups.InsertAll(p.entries, p.keys, paneSize)
}

// findPanes sets p.panes to the start of each row's, and reports whether they are all one.
func (p *partial) findPanes(times []int64) (one bool) {
	first := column.Floor(slices.Min(times), p.Slide)
	second, third := first+p.Slide, first+2*p.Slide
	p.closes = min(p.closes, second)
	panes, last := slices.Grow(p.panes.Ints[:0], len(times))[:len(times)], first
	for row, time := range times {
		// Most batches lie in two panes, which can be told apart with no division and no branch.
		pane := first + p.Slide&((second-1-time)>>63)
		if time >= third {
			pane = column.Floor(time, p.Slide)
		}
		panes[row], last = pane, max(last, pane)
	}
	p.panes.Ints = panes
	return last == first
}

// place returns the hash of the routing key of a row whose group has been found.
func (p *partial) place(row int) uint64 {
	route, _ := splitPane(p.groups.Key(p.entries[row]))
	return partition.Hash(route)
}

func (p *partial) notNull(arg *column.Vector, all []int32) []int32 {
	if len(arg.Nulls) == 0 {
		return all
	}
	p.present = p.present[:0]
	for _, row := range all {
		if !arg.Nulls.Has(int(row)) {
			p.present = append(p.present, row)
		}
	}
	return p.present
}

// addDistinct notes the arguments of a DISTINCT aggregate. They reach its
// accumulator only in Final, which sees them all.
func (p *partial) addDistinct(aggregate int, arg []*column.Vector, rows []int32) {
	keys := p.keys
	keys.Reset()
	for _, row := range rows {
		group := p.groups.Key(p.entries[row])
		route := len(group) - paneSize
		key := le.AppendUint32(append(keys.Bytes, group[:route]...), uint32(aggregate))
		keys.Bytes = le.AppendUint32(append(rowkey.Append(key, arg, int(row)), group[route:]...), uint32(route))
		keys.EndText()
	}
	p.arguments = p.distinct.InsertAll(p.arguments, keys, 0)
}

func splitPane(key []byte) ([]byte, int64) {
	at := len(key) - paneSize
	pane := partition.KeyReader(key[at:])
	return key[:at], pane.Int()
}

func (p *partial) Advance(watermark int64) error {
	if p.watermark = watermark; watermark >= p.closes || p.groups.Len() == 0 {
		return p.release()
	}
	return nil
}

func (p *partial) Flush() error {
	if err := p.release(); err != nil {
		return err
	}
	return p.next.Flush()
}

// release sends on all that is held, and then the watermark.
func (p *partial) release() error {
	out := p.out.Keyed()
	for e := range p.groups.All() {
		key, pane := splitPane(p.groups.Key(e))
		out.Keys.Bytes = append(out.Keys.Bytes, key...)
		out.Values.Bytes = append(append(out.Values.Bytes, p.groups.Value(e)...), p.groups.Tail(e)...)
		p.out.endKeyed(partition.Hash(key), groupSpace, pane)
	}
	for e := range p.distinct.All() {
		key := p.distinct.Key(e)
		route := le.Uint32(key[len(key)-4:])
		key, pane := splitPane(key[:len(key)-4])
		out.Keys.Bytes = append(out.Keys.Bytes, key...)
		out.Values.Bytes = le.AppendUint32(out.Values.Bytes, route)
		p.out.endKeyed(partition.Hash(key[:route]), distinctSpace, pane)
	}
	if p.out.Len > 0 {
		p.groups.Reset()
		p.distinct.Reset()
		p.closes = never
	}
	if err := p.out.emit(p.next); err != nil {
		return err
	}
	return p.next.Advance(p.watermark)
}
