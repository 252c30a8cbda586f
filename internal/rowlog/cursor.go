package rowlog

import (
	"bytes"
	"fmt"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/partition"
)

// Cursor reads one partition in order. Calls to it must not overlap.
type Cursor struct {
	reader *Reader
	id     partition.ID
	offset uint64
	opened time.Time
	// runs have been fetched, and begin at offset.
	runs []run
}

// Cursor returns one whose next row is that at an offset.
func (r *Reader) Cursor(id partition.ID, offset uint64) *Cursor {
	return &Cursor{reader: r, id: id, offset: offset, opened: time.Now()}
}

// Offset returns that of the next row.
func (c *Cursor) Offset() uint64 { return c.offset }

// Silent returns since when the partition has got no row. That is never before the cursor
// was opened, since whatever stopped its pipeline may have held the writers up too.
func (c *Cursor) Silent() time.Time {
	c.reader.mu.Lock()
	defer c.reader.mu.Unlock()
	if grown := c.reader.grown[c.id]; grown.After(c.opened) {
		return grown
	}
	return c.opened
}

// Remaining returns about how many bytes of rows are left to read.
func (c *Cursor) Remaining() int64 {
	end := endOf(c.reader.last(), c.id)
	if end.Rows() <= c.offset {
		return 0
	}
	return int64((end.Rows() - c.offset) * (end.Bytes() / end.Rows()))
}

// Read appends the next lines to buf: up to limit bytes, or else one line. With none
// for now, it appends nothing, and wake is called when there are some.
func (c *Cursor) Read(buf []byte, limit int, wake func()) ([]byte, error) {
	if len(c.runs) == 0 {
		if err := c.refill(wake); err != nil {
			return buf, err
		}
	}
	for start := len(buf); len(c.runs) > 0; {
		r := &c.runs[0]
		if r.offset != c.offset {
			return buf, fmt.Errorf("%w: partition %d has no row at offset %d", checkpoint.ErrDamaged, c.id, c.offset)
		}
		size := bytes.LastIndexByte(r.lines[:min(len(r.lines), max(limit-(len(buf)-start), 0))], '\n') + 1
		if size == 0 && len(buf) > start {
			break
		} else if size == 0 {
			size = bytes.IndexByte(r.lines, '\n') + 1
		}
		buf = append(buf, r.lines[:size]...)
		c.offset += uint64(bytes.Count(r.lines[:size], []byte("\n")))
		if r.offset, r.lines = c.offset, r.lines[size:]; len(r.lines) == 0 {
			*r, c.runs = run{}, c.runs[1:]
		}
	}
	return buf, nil
}

func (c *Cursor) refill(wake func()) (err error) {
	r := c.reader
	r.mu.Lock()
	commit := r.commit
	caughtUp := endOf(commit, c.id).Rows() <= c.offset
	if caughtUp {
		r.waiting[c] = waiter{c.offset, wake}
	}
	r.mu.Unlock()
	if caughtUp {
		return nil
	}
	if c.runs, err = r.fetch(commit, c.id, c.offset); err != nil {
		return err
	}
	for len(c.runs) > 1 && c.runs[1].offset <= c.offset {
		c.runs = c.runs[1:]
	}
	for first := &c.runs[0]; first.offset < c.offset && len(first.lines) > 0; first.offset++ {
		first.lines = first.lines[bytes.IndexByte(first.lines, '\n')+1:]
	}
	if len(c.runs[0].lines) == 0 {
		return fmt.Errorf("%w: partition %d has no row at offset %d", checkpoint.ErrDamaged, c.id, c.offset)
	}
	return nil
}

// Close frees what the cursor holds. Offset still works.
func (c *Cursor) Close() {
	c.reader.mu.Lock()
	defer c.reader.mu.Unlock()
	delete(c.reader.waiting, c)
	c.runs = nil
}
