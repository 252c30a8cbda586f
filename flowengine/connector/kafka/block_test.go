package kafka

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// FuzzBlock reads any values at any limit. Each must be one line, at its own offset.
func FuzzBlock(f *testing.F) {
	f.Add([]byte("{}|{\n \"a\": 1\r\n}\n|||x"), 1)
	f.Add([]byte("a|bb|ccc|dddd"), 4)
	f.Add([]byte("a|bb"), 1000)
	f.Fuzz(func(t *testing.T, joined []byte, limit int) {
		var records []*kgo.Record
		for i, value := range bytes.Split(joined, []byte("|")) {
			records = append(records, &kgo.Record{Value: value, Offset: int64(3 * i)})
		}
		b, read := newBlock("s", records, position{offset: 1 << 40}, true), 0
		for !b.empty() {
			lines, messages, next := b.take(nil, min(max(limit, 1), 1<<20))
			first := read
			for line := range bytes.Lines(lines) {
				r := records[read]
				want := append(bytes.ReplaceAll(r.Value, []byte("\n"), []byte("\t")), '\n')
				if !bytes.Equal(line, want) || messages.Place(read-first) != fmt.Sprint("s, offset ", r.Offset) || messages.Envelope(read-first).Offset != r.Offset {
					t.Fatalf("record %d is %q at %s", read, line, messages.Place(read-first))
				}
				read++
			}
			if read == first || read < len(records) && next.offset != records[read].Offset || read == len(records) && next.offset != 1<<40 {
				t.Fatalf("after %d of %d records, the offset is %d", read, len(records), next.offset)
			}
		}
		if read != len(records) {
			t.Errorf("%d of %d records were read", read, len(records))
		}
	})
}
