package pgwire

import (
	"bytes"
	"context"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/router/session"
)

// echo is a session whose statements give their one argument three times, take a COPY, or wait to be ended.
type echo struct{ waiting, ended chan struct{} }

type echoing struct {
	echo
	sql string
}

var echoed = []column.Field{{Name: "n", Type: column.Of(column.Int32)}}

func (e echo) open(session.Client) (session.Session, error) { return e, nil }
func (e echo) Fail() string                                 { return "" }
func (e echo) Changed() map[string]string                   { return nil }
func (e echo) Sync() session.Block                          { return session.Idle }

func (e echo) Run(ctx context.Context, s session.Script, out session.Output) error {
	return echoing{e, s.Text}.Run(ctx, []*column.Vector{{Type: echoed[0].Type, Ints: []int64{1}}}, out)
}

func (e echo) Prepare(_ context.Context, sql string, _ []column.Type) (session.Statement, error) {
	return echoing{e, sql}, nil
}

func (e echoing) Params() []column.Type                          { return []column.Type{echoed[0].Type} }
func (e echoing) Fields(context.Context) ([]column.Field, error) { return echoed, nil }

func (e echoing) Run(ctx context.Context, args []*column.Vector, out session.Output) error {
	switch {
	case e.sql == "copy":
		return out.CopyIn(ctx, &syntax.Copy{Format: syntax.CopyText, Delimiter: '\t'}, echoed, func(*column.Batch, int64) error { return nil })
	case e.sql == "wait" && e.waiting != nil:
		close(e.waiting)
		defer close(e.ended)
		<-ctx.Done()
		return context.Cause(ctx)
	}
	err := out.Columns(echoed)
	for i := 0; i < 3 && err == nil; i++ {
		err = out.Rows(&column.Batch{Len: 1, Cols: args})
	}
	if err != nil {
		return err
	}
	return out.Done("SELECT", 3)
}

func encode(messages ...pgproto3.FrontendMessage) (data []byte) {
	for _, m := range messages {
		data, _ = m.Encode(data)
	}
	return data
}

var hello = encode(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "u"}})

// recorded is a socket whose client has sent all that it will.
type recorded struct {
	net.Conn
	in     io.Reader
	out    bytes.Buffer
	writes int
}

func (r *recorded) Read(p []byte) (int, error)      { return r.in.Read(p) }
func (r *recorded) Write(p []byte) (int, error)     { r.writes++; return r.out.Write(p) }
func (r *recorded) SetReadDeadline(time.Time) error { return nil }
func (r *recorded) Close() error                    { return nil }

// replies returns the letter of each, with the code after an error's.
func replies(t *testing.T, s *server, data []byte) (letters string, writes int) {
	socket := &recorded{in: bytes.NewReader(data)}
	s.admit(socket).serve()
	for rest := bytes.TrimLeft(socket.out.Bytes(), "N"); len(rest) > 0; rest = rest[1+wire.Uint32(rest[1:]):] {
		if letters += string(rest[:1]); rest[0] == 'E' {
			var e pgproto3.ErrorResponse
			if err := e.Decode(rest[5 : 1+wire.Uint32(rest[1:])]); err != nil {
				t.Fatal(err)
			}
			letters += "(" + e.Code + ")"
		}
	}
	return letters, socket.writes
}

func newEcho() *server { return &server{Open: echo{}.open, conns: map[uint32]*conn{}} }

var (
	parse   = &pgproto3.Parse{Query: "echo"}
	bind    = &pgproto3.Bind{Parameters: [][]byte{[]byte("7")}}
	execute = &pgproto3.Execute{}
	syncing = &pgproto3.Sync{}
	named   = &pgproto3.Bind{DestinationPortal: "p", Parameters: [][]byte{nil}}
	two     = &pgproto3.Execute{Portal: "p", MaxRows: 2}
)

var exchanges = []struct {
	data []byte
	want string
}{
	{encode(&pgproto3.Query{String: "echo"}), "TDDDCZ"},
	{encode(parse, &pgproto3.Describe{ObjectType: 'S'}, bind, &pgproto3.Describe{ObjectType: 'P'}, execute, syncing), "1tT2TDDDCZ"},
	{encode(parse, named, two, bind, execute, two, two, syncing), "12DDs2DDDCDCCZ"},
	{encode(parse, named, two, &pgproto3.Close{ObjectType: 'P', Name: "p"}, two, syncing), "12DDs3E(34000)Z"},
	{encode(parse, named, two, syncing, two, syncing), "12DDsZE(34000)Z"},
	{encode(parse, named, named, two, syncing), "12E(42P03)Z"},
	{encode(bind, parse, execute, syncing, parse, syncing), "E(26000)Z1Z"},
	{encode(parse, &pgproto3.Bind{}, syncing), "1E(08P01)Z"},
	{encode(parse, &pgproto3.Bind{Parameters: [][]byte{[]byte("x")}}, execute, syncing), "1E(22P02)Z"},
	{encode(&pgproto3.Parse{Name: "s"}, &pgproto3.Parse{Name: "s"}, syncing, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Parse{Name: "s"}, &pgproto3.Flush{}), "1E(42P05)Z31"},
	{encode(&pgproto3.Query{String: "copy"}, &pgproto3.CopyData{Data: []byte("1\n")}, syncing, &pgproto3.CopyFail{}, &pgproto3.CopyDone{}), "GE(57014)Z"},
	{encode(&pgproto3.Query{String: "copy"}, parse), "GE(08P01)"},
	{[]byte("Q\x7f\x00\x00\x00"), "E(54000)"},
	{[]byte("?\x00\x00\x00\x04"), "E(08P01)"},
}

func TestExchanges(t *testing.T) {
	for i, e := range exchanges {
		if got, _ := replies(t, newEcho(), slices.Concat(hello, e.data)); got != "RKZ"+e.want {
			t.Errorf("exchange %d: got %s, want RKZ%s", i, got, e.want)
		}
	}
}

func TestAPipelineIsAnsweredInOneWrite(t *testing.T) {
	data := slices.Concat(hello, encode(parse), bytes.Repeat(encode(bind, execute), 100), encode(syncing))
	if got, writes := replies(t, newEcho(), data); strings.Count(got, "C") != 100 || writes != 2 {
		t.Errorf("got %s in %d writes", got, writes)
	}
}

func TestStartup(t *testing.T) {
	start := func(version uint32, name string) []byte {
		return encode(&pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{name: "x"}})
	}
	for data, want := range map[string]string{
		string(encode(&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{})) + string(hello): "RKZ",
		string(start(pgproto3.ProtocolVersion32, "user")):                                 "RKZ",
		string(start(3<<16|9999, "user")):                                                 "vRKZ",
		string(start(pgproto3.ProtocolVersion30, "_pq_.new")):                             "vRKZ",
		string(start(2<<16, "user")):                                                      "E(0A000)",
		"GET / HTTP/1.1\r\n":                                                              "E(08P01)",
	} {
		if got, _ := replies(t, newEcho(), []byte(data)); got != want {
			t.Errorf("%q: got %s, want %s", data, got, want)
		}
	}
	full := newEcho()
	full.sessions = MaxSessions
	if got, _ := replies(t, full, hello); got != "E(53300)" {
		t.Errorf("a full server gave %s", got)
	}
}

func TestAClosedConnectionEndsItsStatement(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	e, served := echo{make(chan struct{}), make(chan struct{})}, make(chan struct{})
	go func() { Serve(listener, Config{Open: e.open}); close(served) }()
	client, err := net.Dial("tcp", listener.Addr().String())
	if err == nil {
		_, err = client.Write(slices.Concat(hello, encode(&pgproto3.Query{String: "wait"})))
	}
	if err != nil {
		t.Fatal(err)
	}
	<-e.waiting
	_ = client.Close()
	<-e.ended
	_ = listener.Close()
	<-served
}

func FuzzMessages(f *testing.F) {
	for _, e := range exchanges {
		f.Add(slices.Concat(hello, e.data))
	}
	f.Fuzz(func(t *testing.T, data []byte) { replies(t, newEcho(), data) })
}
