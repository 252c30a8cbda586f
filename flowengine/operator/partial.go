package operator

import (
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

	// Keys in these tables end in their pane's start, which is mixed into the hash too.
	groups, distinct *state.Table
	// closes is the end of the earliest pane in them.
	closes    int64
	watermark int64

	key     []byte
	entries []state.Entry
	rows    []int32
	present []int32
	out     Batch
}

const paneSize = 8

func mixPane(hash uint64, pane int64) uint64 {
	mixed := uint64(pane) * 0x9e3779b97f4a7c15
	return hash ^ mixed ^ mixed>>32
}

// Partial returns the half that stands before the exchange. Its output is Keyed.
func (g Grouping) Partial(env Env) Operator {
	accs := g.accumulators()
	return &partial{
		Grouping: g, next: env.Next, accs: accs, sampler: env.Sampler, closes: never, watermark: NoWatermark,
		groups: state.NewTable(accs.shape), distinct: state.NewTable(wordShape), out: NewKeyedBatch(),
	}
}

func (p *partial) Process(b *Batch) error {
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
	entries, key := p.entries[:0], p.key
	var pane, end int64
	for row, time := range times {
		if time < pane || time >= end {
			pane = column.Floor(time, p.Slide)
			end = pane + p.Slide
			p.closes = min(p.closes, end)
		} else if len(keys) == 0 {
			entries = append(entries, entries[row-1])
			continue
		}
		key = rowkey.Append(key[:0], keys, row)
		route, hash := len(key), mixPane(partition.Hash(key), pane)
		key = le.AppendUint64(key, uint64(pane))
		group, _ := p.groups.Upsert(hash, key, route)
		entries = append(entries, group)
	}
	p.entries, p.key = entries, key
}

// place returns the hash of the routing key of a row whose group has been found.
func (p *partial) place(row int) (hash uint64, ok bool) {
	_, pane := splitPane(p.groups.Key(p.entries[row]))
	return mixPane(p.groups.Hash(p.entries[row]), pane), true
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
	for _, row := range rows {
		group := p.entries[row]
		route, pane := splitPane(p.groups.Key(group))
		p.key = le.AppendUint32(append(p.key[:0], route...), uint32(aggregate))
		p.key = le.AppendUint64(rowkey.Append(p.key, arg, int(row)), uint64(pane))
		e, _ := p.distinct.Upsert(partition.Hash(p.key), p.key, len(route))
		only.set(p.distinct.Value(e), int64(mixPane(p.groups.Hash(group), pane)))
	}
}

func splitPane(key []byte) ([]byte, int64) {
	at := len(key) - paneSize
	return key[:at], int64(le.Uint64(key[at:]))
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
		p.out.endKeyed(mixPane(p.groups.Hash(e), pane), groupSpace, pane)
	}
	for e := range p.distinct.All() {
		key, pane := splitPane(p.distinct.Key(e))
		route := p.distinct.Route(e)
		out.Keys.Bytes = append(out.Keys.Bytes, key[:route]...)
		out.Values.Bytes = append(out.Values.Bytes, key[route:]...)
		p.out.endKeyed(uint64(only.get(p.distinct.Value(e))), distinctSpace, pane)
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
