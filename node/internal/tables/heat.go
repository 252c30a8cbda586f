package tables

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/hotkey"
	"github.com/weirstream/weir/flowengine/rowcodec"
	"github.com/weirstream/weir/flowengine/rowkey"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// samples is about how many of a table's reads and writes a node looks at in a second, however many there are.
const samples = 256

// sampler picks reads and writes at random.
type sampler struct {
	// Each operation is picked with a chance of one in stride+1, and count has those since it was set.
	stride, count atomic.Int64
	// mu guards since, and every part's heat.
	mu    sync.Mutex
	since time.Time
}

// heat is the values that the first column of the key has had in a part's recent reads and writes.
type heat = hotkey.Recent

// sample may count a row that has been read or written, if the span that was asked for has no other leading value.
func (r *replica) sample(l *layout, asked partition.Span, key, row []byte) {
	s := &r.sampler
	count, weight := s.count.Add(1), s.stride.Load()+1
	if rand.Int64N(weight) != 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if elapsed := now.Sub(s.since).Seconds(); elapsed >= 1 || count >= 2*samples*weight {
		s.stride.Store(int64(float64(count) / elapsed / samples))
		s.count.Store(0)
		s.since = now
	}
	leading := l.keyspace.Columns[0]
	wanted := make([]bool, len(l.table.Fields))
	wanted[leading] = true
	decoder := rowcodec.NewDecoder(l.table.Fields, wanted)
	if decoder.Add(row) != nil {
		return // The statement will say so.
	}
	value := []*column.Vector{decoder.Batch.Cols[leading]}
	encoded, prefix := rowkey.Append(nil, value, 0), 2*min(l.keyspace.Prefixes, 1)
	if shared, _ := asked.Meet(partition.Prefixed(key[:min(prefix+len(encoded), len(key))])); !shared.Equal(asked) {
		return
	}
	var one hotkey.Summary
	one.Add(partition.Hash(encoded), value, 0, float64(weight))
	p := l.parts[l.Locate(key)]
	if p.heat == nil {
		p.heat = &heat{}
	}
	p.heat.Merge(one.Top(1), now)
}

// addHotKeys adds those of a layout's parts to an answer.
func (r *replica) addHotKeys(l *layout, to *peerv1.InspectResponse) {
	r.sampler.mu.Lock()
	defer r.sampler.mu.Unlock()
	for _, p := range l.parts {
		if p.heat == nil {
			continue
		}
		// Merging nothing lets old counts fade.
		p.heat.Merge(hotkey.Tally{}, time.Now())
		top := p.heat.Top()
		to.Operations += top.Rows
		for _, k := range top.Keys {
			to.HotKeys = append(to.HotKeys, &peerv1.HotKey{Text: valid(k.Text), Operations: k.Rows, Partition: uint32(p.id)})
		}
	}
}
