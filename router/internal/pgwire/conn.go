package pgwire

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/internal/pgvalue"
	"github.com/weirstream/weir/router/session"
)

// conn is one client.
type conn struct {
	server *server
	id     uint32
	// secret is guarded by the server's lock.
	secret []byte
	link   link
	// wire is the link, or TLS over it.
	wire    io.ReadWriter
	in      *pgproto3.Backend
	session session.Session
	// out has the replies that have not been written. Once broken is set, the connection ends.
	out    []byte
	broken error

	statements map[string]*prepared
	portals    map[string]*portal
	// spare is a closed portal, for its memory.
	spare       *portal
	values      pgvalue.Decoder
	description pgproto3.RowDescription
	// skipping says that a message of the extended protocol has failed since the last Sync.
	skipping bool

	// running is what a CancelRequest ends. One statement after another runs in usual, until that is ended.
	running atomic.Pointer[task]
	usual   *task
}

// task is a context that a client can cancel.
type task struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func newConn(s *server, id uint32, socket net.Conn) *conn {
	c := &conn{server: s, id: id, statements: map[string]*prepared{}, portals: map[string]*portal{}}
	c.link.Conn, c.link.lately = socket, true
	c.link.ctx, c.link.end = context.WithCancelCause(context.Background())
	c.wire = &c.link
	return c
}

func (c *conn) newTask() *task {
	t := &task{}
	t.ctx, t.cancel = context.WithCancelCause(c.link.ctx)
	return t
}

func (c *conn) serve() {
	defer c.server.forget(c)
	defer c.link.close()
	defer c.closePortals()
	err := c.start()
	for err == nil {
		var message pgproto3.FrontendMessage
		if message, err = c.receive(); err == nil {
			err = c.handle(message)
		}
	}
	if !errors.Is(err, errGone) {
		c.send(report("FATAL", err))
		_ = c.Flush() // The connection ends in any case.
	}
}

func (c *conn) receive() (pgproto3.FrontendMessage, error) {
	message, err := c.in.Receive()
	if err == nil {
		return message, nil
	} else if errors.Is(err, io.ErrUnexpectedEOF) { // TLS has been closed.
		err = errGone
	}
	if long, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		err = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a message of %d bytes is larger than the limit of %d MiB", long.ActualBodyLen, maxMessage>>20)
	} else if !errors.Is(err, errGone) {
		err = sqlstate.Of(err, protocolViolation)
	}
	c.broken = err
	return nil, err
}

// handle answers a message. It returns only errors that end the connection.
func (c *conn) handle(message pgproto3.FrontendMessage) error {
	switch message.(type) {
	case *pgproto3.Terminate:
		return errGone
	case *pgproto3.Sync:
		c.skipping = false
		return c.ready()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail: // They are of a COPY that has failed.
		return nil
	}
	if c.skipping {
		return nil
	}
	if c.usual == nil || c.usual.ctx.Err() != nil {
		c.usual = c.newTask()
	}
	c.running.Store(c.usual)
	defer c.running.Store(nil)

	var err error
	switch ctx := c.usual.ctx; m := message.(type) {
	case *pgproto3.Query:
		return c.query(ctx, m.String)
	case *pgproto3.Parse:
		err = c.parse(ctx, m)
	case *pgproto3.Bind:
		err = c.bind(ctx, m)
	case *pgproto3.Describe:
		err = c.describe(ctx, m)
	case *pgproto3.Execute:
		err = c.execute(ctx, m)
	case *pgproto3.Close:
		err = c.close(m)
	case *pgproto3.Flush:
		return c.Flush()
	case *pgproto3.FunctionCall:
		c.fail(sqlstate.Errorf(sqlstate.FeatureNotSupported, "Weir has no large objects, and takes no function calls outside SQL"))
		return c.ready()
	default:
		return sqlstate.Errorf(protocolViolation, "a message of type %T was not expected", message)
	}
	if c.skipping = err != nil; c.skipping {
		c.fail(err)
		return c.Flush() // A Flush that follows would be skipped.
	}
	return c.broken
}

// query runs the statements of a simple query.
func (c *conn) query(ctx context.Context, sql string) error {
	delete(c.statements, "")
	c.closePortal("")
	out := &output{conn: c, describes: true}
	if err := c.session.Run(ctx, session.Script{Text: sql}, out); err != nil {
		c.fail(err)
	} else if out.command == "" {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	return c.ready()
}

// ready ends an exchange. Portals last as long as the transaction block.
func (c *conn) ready() error {
	if c.broken != nil {
		return c.broken
	}
	block := c.session.Sync()
	if block == session.Idle {
		c.closePortals()
	}
	c.out = append(c.out, 'Z', 0, 0, 0, 5, byte(block))
	return c.Flush()
}

func (c *conn) send(message pgproto3.BackendMessage) {
	if out, err := message.Encode(c.out); err != nil {
		c.broken = err
	} else {
		c.out = out
	}
}

// Flush writes the replies so far.
func (c *conn) Flush() error {
	if len(c.out) > 0 {
		if _, err := c.wire.Write(c.out); err != nil {
			c.broken = errGone
		}
	}
	if c.out = c.out[:0]; cap(c.out) > 4*flushBytes {
		c.out = nil
	}
	return c.broken
}
