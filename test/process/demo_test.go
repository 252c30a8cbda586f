//go:build unix

package process_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/weir"
)

// demo is a run of weir demo, whose temporary directory is the workspace.
type demo struct {
	*weir.Process
	w *workspace
	// The demo and all that it starts inherit a pipe's other end, so alive ends when they all have.
	alive *os.File
}

// startDemo lets prepare change the process first.
func (w *workspace) startDemo(prepare func(*weir.Process), args ...string) *demo {
	w.Helper()
	alive, held, err := os.Pipe()
	w.must(err)
	w.Cleanup(func() { w.must(alive.Close()) })
	p := w.command(append([]string{"demo", "--rate", "500"}, args...)...)
	p.Cmd.ExtraFiles, p.Cmd.SysProcAttr = []*os.File{held}, &syscall.SysProcAttr{Setpgid: true}
	prepare(p)
	p.Start()
	w.must(held.Close())
	return &demo{p, w, alive}
}

func onFreePort(p *weir.Process) { p.With("WEIR_LISTEN=127.0.0.1:0") }

// await waits for output to match a pattern, and returns the last group of the first match.
func (d *demo) await(output func() string, pattern string) string {
	d.w.Helper()
	wanted := regexp.MustCompile(pattern)
	d.Until(func() bool { return wanted.MatchString(output()) })
	match := wanted.FindStringSubmatch(output())
	if match == nil {
		d.w.Fatalf("the demo ended with no %q:\n%s\n%s", pattern, &d.Stdout, &d.Stderr)
	}
	return match[len(match)-1]
}

func (d *demo) awaitProgress(pattern string) string {
	d.w.Helper()
	return d.await(d.Stderr.String, pattern)
}

// awaitResults waits for each kind of pipeline to print a window that was still open at the call.
func (d *demo) awaitResults() {
	d.w.Helper()
	now := time.Now().UTC()
	for _, kind := range []string{`tumble_impressions .* \d+ impressions`, `hop_users .* \d+ distinct users`, `session_visits .* user u\d+`, `join_clicks .* [1-9]\d* clicked`} {
		d.await(func() string { return endingAfter(now, d.Stdout.Lines()) }, kind)
	}
}

// endingAfter returns the results whose windows end in the hour after a time.
func endingAfter(t time.Time, results []string) string {
	var later strings.Builder
	for _, line := range results {
		_, rest, _ := strings.Cut(line, "-")
		clock, _, _ := strings.Cut(rest, " ")
		end, err := time.Parse(time.DateTime, t.Format(time.DateOnly)+" "+clock)
		if ahead := end.Add(24*time.Hour).Sub(t) % (24 * time.Hour); err == nil && ahead < time.Hour {
			later.WriteString(line + "\n")
		}
	}
	return later.String()
}

// paste starts the command of a hint as a shell would, for a user whose environment is set for some other cluster.
func (d *demo) paste(purpose string) *weir.Process {
	d.w.Helper()
	p := d.w.command()
	p.Cmd.Path, p.Cmd.Args = "/bin/sh", []string{"sh", "-c", "exec " + d.awaitProgress(purpose+` +(.*)\n`)}
	return p.With(d.w.otherCluster()...).Start()
}

func (w *workspace) otherCluster() []string {
	return []string{"WEIR_ETCD=%", "WEIR_SERVER=%", "WEIR_LOG_FORMAT=json", "WEIR_STORE=" + w.path("store"), "WEIR_DATA_DIR=" + w.path("state")}
}

func (d *demo) wantNothingLeft() {
	d.w.Helper()
	d.w.must(d.alive.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(d.alive); err != nil {
		d.w.Fatalf("a process of the demo still runs: %v", err)
	}
	left, err := os.ReadDir(d.w.dir)
	if d.w.must(err); len(left) > 0 {
		d.w.Fatalf("the demo has left %v, with the files %v", left, d.w.files("."))
	}
}

func TestDemoGoesOnThroughWhatItSuggests(t *testing.T) {
	w := newWorkspace(t)
	d := w.startDemo(func(p *weir.Process) { p.With(w.otherCluster()...) }, "--listen", "127.0.0.1:0")
	d.awaitResults()
	if status := d.paste("See the cluster").WantSuccess().Stdout.String(); strings.Count(status, " up") != 3 {
		t.Fatalf("want three nodes:\n%s", status)
	}
	page, err := http.Get(d.awaitProgress(`The dashboard is at (\S+)\n`) + "api/cluster")
	w.must(err)
	described, err := io.ReadAll(page.Body)
	if w.must(errors.Join(err, page.Body.Close())); !strings.Contains(string(described), "join_clicks") {
		t.Fatalf("the dashboard has %s", described)
	}
	for purpose, want := range map[string]string{"Follow a pipeline": `"clicks":\d+`, "Run a query": `:\d\d +\d+\n`} {
		p := d.paste(purpose)
		(&demo{Process: p, w: w}).await(p.Stdout.String, want)
		p.Kill()
	}

	added := d.paste("Add a node")
	d.awaitProgress(`(?s)Node n4 has joined.*Partitions have moved: [^\n]*n4 has \d+`)

	leader := d.awaitProgress(`Kill (n\d), the leader`)
	pid, err := strconv.Atoi(d.awaitProgress(`the leader +kill -9 (\d+)\n`))
	w.must(err)
	w.must(syscall.Kill(pid, syscall.SIGKILL))
	d.awaitProgress("Node " + leader + " has died")
	d.awaitProgress(`(?s)Node ` + leader + ` has left.*is now the leader.*Partitions have moved`)
	d.awaitResults()

	w.must(syscall.Kill(-d.Cmd.Process.Pid, syscall.SIGINT))
	d.WantSuccess("The demo has ended")
	added.WantSuccess("The demo has ended")
	d.wantNothingLeft()
	d.paste("Add a node").WantFailure("no demo is running")
	d.wantNothingLeft()
}

func TestDemoLeavesNothingAfterASignal(t *testing.T) {
	w := newWorkspace(t)
	for signal, code := range map[syscall.Signal]int{syscall.SIGTERM: 0, syscall.SIGHUP: 0, syscall.SIGKILL: weir.Killed} {
		d := w.startDemo(onFreePort)
		added := d.paste("Add a node")
		d.awaitProgress("Node n4 has joined")
		d.Signal(signal).WantExit(code)
		added.WantSuccess()
		d.wantNothingLeft()
	}
}

func TestDemoEndsWhenItsReaderLeaves(t *testing.T) {
	w := newWorkspace(t)
	reader, writer, err := os.Pipe()
	w.must(err)
	d := w.startDemo(func(p *weir.Process) { p.Cmd.Stdout = writer }, "--listen", "127.0.0.1:0")
	w.must(writer.Close())
	d.awaitProgress("Try these")
	w.must(reader.Close())
	d.WantExit(141)
	d.wantNothingLeft()
}

func TestDemoMovesOnlyFromTheUsualPort(t *testing.T) {
	w := newWorkspace(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	defer func() { w.must(taken.Close()) }()
	d := w.startDemo(func(*weir.Process) {}, "--listen", taken.Addr().String())
	d.WantFailure("cannot use --listen " + taken.Addr().String())
	d.wantNothingLeft()

	// If this fails, something else has the port, which serves as well.
	if usual, err := net.Listen("tcp", "127.0.0.1:7070"); err == nil {
		defer func() { w.must(usual.Close()) }()
	}
	d = w.startDemo(func(*weir.Process) {})
	d.awaitProgress(`status --server 127.0.0.1:\d{5}\n`)
	d.Signal(os.Interrupt).WantSuccess()
	d.wantNothingLeft()
}

func TestDemoRemovesOnlyWhatAnEndedDemoLeft(t *testing.T) {
	w := newWorkspace(t)
	first := w.startDemo(onFreePort)
	running := filepath.Base(first.awaitProgress(`--demo (\S+)\n`))
	w.write("weir-demo-1/demo.lock", "")
	w.write("weir-demo-notes/notes.txt", "mine")

	second := w.startDemo(onFreePort)
	second.awaitProgress("Try these")
	second.Signal(os.Interrupt).WantSuccess()
	if len(w.files(running)) == 0 || w.read("weir-demo-notes/notes.txt") != "mine" {
		t.Fatal("a running demo has lost its files")
	}
	w.remove("weir-demo-notes")
	first.Signal(os.Interrupt).WantSuccess()
	first.wantNothingLeft()
}
