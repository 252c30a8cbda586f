package cmd

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// cannedServer has a table t, which refuses lines that say "bad", fails on "fail" and hangs on "hang".
type cannedServer struct {
	weirv1.UnimplementedWeirServiceServer
	submitted chan string
}

func (cannedServer) GetMap(_ context.Context, r *weirv1.GetMapRequest) (*weirv1.GetMapResponse, error) {
	if r.Table != "t" {
		return nil, status.Error(codes.NotFound, "no table "+r.Table)
	}
	return &weirv1.GetMapResponse{}, nil
}

func (s cannedServer) Submit(ctx context.Context, r *weirv1.SubmitRequest) (*weirv1.SubmitResponse, error) {
	s.submitted <- string(r.Lines())
	response := &weirv1.SubmitResponse{}
	for i, line := range slices.Collect(bytes.Lines(r.Lines())) {
		switch string(bytes.TrimSpace(line)) {
		case "bad":
			response.Refused = append(response.Refused, &weirv1.Refusal{Line: uint64(i + 1), Column: "id", Reason: "not a\x1bnumber"})
		case "fail":
			return nil, status.Error(codes.Internal, "the disk broke")
		case "hang":
			<-ctx.Done()
		default:
			response.Stored++
		}
	}
	return response, nil
}

func (cannedServer) Execute(r *weirv1.ExecuteRequest, s grpc.ServerStreamingServer[weirv1.ExecuteResponse]) error {
	if r.Sql == "wrong" {
		return status.Error(codes.InvalidArgument, r.Name+":1:1: wrong")
	}
	for _, response := range []*weirv1.ExecuteResponse{
		{Part: &weirv1.ExecuteResponse_Done{Done: "CREATE TABLE t"}},
		{Part: &weirv1.ExecuteResponse_Columns{Columns: &weirv1.Columns{Columns: []*weirv1.Column{{Name: "name"}, {Name: "n"}}}}},
		{Part: &weirv1.ExecuteResponse_Rows{Rows: `{"name":"clicks","n":1}` + "\n"}},
	} {
		if err := s.Send(response); err != nil {
			return err
		}
	}
	if r.Sql == "endless" {
		<-s.Context().Done()
	}
	return nil
}

func (cannedServer) Tail(_ *weirv1.TailRequest, s grpc.ServerStreamingServer[weirv1.TailResponse]) error {
	err := s.Send(&weirv1.TailResponse{NextOffset: 1, Rows: "{}\n"})
	<-s.Context().Done()
	return err
}

func (cannedServer) GetStatus(context.Context, *weirv1.GetStatusRequest) (*weirv1.GetStatusResponse, error) {
	return &weirv1.GetStatusResponse{
		Nodes:     []*weirv1.Node{{Name: "n1", Status: "up", Leader: true, Address: "a:1", Partitions: 256, StateBytes: 2048, StateBudget: 1 << 30}},
		Pipelines: []*weirv1.Pipeline{{Name: "sales", Status: "failed", Error: "a bad row\nadvice", RowsIn: 1200, Watermark: new(int64(60e6))}},
	}, nil
}

func serveCanned(t *testing.T) (address string, submitted <-chan string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	server, canned := rpc.NewServer(), cannedServer{submitted: make(chan string, 100)}
	weirv1.RegisterWeirServiceServer(server, canned)
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	stop = func() { server.Stop(); serving.Wait() }
	t.Cleanup(stop)
	return listener.Addr().String(), canned.submitted, stop
}

// In a process that startClient starts, the test binary is weir.
func init() {
	if os.Getenv("BE_WEIR") != "" {
		Main()
		os.Exit(0)
	}
}

type clientProcess struct {
	*exec.Cmd
	in     io.WriteCloser
	out    io.ReadCloser
	errors strings.Builder
}

func startClient(t *testing.T, address string, args ...string) *clientProcess {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	p := &clientProcess{Cmd: exec.CommandContext(ctx, os.Args[0], append(args, "--server", address)...)}
	p.Env, p.Stderr = []string{"BE_WEIR=1"}, &p.errors
	p.in, _ = p.StdinPipe()
	p.out, _ = p.StdoutPipe()
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *clientProcess) wantEnd(t *testing.T, code int, stderr string) {
	t.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code || p.errors.String() != stderr {
		t.Errorf("%v: exit %d with %q, want %d with %q", p.Args[1:], p.ProcessState.ExitCode(), &p.errors, code, stderr)
	}
}

func TestClientCommands(t *testing.T) {
	address, _, _ := serveCanned(t)
	const done = "CREATE TABLE t\n"
	for _, c := range []struct {
		args, stdin, stdout, stderr string
		code                        int
	}{
		{"sql -c x", "", "name    n\nclicks  1\n", done, 0},
		{"sql --format json", "x", `{"name":"clicks","n":1}` + "\n", done, 0},
		{"sql --format csv -f -", "x", "name,n\nclicks,1\n", done, 0},
		{"sql", "wrong", "", "stdin:1:1: wrong\n", 1},
		{"sql -c x -f y", "", "", "give either -c or -f, not both\n", 1},
		{"submit t", "{}\r\n{}", "", "Stored 2 rows in t.\n", 0},
		{"submit t", "\xff\xfe{\x00}\x00\r\x00\n\x00b\x00a\x00d\x00", "", "stdin:2: id: not a number\nStored 1 row in t; refused 1.\n", 1},
		{"submit t", strings.Repeat("x", 33<<20) + "\n{}", "", "stdin:1: the line is longer than a row may be, which is 32 MiB\nStored 1 row in t; refused 1.\n", 1},
		{"submit other", "", "", "no table other\n", 1},
		{"status", "", `node  status      address  partitions  state
n1    up, leader  a:1      256         2.0 KiB of 1.0 GiB

pipeline  status  restarts  rows in  rows out  late  bad  watermark (UTC)      lag  state
sales     failed  0         1,200    0         0     0    1970-01-01 00:01:00  0 B  0 B

sales: failed: a bad row
  advice
`, "", 0},
	} {
		p := startClient(t, address, strings.Fields(c.args)...)
		_, _ = io.WriteString(p.in, c.stdin)
		_ = p.in.Close()
		if got, _ := io.ReadAll(p.out); string(got) != c.stdout {
			t.Errorf("%s printed %q, want %q", c.args, got, c.stdout)
		}
		p.wantEnd(t, c.code, c.stderr)
	}
}

func TestSubmitSendsWhatASlowPipeHasAndAccountsForAnEarlyEnd(t *testing.T) {
	const account = "Stored 1 row in t, from line 1.\nSent but not confirmed, so perhaps stored: line 2.\nNot stored: anything from line 3 on.\n"
	for _, last := range []string{"fail\n", "hang\n"} {
		address, submitted, _ := serveCanned(t)
		p := startClient(t, address, "submit", "t")
		for _, line := range []string{"{}\n", last} {
			_, _ = io.WriteString(p.in, line)
			if got := <-submitted; got != line {
				t.Errorf("got %q, want %q", got, line)
			}
		}
		if last == "fail\n" {
			p.wantEnd(t, 1, account+"the disk broke\n")
		} else {
			_ = p.Process.Signal(os.Interrupt)
			p.wantEnd(t, 130, account)
		}
	}
}

func TestAClosedPipeEndsAnIdleStreamQuietly(t *testing.T) {
	address, _, _ := serveCanned(t)
	for args, stderr := range map[string]string{"tail t": "", "sql -c endless": "CREATE TABLE t\n"} {
		p := startClient(t, address, strings.Fields(args)...)
		if _, err := bufio.NewReader(p.out).ReadString('\n'); err != nil {
			t.Error(err)
		}
		_ = p.out.Close()
		p.wantEnd(t, 141, stderr)
	}
}

func TestAMissingServerIsNamed(t *testing.T) {
	address, _, stop := serveCanned(t)
	stop()
	for _, args := range []string{"sql -c x", "submit t", "tail t", "status"} {
		startClient(t, address, strings.Fields(args)...).wantEnd(t, 1, "cannot reach Weir at "+address+": connection refused\n"+
			"Start a server with: weir node --name n1 --data-dir state\nOr name one that runs, with --server HOST:PORT.\n")
	}
}
