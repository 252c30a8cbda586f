package operator

import (
	"slices"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// Ranking numbers the rows of each key in an order, and keeps the first. Pack stands before the
// exchange, and Final after it. The output has the Columns and then the number, and if it is
// Updating, a last column that is always false, since a row is replaced but never deleted.
//
// Rows that tie are ordered by their bytes, so that ROW_NUMBER does not depend on their arrival.
type Ranking struct {
	Func RankFunc
	Kind RankKind
	// Keys are the input's columns of PARTITION BY, and Columns those that are kept, which have these Types.
	Keys, Columns []int
	Types         []column.Type
	Order         []rowkey.SortKey
	// Time is the column of the event time, or NoTime if it is Updating.
	Time int
	// Limit is the greatest number that is wanted, or 0 for all.
	Limit int64
	// TTL is for how long, in event time, the Earliest row of a key keeps others out; 0 is for ever.
	TTL int64
}

// RankFunc says how rows that tie are numbered.
type RankFunc string

// The functions.
const (
	RowNumber RankFunc = "row_number"
	Rank      RankFunc = "rank"
	DenseRank RankFunc = "dense_rank"
)

// RankKind says when a row's number is known.
type RankKind uint8

const (
	// InWindow ranks a window's rows when it closes.
	InWindow RankKind = iota
	// Earliest gives each key's first row by event time, once the watermark has passed it.
	Earliest
	// Updating gives, at each barrier, the places that have a new row.
	Updating
)

// Shapes returns the shape of each space of Final's state.
func (r Ranking) Shapes() []state.Shape {
	if r.Kind == Earliest {
		return r.earliestShapes()
	}
	return []state.Shape{r.shortlist().shape()}
}

// Final returns the half that stands after the exchange.
func (r Ranking) Final(env Env) Operator {
	types := append(slices.Clone(r.Types), column.Of(column.Int64))
	if r.Kind == Updating {
		types = append(types, column.Of(column.Bool))
	}
	out := numbered{Ranking: r, Env: env, out: Batch{Batch: column.NewBatch(types...)}}
	switch r.Kind {
	case Earliest:
		return newEarliest(out)
	case Updating:
		return &standings{ranks{out, r.shortlist()}}
	default:
		return &ranks{out, r.shortlist()}
	}
}

// numbered is what every kind has after the exchange.
type numbered struct {
	Ranking
	Env
	out Batch
}

func (n *numbered) Flush() error { return n.Next.Flush() }

// add makes a result of a stored row.
func (n *numbered) add(row []byte, number int64) error {
	rowcodec.Decode(n.out.Cols[:len(n.Types)], row)
	for _, col := range n.out.Cols[len(n.Types):] {
		col.Ints, number = append(col.Ints, number), 0
	}
	if n.out.Len++; n.out.full() {
		return n.out.emit(n.Next)
	}
	return nil
}

// rankPack encodes rows as entrants. It leaves out those that are worse than enough of what it has
// sent, so that a key with many rows does not send them all to one thread.
type rankPack struct {
	Operator
	Ranking
	list *shortlist
	// sent has a list for each key and time, of entrants with no row. It may forget at any time.
	sent       *state.Table
	sampler    *hotkey.Sampler
	keys, cols []*column.Vector
	key, order []byte
	scratch    []byte
	out        Batch
}

// Pack returns the half that stands before the exchange. Its output is Keyed.
func (r Ranking) Pack(env Env) Operator {
	p := &rankPack{Operator: env.Next, Ranking: r, list: r.shortlist(), sampler: env.Sampler, out: NewKeyedBatch()}
	if r.Limit > 0 && r.Kind != Earliest {
		p.sent = state.NewTable(p.list.shape())
	}
	return p
}

func (p *rankPack) Process(b *Batch) error {
	p.keys, p.cols = pick(p.keys, b, p.Keys), pick(p.cols, b, p.Columns)
	p.sampler.Observe(p.keys, b.Len, p.place)
	out := p.out.Keyed()
	for row := range b.Len {
		var time int64
		if p.Time != NoTime {
			time = b.Cols[p.Time].Ints[row]
		}
		hash := p.place(row)
		if p.order = rowkey.AppendSorted(p.order[:0], p.Order, b.Cols, row); p.sent != nil && !p.stillCounts(hash, time) {
			continue
		}
		p.scratch = rowcodec.Append(p.scratch[:0], p.cols, row)
		out.Keys.Bytes = append(out.Keys.Bytes, p.key...)
		out.Values.Bytes = entrant{order: p.order, row: p.scratch}.append(out.Values.Bytes)
		p.out.endKeyed(hash, 0, time)
	}
	if p.sent != nil && p.sent.Used() >= partialBytes {
		p.sent.Reset()
	}
	return p.out.emit(p.Operator)
}

// place sets p.key to that of a row of the batch in hand, and returns its hash.
func (p *rankPack) place(row int) uint64 {
	p.key = rowkey.Append(p.key[:0], p.keys, row)
	return partition.Hash(p.key)
}

func (p *rankPack) stillCounts(hash uint64, time int64) bool {
	route, mixed := len(p.key), uint64(time)*0x9e3779b97f4a7c15
	p.key = le.AppendUint64(p.key, uint64(time))
	e, _ := p.sent.Insert(hash^mixed^mixed>>32, p.key, route)
	p.key, p.scratch = p.key[:route], entrant{order: p.order}.append(p.scratch[:0])
	return p.list.offer(p.sent, e, p.scratch)
}
