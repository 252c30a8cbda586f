package kafka

import (
	"bytes"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/flowengine/connector"
)

// block is what is left to read of one fetch of a partition.
type block struct {
	batches []kmsg.RecordBatch
	// bytes is the size that they had at first.
	bytes int
	// next comes after the block, and may be past markers and aborted records.
	next position
	// lost tells of a gap before the block.
	lost string
}

// messages implements connector.Messages.
type messages struct {
	split      string
	offsets    []int64
	keepBreaks bool
	// envelope has what all have in common, and is nil unless envelopes were asked for.
	envelope  *connector.Envelope
	envelopes []connector.Envelope
}

func (m *messages) Place(line int) string {
	return fmt.Sprintf("%s, offset %d", m.split, m.offsets[line])
}

func (m *messages) Envelope(line int) connector.Envelope { return m.envelopes[line] }

func (m *messages) add(r *record) {
	if m.offsets = append(m.offsets, r.offset); m.envelope != nil {
		e := *m.envelope
		e.Offset, e.Millis, e.Key, e.Headers = r.offset, r.millis, r.key, r.readHeaders()
		m.envelopes = append(m.envelopes, e)
	}
}

func (b *block) empty() bool { return len(b.batches) == 0 }

// take appends the values from a position on, each as a line, until there are limit bytes.
// It adds their records to m, and moves the position.
func (b *block) take(lines []byte, limit int, at *position, m *messages) ([]byte, error) {
	var r record
	for !b.empty() && len(lines) < limit {
		batch := &b.batches[0]
		if !r.cut(batch) {
			return nil, fmt.Errorf("%s, offset %d: %w", m.split, at.offset, errMalformed)
		} else if len(batch.Records) == 0 {
			b.batches = b.batches[1:]
		}
		if r.offset >= at.offset {
			lines, at.offset = m.appendLine(lines, r.value), r.offset+1
			m.add(&r)
		}
	}
	if b.empty() {
		*at = b.next
	}
	return lines, nil
}

// appendLine makes one line of a value that has several. To JSON a tab is the same as a
// newline: space between values, and a fault inside a string.
func (m *messages) appendLine(lines, value []byte) []byte {
	if m.keepBreaks {
		return append(connector.AppendUnbroken(lines, bytes.TrimRight(value, "\r\n")), '\n')
	}
	if bytes.IndexByte(value, '\n') >= 0 {
		value = bytes.ReplaceAll(value, []byte("\n"), []byte("\t"))
	}
	return append(append(lines, value...), '\n')
}
