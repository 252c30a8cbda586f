package cmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

func (s cannedServer) SendCommands(_ context.Context, r *weirv1.SendCommandsRequest) (*weirv1.SendCommandsResponse, error) {
	c := r.Commands[0]
	s.submitted <- strings.Join([]string{c.Action, c.Key, c.Run, c.Step, c.Payload, c.Record, c.Id}, "|")
	return &weirv1.SendCommandsResponse{Runs: []*weirv1.RunName{{Key: c.Key, Run: cmp.Or(c.Run, "new")}}}, nil
}

func (cannedServer) ListRuns(context.Context, *weirv1.ListRunsRequest) (*weirv1.ListRunsResponse, error) {
	return &weirv1.ListRunsResponse{Runs: []*weirv1.Run{
		{Key: "k\x1b", Run: "new", Status: "parked", Parked: map[string]uint64{"boss": 2}, Started: 1e6},
		{Key: "k\x1b", Run: "old", Status: "failed", Error: "oh"},
	}}, nil
}

func (cannedServer) AwaitRun(_ context.Context, r *weirv1.AwaitRunRequest) (*weirv1.AwaitRunResponse, error) {
	run := &weirv1.Run{Key: r.Key, Run: r.Run, Status: "finished", Results: "{\"value\":\"\u009b\"}\n"}
	if r.Run != "new" {
		run.Status, run.Error, run.Results = r.Run, "a\x1bpanic", ""
	}
	return &weirv1.AwaitRunResponse{Run: run}, nil
}

func TestFlowCommands(t *testing.T) {
	address, sent, _ := serveCanned(t)
	const result = `{"value":"\u009b"}` + "\n"
	for _, c := range []struct {
		args, stdin, sent, stdout, stderr string
		code                              int
	}{
		{"offer f k 1 [2]", "", "offer|k|||1\n[2]||", "new\n", "", 0},
		{"offer f k --run r --step s", "\ufeff{\r\n  \"n\": 12345678901234567890\r\n}\r\n{}", "offer|k|r|s|{\"n\":12345678901234567890}\n{}||", "r\n", "", 0},
		{"offer f k --run r --open", "\xff\xfe7\x00", "add|k|r||7||", "r\n", "", 0},
		{"offer f k 1 --wait", "", "offer|k|||1||", result, "Waiting for run \"new\" of key \"k\".\n", 0},
		{"offer f k", "", "", "", "there are no records: give them as arguments, or on standard input\n", 1},
		{"offer f k", "{}\n{\"é\" 1}", "", "", "stdin:2:6: this is not JSON: invalid character '1' after object name (expecting ':')\n", 1},
		{"offer f k", "2024-03-01", "", "", "stdin:1:5: this is not JSON: only white space may follow a number\n", 1},
		{"offer f k", "[1,", "", "", "stdin:1:4: this is not JSON: unexpected EOF\n", 1},
		{"complete f k r", "", "complete|k|r||||", "", "", 0},
		{"cancel f k", "", "cancel|k|||||", "", "", 0},
		{"resume f k", "", "resume|k|||||", "", "", 0},
		{"resume f k true --block b --run r --record x --id 2", "", "resume|k|r|b|true|x|2", "", "", 0},
		{"resume f k -", "1 2", "", "", "a resume takes one JSON value, and this has 2: leave VALUE out to give none\n", 1},
		{"wait f k", "", "", result, "", 0},
		{"wait f k failed", "", "", "", "run \"failed\" of key \"k\" failed: a panic\n", 1},
		{"wait f k cancelled", "", "", "", "run \"cancelled\" of key \"k\" was cancelled\n", 1},
		{"wait f k parked --at-rest", "", "", "", "The run is parked.\n", 0},
		{"list f", "", "", `key  run  status  parked      started               changed               error
k    new  parked  {"boss":2}  1970-01-01T00:00:01Z  1970-01-01T00:00:00Z
k    old  failed              1970-01-01T00:00:00Z  1970-01-01T00:00:00Z  oh
`, "", 0},
	} {
		p := startClient(t, address, strings.Fields("flow "+c.args)...)
		_, _ = io.WriteString(p.in, c.stdin)
		_ = p.in.Close()
		stdout, _ := io.ReadAll(p.out)
		p.wantEnd(t, c.code, c.stderr)
		command := ""
		if len(sent) > 0 {
			command = <-sent
		}
		if got, want := fmt.Sprintf("%q and printed %q", command, stdout), fmt.Sprintf("%q and printed %q", c.sent, c.stdout); got != want {
			t.Errorf("%s sent %s, want %s", c.args, got, want)
		}
	}
}
