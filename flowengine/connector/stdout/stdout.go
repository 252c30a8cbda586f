// Package stdout is the connector that prints rows. An epoch's rows are part of its
// checkpoint, and are printed in order once that has committed.
package stdout

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/weirstream/weir/flowengine/connector"
)

// Sink prints to a stream. Several pipelines may share one.
type Sink struct {
	connector.Unclaimed
	mu  sync.Mutex
	out io.Writer
}

// NewSink returns a sink that prints to out.
func NewSink(out io.Writer) *Sink { return &Sink{out: out} }

// A receipt is a run of items, each its order, its size and its lines.
type item struct {
	order int64
	lines []byte
}

// Publish implements connector.Sink.
func (s *Sink) Publish(_ context.Context, receipts [][]byte) error {
	var items []item
	for _, receipt := range receipts {
		for len(receipt) > 0 {
			order, n := binary.Varint(receipt)
			size, m := binary.Uvarint(receipt[n:])
			items = append(items, item{order, receipt[n+m:][:size]})
			receipt = receipt[n+m:][size:]
		}
	}
	slices.SortFunc(items, func(a, b item) int {
		if a.order != b.order {
			return cmp.Compare(a.order, b.order)
		}
		return bytes.Compare(a.lines, b.lines)
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	out := bufio.NewWriterSize(s.out, 64<<10)
	for _, item := range items {
		if _, err := out.Write(item.lines); err != nil {
			return err
		}
	}
	return out.Flush()
}

// NewWriter implements connector.Sink.
func (*Sink) NewWriter() connector.Writer { return new(writer) }

type writer struct{ connector.Held }

func (w *writer) Write(rows connector.Rows) (full bool, err error) {
	lines, order := rows.Lines, rows.Order
	for _, order := range order[:len(order)-1] {
		size := bytes.IndexByte(lines, '\n') + 1
		w.add(order, lines[:size])
		lines = lines[size:]
	}
	w.add(order[len(order)-1], lines)
	return w.Full(), nil
}

func (w *writer) add(order int64, lines []byte) {
	w.Receipt = binary.AppendUvarint(binary.AppendVarint(w.Receipt, order), uint64(len(lines)))
	w.Receipt = connector.AppendBroken(w.Receipt, lines)
}
