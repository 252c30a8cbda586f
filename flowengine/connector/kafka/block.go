package kafka

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/flowengine/connector"
)

// block is what one fetch gave for a partition, with each value as a line.
type block struct {
	// lines is in buffer, and ends has where each of them ends.
	lines  []byte
	buffer *[]byte
	ends   []int
	messages
	// taken is how many lines have been read.
	taken int
	// next comes after the block, and may be past markers and aborted records.
	next position
	// lost tells of a gap before the block.
	lost string
}

// messages implements connector.Messages.
type messages struct {
	split     string
	offsets   []int64
	envelopes []connector.Envelope // nil unless they were asked for
}

func (m *messages) Place(line int) string {
	return fmt.Sprintf("%s, offset %d", m.split, m.offsets[line])
}

func (m *messages) Envelope(line int) connector.Envelope { return m.envelopes[line] }

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func newBlock(split string, records []*kgo.Record, next position, envelopes bool) *block {
	b := &block{next: next}
	if len(records) == 0 {
		return b
	}
	b.split, b.ends, b.offsets = split, make([]int, len(records)), make([]int64, len(records))
	size := len(records)
	for _, r := range records {
		size += len(r.Value)
	}
	b.buffer, _ = buffers.Get().(*[]byte)
	*b.buffer = slices.Grow((*b.buffer)[:0], size)
	lines := *b.buffer
	for i, r := range records {
		lines = append(append(lines, r.Value...), '\n')
		b.ends[i], b.offsets[i] = len(lines), r.Offset
	}
	if b.lines = lines; bytes.Count(lines, []byte("\n")) > len(records) {
		b.unwrap()
	}
	if envelopes {
		b.envelopes = make([]connector.Envelope, len(records))
		for i, r := range records {
			b.envelopes[i] = envelopeOf(r)
		}
	}
	return b
}

// unwrap makes one line of each value that has several. To JSON a tab is the same as a
// newline: space between values, and a fault inside a string.
func (b *block) unwrap() {
	for i, c := range b.lines {
		if c == '\n' {
			b.lines[i] = '\t'
		}
	}
	for _, end := range b.ends {
		b.lines[end-1] = '\n'
	}
}

func envelopeOf(r *kgo.Record) connector.Envelope {
	e := connector.Envelope{Topic: r.Topic, Partition: r.Partition, Offset: r.Offset, Millis: r.Timestamp.UnixMilli(), Key: bytes.Clone(r.Key)}
	for _, h := range r.Headers {
		e.Headers = append(e.Headers, connector.Header{Name: h.Key, Value: bytes.Clone(h.Value)})
	}
	return e
}

func (b *block) empty() bool { return b.taken == len(b.ends) }

// take appends about limit bytes of lines, and returns what they are and what comes after them.
func (b *block) take(dst []byte, limit int) (_ []byte, _ connector.Messages, next position) {
	if b.empty() {
		return dst, nil, b.next
	}
	first, from := b.taken, 0
	if first > 0 {
		from = b.ends[first-1]
	}
	last, _ := slices.BinarySearch(b.ends[first:len(b.ends)-1], from+limit)
	b.taken = first + last + 1
	m := &messages{split: b.split, offsets: b.offsets[first:b.taken]}
	if b.envelopes != nil {
		m.envelopes = b.envelopes[first:b.taken]
	}
	if next = b.next; !b.empty() {
		next.offset = b.offsets[b.taken]
	}
	return append(dst, b.lines[from:b.ends[b.taken-1]]...), m, next
}

func (b *block) recycle() {
	if b.buffer != nil {
		buffers.Put(b.buffer)
	}
}
