package demo

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/weirstream/weir/internal/wait"
)

// pollPace is how often the demo looks at what it is waiting for.
const pollPace = 20 * time.Millisecond

var readyLine = regexp.MustCompile(`msg=ready .*listen=(\S+) .*http=(\S+) .*pg=(\S+)\n`)

// child is a server that the demo has started.
type child struct {
	name, log string
	cmd       *exec.Cmd
	exited    chan struct{}
	// http and pg are its addresses for a browser and for psql, once it is ready.
	http, pg string
}

// startChild runs a command of this executable as a member of the demo.
func startChild(dir Dir, name string, args ...string) (*child, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.Create(dir.path(name + ".log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // Only the child writes to it.
	cmd := exec.Command(executable, append(args, "--demo", string(dir))...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "WEIR_") })
	// In the demo's process group, Ctrl-C would have the nodes drain into each other.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", name, err)
	}
	c := &child{name: name, log: log.Name(), cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(c.exited)
		_ = cmd.Wait() // ProcessState has the outcome.
	}()
	return c, nil
}

// awaitReady returns the address at which the child serves, once it does.
func (c *child) awaitReady(ctx context.Context) (address string, err error) {
	for wait.Sleep(ctx, pollPace) {
		running := c.running()
		log, err := os.ReadFile(c.log)
		if err != nil {
			return "", err
		} else if !running {
			return "", fmt.Errorf("%s did not start (%s): %s", c.name, c.cmd.ProcessState, strings.TrimSpace(string(log)))
		} else if ready := readyLine.FindSubmatch(log); ready != nil {
			c.http, c.pg = string(ready[2]), string(ready[3])
			return string(ready[1]), nil
		}
	}
	return "", context.Cause(ctx)
}

func (c *child) running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

func (c *child) kill() {
	_ = c.cmd.Process.Kill() // It may have exited.
	<-c.exited
}
