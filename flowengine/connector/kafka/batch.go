package kafka

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/fault"
)

// Records are read where they lie in the broker's answer. Through franz-go's parser, which
// makes a struct of each, that costs as much as decoding their JSON; it is the oracle of FuzzAnswer.

// Places in a record batch, and bits of its attributes.
const (
	lengthAt, lengthEnd, magicAt, summedAt = 8, 12, 16, 21

	codecBits, appendTimeBit, transactionalBit, controlBit = 0x07, 0x08, 0x10, 0x20
)

var (
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
	decompressor = kgo.DefaultDecompressor()
	errMalformed = errors.New("a batch of records is damaged")
)

// parsed is what came of an answer for one partition.
type parsed struct {
	// batches are the committed ones, with their Records decompressed. The first may begin before the offset that was asked for.
	batches []kmsg.RecordBatch
	// next is the offset after what was parsed.
	next int64
	// seen counts the records of any kind, with markers and aborted ones.
	seen int
	// packed and unpacked are the batches' bytes before and after decompression, and largest is the most that one took before.
	packed, unpacked, largest int
}

// parse reads the batches of an answer for an offset, until they have given enough bytes.
func parse(answer *kmsg.FetchResponseTopicPartition, from int64, enough int) (p parsed, err error) {
	p.next = from
	aborts := newAborts(answer.AbortedTransactions)
	// An answer may end in the middle of a batch.
	for rest := answer.RecordBatches; len(rest) > magicAt && p.unpacked < enough; {
		size := lengthEnd + int(binary.BigEndian.Uint32(rest[lengthAt:]))
		if size > len(rest) {
			break
		}
		var b kmsg.RecordBatch
		if rest[magicAt] < 2 {
			return p, fault.Lasting(errors.New("its records are in a format from before Kafka 0.11, which Weir does not read"))
		} else if b.ReadFrom(rest[:size]) != nil || b.Magic != 2 || b.CRC != int32(crc32.Checksum(rest[summedAt:size], castagnoli)) {
			return p, errMalformed
		}
		// Compaction keeps a batch's last offset, even without its record.
		rest, p.seen, p.next = rest[size:], p.seen+int(b.NumRecords), max(p.next, b.FirstOffset+int64(b.LastOffsetDelta)+1)
		if aborts.hide(&b) || b.NumRecords == 0 {
			continue
		}
		packed := len(b.Records)
		if b.Records, err = decompressor.Decompress(b.Records, kgo.CompressionCodecType(b.Attributes&codecBits)); err != nil {
			return p, fmt.Errorf("%w: %w", errMalformed, err)
		}
		p.batches, p.packed, p.unpacked, p.largest = append(p.batches, b), p.packed+packed, p.unpacked+len(b.Records), max(p.largest, size)
	}
	return p, kerr.ErrorForCode(answer.ErrorCode)
}

// aborts has, for each producer, the first offsets of its aborted transactions whose markers have not been met, in order.
type aborts map[int64][]int64

func newAborts(all []kmsg.FetchResponseTopicPartitionAbortedTransaction) (a aborts) {
	if len(all) == 0 {
		return nil
	}
	a = aborts{}
	slices.SortFunc(all, func(x, y kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(x.FirstOffset, y.FirstOffset)
	})
	for _, t := range all {
		a[t.ProducerID] = append(a[t.ProducerID], t.FirstOffset)
	}
	return a
}

// hide must be shown each batch in turn. It reports whether that is a marker or was aborted.
func (a aborts) hide(b *kmsg.RecordBatch) bool {
	firsts, marker := a[b.ProducerID], b.Attributes&controlBit != 0
	aborted := b.Attributes&transactionalBit != 0 && len(firsts) > 0 && firsts[0] <= b.FirstOffset
	if aborted && marker && isAbort(*b) {
		a[b.ProducerID] = firsts[1:]
	}
	return aborted || marker
}

// isAbort reads a marker. Its key is its version and its type, in two bytes each, and an abort is type 0.
func isAbort(marker kmsg.RecordBatch) bool {
	var r record
	return r.cut(&marker) && len(r.key) >= 4 && binary.BigEndian.Uint16(r.key[2:]) == 0
}

// record points into its batch.
type record struct {
	offset, millis      int64
	key, value, headers []byte
}

// cut takes the first record off a batch, and reports whether it was well-formed.
func (r *record) cut(b *kmsg.RecordBatch) bool {
	all := b.Records
	size, at := varint(all, 0)
	if size < 0 || size > int64(len(all)-at) {
		return false
	}
	fields := all[:at+int(size)]
	b.Records = all[len(fields):]
	millis, at := varint(fields, at+1) // The record's attributes are unused.
	delta, at := varint(fields, at)
	r.key, at = sized(fields, at)
	r.value, at = sized(fields, at)
	if r.offset, r.millis = b.FirstOffset+delta, b.FirstTimestamp+millis; b.Attributes&appendTimeBit != 0 {
		r.millis = b.MaxTimestamp
	}
	r.headers = fields[min(at, len(fields)):]
	return at <= len(fields)
}

// varint returns the one at a place in data, and the next place. After a fault, that is past the end.
func varint(data []byte, at int) (value int64, next int) {
	var zigzag uint64
	for shift := 0; at < len(data); shift += 7 {
		c := data[at]
		if at, zigzag = at+1, zigzag|uint64(c&0x7f)<<(shift&63); c < 0x80 {
			return int64(zigzag>>1) ^ -int64(zigzag&1), at
		}
	}
	return 0, len(data) + 1
}

// sized does the same for bytes that follow their size, and gives nil for a null.
func sized(data []byte, at int) (value []byte, next int) {
	size, at := varint(data, at)
	if size < 0 {
		return nil, at
	} else if size > int64(len(data)-at) {
		return nil, len(data) + 1
	}
	return data[at:][:size], at + int(size)
}

func (r *record) readHeaders() (headers []connector.Header) {
	fields := kbin.Reader{Src: r.headers}
	for range fields.VarintArrayLen() {
		headers = append(headers, connector.Header{Name: fields.VarintString(), Value: fields.VarintBytes()})
	}
	return headers
}
