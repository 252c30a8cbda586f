package kafka

import (
	"bytes"
	"context"
	"slices"
	"sync"

	"github.com/weirstream/weir/flowengine/connector"
)

// fullBytes is how much output a worker holds before it asks for the epoch to end.
const fullBytes = 16 << 20

// outbox gathers a worker's output for its checkpoints. Its threads share it, so that
// records are published in the order in which they were written.
type outbox struct {
	sink *Sink
	ctx  context.Context
	// first is the attempt's first epoch.
	first uint64

	mu      sync.Mutex
	writers int
	// staged has an entry for each epoch that some threads are in.
	staged map[uint64]*parcel
}

// parcel is an epoch's records, and the number of writers that have left the epoch.
type parcel struct {
	records []byte
	left    int
}

type stagingWriter struct {
	*outbox
	epoch uint64
}

func (o *outbox) newWriter() connector.Writer {
	o.writers++
	return &stagingWriter{o, o.first}
}

func (w *stagingWriter) parcel() *parcel {
	if w.staged[w.epoch] == nil {
		w.staged[w.epoch] = &parcel{}
		select {
		case w.staged[w.epoch].records = <-w.sink.spares: // An epoch with no rows lets it go.
		default:
		}
	}
	return w.staged[w.epoch]
}

// each calls do with the key and the value of every row. An empty line is a tombstone.
func each(rows connector.Rows, do func(key, value []byte)) {
	row, broken := 0, bytes.IndexByte(rows.Lines, connector.Break) >= 0
	for line := range bytes.Lines(rows.Lines) {
		var key []byte
		if rows.Keys != nil {
			key = rows.Keys[row]
		}
		if row++; len(line) == 1 {
			do(key, nil)
		} else if broken {
			do(key, connector.Broken(line[:len(line)-1]))
		} else {
			do(key, line[:len(line)-1])
		}
	}
}

func (w *stagingWriter) Write(rows connector.Rows) (full bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p := w.parcel()
	// Doubling copies far less than append's own growth.
	if need := len(rows.Lines) * 5 / 4; need > cap(p.records)-len(p.records) {
		p.records = slices.Grow(p.records, max(need, len(p.records)))
	}
	each(rows, func(key, value []byte) { p.records = appendRecord(p.records, key, value) })
	return len(p.records) >= fullBytes, nil
}

// Stage leaves the epoch's receipt to the last writer.
func (w *stagingWriter) Stage() (connector.Staged, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	p, epoch := w.parcel(), w.epoch
	if w.epoch, p.left = epoch+1, p.left+1; p.left < w.writers {
		return nil, nil
	}
	delete(w.staged, epoch)
	if len(p.records) == 0 {
		return nil, nil
	}
	return func() ([]byte, error) { return w.seal(epoch, p.records) }, nil
}

// seal notes where the topic ends, which is where a search for the records would begin.
func (o *outbox) seal(epoch uint64, records []byte) ([]byte, error) {
	s := o.sink
	r := receipt{ID: s.own.id, Epoch: epoch, records: records}
	err := s.persist(o.ctx, func(func()) error {
		t, err := s.client.ensure(o.ctx)
		if r.Topic = t.id[:]; err == nil {
			r.Ends, err = s.client.offsets(o.ctx, t, s.client.admin.ListEndOffsets)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.encode()
}
