package stdout

import (
	"context"
	"math"

	"github.com/weirstream/weir/flowengine/connector"
)

// headed is one pipeline's use of a Sink.
type headed struct {
	connector.Sink
	// receipt is the header's, until that has been printed.
	receipt []byte
}

// WithHeader returns a sink that prints a header before its first rows.
func WithHeader(s connector.Sink, header []byte) connector.Sink {
	if header == nil {
		return s
	}
	var w writer
	w.add(math.MinInt64, header)
	return &headed{s, w.Receipt}
}

func (h *headed) Publish(ctx context.Context, receipts [][]byte) error {
	if len(receipts) > 0 && h.receipt != nil {
		receipts, h.receipt = append([][]byte{h.receipt}, receipts...), nil
	}
	return h.Sink.Publish(ctx, receipts)
}
