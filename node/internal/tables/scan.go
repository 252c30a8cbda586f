package tables

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// pageRows is how many rows one call reads at most, so that no call is long and a move waits for none.
	pageRows = 128 << 10
	// pageBytes is the size of a page of keys.
	pageBytes = 1 << 20
)

// scanning is what a node is asked to read. It keeps no state between pages, so the next may come from another node.
type scanning struct {
	table string
	// spans are of the index, if there is one, and then within has the table's.
	spans, within []partition.Span
	needs
	reverse bool
	each    int64
	whole   bool
}

// page is the answer: so many spans are done, and the next has a rest if it has been begun.
type page struct {
	data      []byte
	done      int
	rest      *partition.Span
	staleness time.Duration
	// further has, for a local index, the spans of the table that are left to read in its place.
	further []partition.Span
}

// Scan implements peerv1.TableServiceServer.
func (h *Host) Scan(ctx context.Context, request *peerv1.ScanRequest) (*peerv1.ScanResponse, error) {
	p, err := h.scan(ctx, scanning{
		table: request.Table, spans: spansOf(request.Spans), within: spansOf(request.Within),
		index: request.Index, stale: time.Duration(request.Stale), reverse: request.Reverse, each: request.Each, whole: request.Whole,
	}, nil, request.Recipe)
	response := &peerv1.ScanResponse{Page: p.data, Done: uint32(p.done), Staleness: int64(p.staleness), Further: toWire(p.further...)}
	if p.rest != nil {
		response.Rest = toWire(*p.rest)[0]
	}
	response.Fault, err = faultOf(err)
	return response, err
}

// scan reads a page, for a task or else a recipe.
func (h *Host) scan(ctx context.Context, s scanning, task stored.Task, recipe []byte) (page, error) {
	r, err := h.enter(s.table)
	if err != nil {
		return page{}, err
	}
	defer r.leave()
	if task == nil {
		if task, err = r.task(ctx, recipe); err != nil {
			return page{}, err
		}
	}
	if s.whole {
		r.writing.Lock()
		r.writing.Unlock() //nolint:staticcheck // What held it has been applied.
	}
	rows := s.spans
	if s.index != "" {
		rows = s.within
	}
	read, err := r.begin(rows, s.needs)
	if err != nil {
		return page{}, err
	}
	x := scanner{scanning: s, replica: r, layout: read.layout, rows: finder{from: r.disk.DB, shelf: r.shelf}}
	if task != nil {
		x.sieve = task.NewSieve()
	}
	if s.index == "" {
		err = x.run(ctx)
	} else {
		err = x.runIndex(ctx)
	}
	// Even an error may have come of rows that were out of date.
	if refused := r.end(ctx, read); refused != nil {
		return page{}, refused
	}
	x.page.staleness = read.staleness
	return x.page, err
}

// scanner makes one page.
type scanner struct {
	scanning
	replica *replica
	layout  *layout
	// sieve is nil for a page of keys.
	sieve stored.Sieve
	page  page
	rows  finder
	row   []byte

	visited int
	full    bool
	// taken counts the rows that it has taken. The span in hand has given enough once so many have
	// passed, which is next worth asking at check.
	taken, enough, check int64
}

func (x *scanner) run(ctx context.Context) (err error) {
	var c cursor
	for err == nil && x.page.done < len(x.spans) && !x.full {
		span := x.spans[x.page.done]
		if span.Single() {
			err = x.lookUp(span.From)
		} else if c.Iterator != nil {
			err = x.walk(c, span)
		} else if c, err = x.replica.disk.newCursor(ctx); err == nil {
			defer func() { err = errors.Join(err, c.Close()) }()
			continue
		}
		if x.page.rest == nil {
			x.page.done++
		}
	}
	if err == nil && x.sieve != nil {
		x.page.data, err = x.sieve.Page()
		return ofTask(err)
	}
	return err
}

func (x *scanner) lookUp(key []byte) (err error) {
	var found bool
	if x.row, found, err = x.rows.appendRow(x.row[:0], key); !found {
		return err
	}
	return x.take(key, x.row)
}

func (x *scanner) take(key, row []byte) (err error) {
	if x.taken++; x.taken == 1 && x.index == "" {
		x.replica.sample(x.layout, x.spans[x.page.done], key, row)
	}
	if x.sieve == nil {
		if !x.whole {
			row = nil
		}
		x.page.data = tablelog.Changes(x.page.data).Add(key, row)
		x.full = len(x.page.data) >= pageBytes
		return nil
	}
	x.full, err = x.sieve.Add(row)
	return ofTask(err)
}

func (x *scanner) passed() (int64, error) {
	if x.sieve == nil {
		return x.taken, nil
	}
	n, err := x.sieve.Passed()
	return n, ofTask(err)
}

func (x *scanner) walk(c cursor, span partition.Span) error {
	if x.each > 0 {
		before, err := x.passed()
		if x.enough, x.check = before+x.each, x.taken+x.each; err != nil {
			return err
		}
	}
	first := x.taken
	return c.walk(x.replica.shelf, span, x.reverse, func(key, row []byte) (more bool, err error) {
		if err = x.take(key, row); err == nil && x.each > 0 && x.taken >= x.check {
			var n int64
			if n, err = x.passed(); n >= x.enough {
				return false, err
			}
			// A filter that few rows pass must not be run on a few at a time.
			x.check = x.taken + max(x.enough-n, (x.taken-first)/2)
		}
		if x.visited++; x.full || x.visited >= pageRows {
			x.stopAfter(span, key)
		}
		return !x.full, err
	})
}

// stopAfter ends the page, with what is left of a span.
func (x *scanner) stopAfter(span partition.Span, key []byte) {
	if x.full = true; x.reverse {
		span.To = bytes.Clone(key)
	} else {
		span.From = partition.Only(key).To
	}
	if span.Below(span.From) {
		x.page.rest = &span
	}
}
