package dataflow

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/operator"
)

// sourceThread reads whichever split is furthest behind, and runs the operators
// that follow its source. Several threads may decode chunks of one split at once;
// they take turns only to learn a chunk's line numbers and watermark.
type sourceThread struct {
	thread
	// decoders are made when needed, and let go of some time after lastRead.
	decoders map[*Source]format.Decoder
	lastRead time.Time
	heads    map[*Source]operator.Operator
	all      fanOut

	watermark int64
	chunk     chunk
	batch     operator.Batch
	rows      []int32 // 0, 1, 2, …
}

func newSourceThread(t thread) *sourceThread {
	s := &sourceThread{
		thread: t, watermark: operator.NoWatermark,
		decoders: map[*Source]format.Decoder{}, heads: map[*Source]operator.Operator{},
	}
	for _, n := range s.graph.sources {
		s.heads[n.Source] = s.after(n)
		s.all = append(s.all, s.heads[n.Source])
	}
	return s
}

func (s *sourceThread) run() error {
	for {
		task, err := s.scheduler.next(s.ctx, s.epoch, s.watermark, s.all.Flush)
		if err != nil {
			return err
		}
		// A cut waits for the chunks in hand, and meanwhile the worker is deaf to its
		// coordinator. So read first: passing a watermark on may wait for a frozen peer.
		if task.split != nil {
			err = s.read(task.split, task.limit)
		}
		if err == nil && task.watermark > s.watermark {
			s.watermark = task.watermark
			err = s.all.Advance(s.watermark)
		}
		if err == nil && task.barrier != nil {
			if err = s.all.Flush(); err == nil {
				err = s.passBarrier(task.barrier)
			}
			if time.Since(s.lastRead) > buffersLinger {
				clear(s.decoders)
				s.chunk, s.batch = chunk{}, operator.Batch{}
			}
		}
		if err != nil || task.barrier != nil && task.barrier.Last {
			return err
		}
	}
}

func (s *sourceThread) read(sp *split, limit int) error {
	s.reading = sp.source
	clear(s.leftOut)
	c := &s.chunk
	read, turn, consumed, err := sp.read(c.data, limit)
	if err != nil {
		return fmt.Errorf("table %s: %w", sp.source.Table, err)
	}
	s.config.Meter.BytesRead.Add(consumed)
	c.split, c.data, c.order, c.watermarks = sp, read.Data, int64(sp.index)<<36+int64(turn), c.watermarks[:0]
	c.Decoded, c.messages = s.decode(sp.source, read), read.Messages
	if read.TooLong {
		c.Decoded = tooLong(c.Decoded)
	}
	result := outcome{
		empty: len(read.Data) == 0 && read.Lost == "", end: read.End, unsure: read.Unsure, expecting: read.Expecting, silent: read.Silent,
		lines: c.Newlines, rows: c.Len + len(c.Bad),
	}
	result.greatest, result.latest = c.scanTimes(&s.report.Future)
	c.greatest = result.greatest

	var first bool
	if c.line, first, err = s.scheduler.awaitTurn(s.ctx, sp, turn); err != nil {
		return err
	}
	// Bad lines are judged within the turn, so that the first in the file is the one reported.
	if err := s.rejectBadLines(first && c.messages == nil); err != nil {
		return err
	}
	c.before = s.scheduler.finishTurn(sp, result)
	if s.report.In += int64(result.rows); c.messages != nil {
		s.report.Skipped += int64(result.lines - result.rows)
	}
	if read.Lost != "" {
		s.setAside(operator.Rejection{Place: sp.reader.Name(), Reason: read.Lost})
	}
	if s.graph.flow {
		return s.scheduler.inOrder(s.ctx, sp, turn, func() error { return cmp.Or(s.process(), s.all.Flush()) })
	} else if s.plan.KeepOrder && s.output != nil {
		return s.scheduler.inOrder(s.ctx, sp, turn, s.process)
	}
	return s.process()
}

// process hands the chunk's rows to the operators.
func (s *sourceThread) process() error {
	c := &s.chunk
	if c.Len == 0 {
		return nil
	}
	for len(s.rows) < c.Len {
		s.rows = append(s.rows, int32(len(s.rows)))
	}
	s.batch = operator.Batch{Batch: c.Batch, Origin: c, Rows: s.rows[:c.Len]}
	return s.heads[c.split.source].Process(&s.batch)
}

// buffersLinger is how long a thread with no input keeps its decoders and its chunk. They
// are most of what an idle pipeline would hold.
const buffersLinger = 5 * time.Second

func (s *sourceThread) decode(source *Source, read connector.Chunk) *format.Decoded {
	if len(read.Data) == 0 {
		return &format.Decoded{}
	}
	if s.lastRead = time.Now(); s.decoders[source] == nil {
		s.decoders[source] = source.NewDecoder()
	}
	if d, ok := s.decoders[source].(format.LaidOutDecoder); ok && read.Layout != nil {
		d.Use(read.Layout)
	}
	if d, ok := s.decoders[source].(format.MessageDecoder); ok {
		return d.DecodeMessages(read.Data, read.Messages)
	}
	return s.decoders[source].Decode(read.Data)
}

// tooLong replaces the verdict on the start of a line that is too long.
func tooLong(sample *format.Decoded) *format.Decoded {
	bad := format.BadLine{Reason: fmt.Sprintf("the line is longer than the limit of %d MiB", connector.MaxLine>>20)}
	if len(sample.Bad) > 0 && sample.Bad[0].Fatal {
		bad = sample.Bad[0]
	}
	return &format.Decoded{Bad: []format.BadLine{bad}, Newlines: 1}
}

// rejectBadLines deals with the lines that gave no row. first says that the split
// is one text, with only blank lines before this chunk.
func (s *sourceThread) rejectBadLines(first bool) error {
	c := &s.chunk
	for i, bad := range c.Bad {
		r := operator.Rejection{Column: bad.Column, Reason: bad.Reason}
		r.Place, r.Row = c.describe(bad.Place)
		if bad.Fatal && first && i == 0 && (c.Len == 0 || c.Places[0].Line > bad.Line) {
			return fmt.Errorf("%s: %s", r.Place, r.Reason)
		}
		if err := s.reject(r); err != nil {
			return err
		}
	}
	return nil
}

// chunk is the lines that a thread has in hand. It is their rows' operator.Origin.
type chunk struct {
	*format.Decoded
	split    *split
	data     []byte
	messages connector.Messages
	// order sorts chunks by split, and then by their place in it.
	order int64
	// line and before are the split's line count and watermark before the chunk.
	line, before int64
	// future is the event time beyond which rows do not move the watermark, and greatest the greatest that does.
	future, greatest int64
	watermarks       []int64
}

func (c *chunk) times() *column.Vector { return c.Cols[c.split.source.Time] }

// scanTimes returns the greatest event time that may move the watermark and the
// latest of all, and adds to the count of rows from the future.
func (c *chunk) scanTimes(future *int64) (greatest, latest int64) {
	greatest, latest = operator.NoWatermark, operator.NoWatermark
	if c.split.source.Time == operator.NoTime || c.Len == 0 {
		return greatest, latest
	}
	c.future = time.Now().UnixMicro() + c.split.source.MaxFuture
	times := c.times()
	if last := slices.Max(times.Ints); last <= c.future && len(times.Nulls) == 0 {
		return last, last
	}
	for row, t := range times.Ints {
		switch {
		case times.Nulls.Has(row):
		case t > c.future:
			latest = max(latest, t)
			*future++
		default:
			greatest = max(greatest, t)
		}
	}
	return greatest, max(latest, greatest)
}

func (c *chunk) Watermarks() []int64 {
	if len(c.watermarks) == 0 {
		times, delay, watermark, watermarks := c.times(), c.split.source.Delay, c.before, c.watermarks
		for row, t := range times.Ints {
			watermarks = append(watermarks, watermark)
			if t <= c.future && !times.Nulls.Has(row) {
				watermark = max(watermark, t-delay)
			}
		}
		c.watermarks = watermarks
	}
	return c.watermarks
}

func (c *chunk) Highest() int64 {
	if c.greatest == operator.NoWatermark {
		return c.before
	}
	return max(c.before, c.greatest-c.split.source.Delay)
}

func (c *chunk) Describe(row int32) (place, text string) { return c.describe(c.Places[row]) }

func (c *chunk) Identify(row int32) uint64 {
	at := c.Places[row]
	// After a restore from a backup, or in a file with an old name, a place can have another row.
	text, _, _ := bytes.Cut(c.data[at.Offset:], []byte("\n"))
	said := xxhash.Sum64(bytes.TrimSuffix(text, []byte("\r")))
	if c.messages != nil {
		return said ^ xxhash.Sum64String(c.messages.Place(int(at.Line)))
	}
	return said ^ (xxhash.Sum64String(c.split.reader.Name()) + uint64(c.line+int64(at.Line)))
}

func (c *chunk) describe(at format.Place) (place, text string) {
	line := c.data[at.Offset:]
	line, _, _ = bytes.Cut(line[:min(len(line), maxRejectedText+1)], []byte("\n"))
	if text = string(bytes.TrimSuffix(line, []byte("\r"))); c.messages != nil {
		return c.messages.Place(int(at.Line)), text
	}
	return fmt.Sprintf("%s:%d", c.split.reader.Name(), c.line+int64(at.Line)+1), text
}
