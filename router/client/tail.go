package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// healthyTail is how long a call with no rows must last for its end to be a new failure.
const healthyTail = time.Second

// TailOptions say where Tail begins. By default that is with the next row to come.
type TailOptions struct {
	// FromStart begins with the oldest row that the table keeps.
	FromStart bool
	// Cursor, if it has been used before, says where to go on from. Tail keeps it just
	// past the rows that it has yielded, so it can be saved inside the loop.
	Cursor *Cursor
}

// Cursor is a place in a table. The zero Cursor is no place yet.
type Cursor struct {
	// TableID tells the table from a later one of the same name.
	TableID string `json:"table_id"`
	// Offsets has each partition's next offset.
	Offsets map[uint32]uint64 `json:"offsets"`
}

// Rows are some rows of one partition.
type Rows struct {
	Partition uint32
	// Lines are the rows as they were submitted, each with a newline.
	Lines []byte
}

// Tail follows a grpc table's committed rows, each partition in order. When its call
// breaks it makes another, and no row is lost or repeated. It goes on until the loop
// is left or it yields an error: that of ctx, NotFound for a table that was dropped,
// OutOfRange for rows that are no longer kept, or the last one when patience ran out.
func (c *Client) Tail(ctx context.Context, table string, options TailOptions) iter.Seq2[Rows, error] {
	return func(yield func(Rows, error) bool) {
		t := tailing{client: c, table: table, fromStart: options.FromStart, cursor: cmp.Or(options.Cursor, &Cursor{}), yield: yield}
		if t.cursor.Offsets == nil {
			t.cursor.Offsets = map[uint32]uint64{}
		}
		for !t.left {
			if err := c.retry(ctx, func() error { return t.call(ctx) }); err != nil {
				yield(Rows{}, err)
				return
			}
		}
	}
}

type tailing struct {
	client    *Client
	table     string
	fromStart bool
	cursor    *Cursor
	yield     func(Rows, error) bool
	left      bool
}

// call follows the table for one call. If that worked before it broke, it returns
// nil, so that the next gets all the patience anew.
func (t *tailing) call(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := t.client.server.Tail(ctx, &weirv1.TailRequest{Table: t.table, FromStart: t.fromStart, Offsets: t.cursor.Offsets, TableId: t.cursor.TableID})
	start, answered, gotRows := time.Now(), false, false
	for err == nil {
		var r *weirv1.TailResponse
		if r, err = stream.Recv(); err != nil {
			break
		}
		answered = true
		t.client.answered.Store(true)
		t.cursor.TableID, t.cursor.Offsets[r.Partition] = cmp.Or(r.TableId, t.cursor.TableID), r.NextOffset
		if r.Rows == "" {
			continue
		}
		if gotRows, t.left = true, !t.yield(Rows{Partition: r.Partition, Lines: []byte(r.Rows)}, nil); t.left {
			return nil
		}
	}
	if errors.Is(err, io.EOF) {
		err = status.Error(codes.Unavailable, "the server ended the call")
	}
	if rpc.Passing(err) && (gotRows || answered && time.Since(start) > healthyTail) {
		return nil
	}
	return err
}
