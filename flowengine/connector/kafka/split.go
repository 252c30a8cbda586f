package kafka

import (
	"time"

	"github.com/weirstream/weir/flowengine/connector"
)

// split is a partition, with the records that have been fetched and not yet read.
type split struct {
	name      string
	partition int32
	// fetcher is nil for one that is only listed. Its lock guards the rest.
	fetcher *fetcher

	// read is before the queue, and fetched after it.
	read, fetched position
	queue         []*block
	// queued is the bytes in the queue.
	queued int
	wake   func()

	leader int32
	// end is the offset up to which all transactions were decided, at the last fetch.
	end int64
	// lineBytes is the mean size of the last lines. Only the reader uses it.
	lineBytes int
	// packing is by how much the last records were compressed, and batchBytes is the size of
	// their largest batch. Only the leader's goroutine uses these.
	packing    float64
	batchBytes int
	// heard is when the last record came, or reading began. silent says that a broker has
	// since confirmed, an idle timeout later, that there is no other.
	heard  time.Time
	silent bool
	// behind says that there are records past fetched, if only in a transaction that is still open.
	behind bool
}

func (s *Source) newSplit(partition int32, at position) *split {
	return &split{name: splitName(s.Topic, partition), partition: partition, read: at, fetched: at, leader: noLeader, packing: 1, heard: time.Now()}
}

func (sp *split) Name() string { return sp.name }

// Position needs no lock: only Read changes it.
func (sp *split) Position() []byte { return sp.read.encode() }

func (sp *split) Remaining() int64 {
	if sp.fetcher == nil {
		return 0
	}
	sp.fetcher.mu.Lock()
	defer sp.fetcher.mu.Unlock()
	return int64(sp.queued) + max(sp.end-sp.fetched.offset, 0)*int64(sp.lineBytes)
}

func (sp *split) Close() error {
	if sp.fetcher != nil {
		sp.fetcher.source.leave(sp)
	}
	return nil
}

func (sp *split) Read(buf []byte, limit int, wake func()) (connector.Chunk, error) {
	f := sp.fetcher
	f.start()
	// A block may turn out to have nothing from the position on.
	for {
		b, chunk, err := sp.head(wake)
		if chunk.Data = buf[:0]; b == nil {
			return chunk, err
		}
		// Only the reader touches the first block of the queue, so this needs no lock.
		m := &messages{split: sp.name, keepBreaks: f.source.KeepBreaks, offsets: make([]int64, 0, min(limit, b.bytes)/max(sp.lineBytes, 16)*9/8)}
		if f.source.Envelopes {
			m.envelope = &connector.Envelope{Topic: f.source.Topic, Partition: sp.partition}
		}
		chunk.Messages, chunk.Lost, b.lost = m, b.lost, ""
		if chunk.Data, err = b.take(chunk.Data, limit, &sp.read, m); b.empty() {
			sp.pop()
		}
		if len(m.offsets) > 0 {
			sp.lineBytes = len(chunk.Data) / len(m.offsets)
		}
		if err != nil || len(chunk.Data) > 0 || chunk.Lost != "" {
			return chunk, err
		}
	}
}

func (sp *split) pop() {
	sp.fetcher.mu.Lock()
	defer sp.fetcher.mu.Unlock()
	sp.queued -= sp.queue[0].bytes
	sp.queue[0], sp.queue = nil, sp.queue[1:]
	sp.fetcher.room.Broadcast()
}

// head returns the first block, or else how the split stands.
func (sp *split) head(wake func()) (*block, connector.Chunk, error) {
	f := sp.fetcher
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(sp.queue) > 0 {
		return sp.queue[0], connector.Chunk{}, nil
	}
	sp.wake = wake
	return nil, connector.Chunk{Silent: sp.heard, Unsure: !sp.silent, Expecting: sp.behind || f.failures[sp] != nil}, f.fatal
}

func (sp *split) learn(p parsed) {
	if p.unpacked > 0 {
		sp.packing, sp.batchBytes = float64(p.packed)/float64(p.unpacked), p.largest
	}
}

// appetite returns how much to ask a broker for, to get about so many bytes and at least a batch.
func (sp *split) appetite(bytes int) int32 {
	return int32(max(int(float64(bytes)*sp.packing), sp.batchBytes*9/8+batchOverhead))
}

// push queues a block, with the lock held.
func (sp *split) push(b *block) {
	if sp.fetched = b.next; b.empty() && b.lost == "" && len(sp.queue) > 1 {
		sp.queue[len(sp.queue)-1].next = b.next // Markers must not fill the queue of a split that is held back.
		return
	}
	if sp.queue, sp.queued = append(sp.queue, b), sp.queued+b.bytes; !b.empty() {
		sp.heard, sp.silent = time.Now(), false
	}
	sp.stir()
}

// stir has the reader woken, if it waits, once the lock is let go.
func (sp *split) stir() {
	if sp.wake != nil {
		sp.fetcher.wakes, sp.wake = append(sp.fetcher.wakes, sp.wake), nil
	}
}
