package kafka

import (
	"bytes"
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weirstream/weir/flowengine/connector"
)

// eagerWriter sends rows at once. An epoch commits when the broker has all of its rows, so
// a crash repeats those since the last commit, and loses none.
type eagerWriter struct {
	sink *Sink
	ctx  context.Context
	// sent is the epoch's.
	sent *flight
}

func (w *eagerWriter) Write(rows connector.Rows) (full bool, err error) {
	rows.Lines = bytes.Clone(rows.Lines)
	records := make([]kgo.Record, 0, bytes.Count(rows.Lines, []byte("\n")))
	each(rows, func(key, value []byte) { records = append(records, kgo.Record{Key: bytes.Clone(key), Value: value}) })
	defer w.sink.wait(unknown)() // Sending blocks while the client's buffer is full.
	w.sent.send(w.ctx, w.sink.client, records)
	return false, nil
}

func (w *eagerWriter) Stage() (connector.Staged, error) {
	sent := w.sent
	w.sent = newFlight()
	return func() ([]byte, error) {
		defer w.sink.wait(unknown)()
		return nil, w.sink.explain(sent.land(w.ctx))
	}, nil
}
