package pgwire

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/internal/pgcopy"
)

// copyBatches is how many go round between the decoder and the loader.
const copyBatches = 8

type copied struct {
	column.Batch
	line int64
}

// CopyIn decodes on this goroutine, while another loads.
func (c *conn) CopyIn(ctx context.Context, s *syntax.Copy, fields []column.Field, add func(*column.Batch, int64) error) error {
	var format byte
	if s.Format == syntax.CopyBinary {
		format = pgproto3.BinaryFormat
	}
	c.send(&pgproto3.CopyInResponse{OverallFormat: format, ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, len(fields))})
	if err := c.Flush(); err != nil {
		return err
	}
	empty, full := make(chan *copied, copyBatches), make(chan *copied, copyBatches)
	for range copyBatches {
		b := &copied{}
		for _, f := range fields {
			b.Cols = append(b.Cols, column.NewVector(f.Type))
		}
		empty <- b
	}
	loader, ctx := errgroup.WithContext(ctx)
	loader.Go(func() error {
		for b := range full {
			if err := add(&b.Batch, b.line); err != nil {
				return err
			}
			empty <- b
		}
		return nil
	})
	err := decode(ctx, pgcopy.NewDecoder(s, fields, &copyData{conn: c, ctx: ctx}), empty, full)
	close(full)
	// The loader's is about an earlier line.
	if earlier := loader.Wait(); earlier != nil {
		return earlier
	}
	return err
}

func decode(ctx context.Context, d *pgcopy.Decoder, empty <-chan *copied, full chan<- *copied) (err error) {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case b := <-empty:
			if b.line, err = d.Next(&b.Batch); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			full <- b
		}
	}
}

// copyData reads the bytes of CopyData messages, up to CopyDone.
type copyData struct {
	conn *conn
	ctx  context.Context
	rest []byte
	done bool
}

func (d *copyData) Read(p []byte) (int, error) {
	for len(d.rest) == 0 {
		if d.done {
			return 0, io.EOF
		}
		message, err := d.conn.receive()
		if err != nil {
			return 0, err
		} else if d.ctx.Err() != nil {
			return 0, context.Cause(d.ctx)
		}
		switch m := message.(type) {
		case *pgproto3.CopyData:
			d.rest = m.Data
		case *pgproto3.CopyDone:
			d.done = true
		case *pgproto3.CopyFail:
			return 0, sqlstate.Errorf(sqlstate.QueryCanceled, "COPY from stdin failed: %s", m.Message)
		case *pgproto3.Flush, *pgproto3.Sync: // A client may have sent them before it knew of the COPY.
		default:
			d.conn.broken = sqlstate.Errorf(protocolViolation, "a message of type %T came in the middle of a COPY", message)
			return 0, d.conn.broken
		}
	}
	n := copy(p, d.rest)
	d.rest = d.rest[n:]
	return n, nil
}
