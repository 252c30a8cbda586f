package kafka

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/flowengine/connector"
)

// randomLog returns a partition with every compression, gaps as compaction leaves them, and
// the interleaved transactions of three producers. It may be cut off in the middle of a batch.
func randomLog(random *rand.Rand) *kmsg.FetchResponseTopicPartition {
	answer, open, offset := &kmsg.FetchResponseTopicPartition{}, map[int64]int64{}, int64(0)
	some := func() []byte { return [][]byte{nil, {}, []byte("{}"), []byte("{\n}\n")}[random.IntN(4)] }
	for range random.IntN(30) {
		b := kmsg.RecordBatch{FirstOffset: offset, Magic: 2, FirstTimestamp: random.Int64N(1000), MaxTimestamp: 5000, ProducerID: random.Int64N(4) - 1}
		add := func(r kmsg.Record) {
			r.Length = int32(len(r.AppendTo(nil)) - 1)
			b.Records, b.NumRecords = r.AppendTo(b.Records), b.NumRecords+1
		}
		if first, ok := open[b.ProducerID]; ok && random.IntN(2) == 0 {
			verdict := byte(random.IntN(2))
			if verdict == 0 {
				answer.AbortedTransactions = append(answer.AbortedTransactions, kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: b.ProducerID, FirstOffset: first})
			}
			delete(open, b.ProducerID)
			b.Attributes = transactionalBit | controlBit
			add(kmsg.Record{Key: []byte{0, 0, 0, verdict}})
		} else {
			if b.Attributes = appendTimeBit * int16(random.IntN(2)); b.ProducerID >= 0 {
				if b.Attributes |= transactionalBit; !ok {
					open[b.ProducerID] = offset
				}
			}
			b.LastOffsetDelta = random.Int32N(5)
			for delta := range b.LastOffsetDelta + 1 {
				if random.IntN(4) > 0 {
					add(kmsg.Record{OffsetDelta: delta, TimestampDelta64: random.Int64N(9), Key: some(), Value: some(), Headers: []kmsg.Header{{Key: "h", Value: some()}}[:random.IntN(2)]})
				}
			}
			if compressor := compressors[random.IntN(len(compressors))]; compressor != nil && b.NumRecords > 0 {
				packed, codec := compressor.Compress(new(bytes.Buffer), b.Records)
				b.Records, b.Attributes = packed, b.Attributes|int16(codec)
			}
		}
		offset += int64(b.LastOffsetDelta) + 1
		answer.RecordBatches = append(answer.RecordBatches, seal(b)...)
	}
	random.Shuffle(len(answer.AbortedTransactions), func(i, j int) {
		answer.AbortedTransactions[i], answer.AbortedTransactions[j] = answer.AbortedTransactions[j], answer.AbortedTransactions[i]
	})
	answer.RecordBatches = answer.RecordBatches[:max(len(answer.RecordBatches)-random.IntN(2)*random.IntN(70), 0)]
	return answer
}

var compressors = func() (all []kgo.Compressor) {
	for _, name := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		compressor, _ := kgo.DefaultCompressor(Compressions[name])
		all = append(all, compressor)
	}
	return all
}()

func seal(b kmsg.RecordBatch) []byte {
	b.Length = int32(len(b.AppendTo(nil)) - lengthEnd)
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[magicAt+1:], crc32.Checksum(data[summedAt:], castagnoli))
	return data
}

// readAll describes each message of an answer, which it reads limit bytes at a time.
func readAll(answer *kmsg.FetchResponseTopicPartition, from int64, limit int) (described []string, next int64, err error) {
	p, err := parse(answer, from, 1<<30)
	b, at := &block{batches: p.batches, next: position{offset: p.next}}, position{offset: from}
	for more := true; more && err == nil; more = !b.empty() {
		m := &messages{split: "s", envelope: new(connector.Envelope)}
		var lines []byte
		lines, err = b.take(nil, limit, &at, m)
		for i, line := range slices.Collect(bytes.Lines(lines)) {
			e := m.Envelope(i)
			if described = append(described, describe(m.Place(i), line, e)); at.offset <= e.Offset && !b.empty() {
				return nil, 0, fmt.Errorf("the position is %d after offset %d", at.offset, e.Offset)
			}
		}
	}
	return described, at.offset, err
}

func describe(place string, line []byte, e connector.Envelope) string {
	return fmt.Sprintf("%s %q %#v", place, line, e)
}

// FuzzAnswer compares what is read from a random log with what franz-go makes of it.
func FuzzAnswer(f *testing.F) {
	for seed := range uint64(500) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		answer := randomLog(random)
		// A broker begins with the batch that has the offset.
		from := int64(0)
		if first := new(kmsg.RecordBatch); first.ReadFrom(answer.RecordBatches) == nil {
			from = random.Int64N(int64(first.LastOffsetDelta) + 1)
		}
		oracle, wantNext := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted()}, answer, decompressor, nil)
		var want []string
		for _, r := range oracle.Records {
			e := connector.Envelope{Offset: r.Offset, Millis: r.Timestamp.UnixMilli(), Key: r.Key}
			for _, h := range r.Headers {
				e.Headers = append(e.Headers, connector.Header{Name: h.Key, Value: h.Value})
			}
			want = append(want, describe(fmt.Sprint("s, offset ", r.Offset), append(bytes.ReplaceAll(r.Value, []byte("\n"), []byte("\t")), '\n'), e))
		}
		// Only for franz-go is it an error that an answer has just a part of its first batch.
		got, next, err := readAll(answer, from, 1+random.IntN(20))
		if err != nil || next != wantNext || !slices.Equal(got, want) {
			t.Errorf("got %q up to %d, %v\nwant %q up to %d, %v", got, next, err, want, wantNext, oracle.Err)
		}
	})
}

// FuzzDamage gives bytes as an answer, and as the records of a batch whose sum is right.
func FuzzDamage(f *testing.F) {
	f.Add(randomLog(rand.New(rand.NewPCG(3, 0))).RecordBatches, int16(0))
	f.Add([]byte("\x0c\x00\x00\x00\x01\x01\x7f"), int16(0))
	f.Add([]byte("not gzip"), int16(1))
	f.Fuzz(func(t *testing.T, data []byte, attributes int16) {
		for _, batches := range [][]byte{data, seal(kmsg.RecordBatch{Magic: 2, Attributes: attributes, NumRecords: 1, Records: data})} {
			if _, next, err := readAll(&kmsg.FetchResponseTopicPartition{RecordBatches: batches}, 0, 10); err == nil && next < 0 {
				t.Errorf("the position has gone back to %d", next)
			}
		}
	})
}

func TestAFlippedBitIsNoticed(t *testing.T) {
	batch := seal(kmsg.RecordBatch{Magic: 2, NumRecords: 1, Records: []byte("\x10\x00\x00\x00\x01\x04{}\x00")})
	if got, _, err := readAll(&kmsg.FetchResponseTopicPartition{RecordBatches: batch}, 0, 10); len(got) != 1 || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
	batch[len(batch)-2]++
	if got, _, err := readAll(&kmsg.FetchResponseTopicPartition{RecordBatches: batch}, 0, 10); err == nil {
		t.Errorf("got %q", got)
	}
}
