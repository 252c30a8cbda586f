package kafka

import (
	"errors"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// parsed is what came of an answer for one partition.
type parsed struct {
	// records are the committed ones, and next is the offset after what was parsed.
	records []*kgo.Record
	next    int64
	// seen counts the records of any kind, with markers and aborted ones.
	seen int
	// packed and unpacked are their bytes before and after decompression, and batch is the most that one took before.
	packed, unpacked, batch int
}

// parser lends franz-go the memory for an answer's records, which are most of the garbage
// otherwise, and stops it when it has decompressed enough.
type parser struct {
	parsed
	slab   []kgo.Record
	enough int
}

var (
	parsers      = sync.Pool{New: func() any { return new(parser) }}
	decompressor = kgo.DefaultDecompressor()
	errEnough    = errors.New("enough has been decompressed")
)

// GetRecords implements kgo.PoolRecords.
func (p *parser) GetRecords(n int) []kgo.Record {
	if len(p.slab)+n > cap(p.slab) {
		p.slab = make([]kgo.Record, 0, max(n, 2*cap(p.slab)))
	}
	from := len(p.slab)
	p.slab = p.slab[:from+n]
	return p.slab[from:][:n:n]
}

// PutRecords implements kgo.PoolRecords.
func (*parser) PutRecords([]kgo.Record) {}

// Decompress implements kgo.Decompressor.
func (p *parser) Decompress(batch []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	if p.unpacked >= p.enough {
		return nil, errEnough
	}
	return decompressor.Decompress(batch, codec)
}

func (p *parser) count(m kgo.FetchBatchMetrics) {
	if m.NumRecords > 0 {
		p.seen, p.batch = p.seen+m.NumRecords, max(p.batch, m.CompressedBytes)
		p.packed, p.unpacked = p.packed+m.CompressedBytes, p.unpacked+m.UncompressedBytes
	}
}

// parse reads an answer's batches, until they have given enough bytes. Unless the answer is
// an error, it calls use, which must not keep the records.
func (c *client) parse(a ask, answer *kmsg.FetchResponseTopicPartition, enough int, use func(parsed)) error {
	p, _ := parsers.Get().(*parser)
	defer func() {
		clear(p.slab)
		*p = parser{slab: p.slab[:0]}
		parsers.Put(p)
	}()
	p.enough = enough
	options := kgo.ProcessFetchPartitionOpts{Offset: a.from.offset, IsolationLevel: kgo.ReadCommitted(), Topic: c.topic, Partition: a.partition, Pools: []kgo.Pool{p}}
	result, next := kgo.ProcessFetchPartition(options, answer, p, p.count)
	if result.Err != nil && !errors.Is(result.Err, errEnough) {
		return result.Err
	}
	p.records, p.next = result.Records, next
	use(p.parsed)
	return nil
}
