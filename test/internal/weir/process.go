package weir

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Killed is the Code of a process that a signal ended.
const Killed = -1

// patience only turns a hang into a failure that says where it was.
const patience = 3 * time.Minute

// Process is one run of the binary. It is killed when its test ends. Methods fail
// the test on an error, and return the process so that calls can be chained.
type Process struct {
	// Cmd may be changed before Start.
	Cmd            *exec.Cmd
	Stdout, Stderr Output

	t      testing.TB
	exited chan struct{}
}

// Command returns a process that has not started. dir is its working and its
// temporary directory. It does not inherit WEIR_* variables.
func Command(t testing.TB, dir string, args ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.CommandContext(t.Context(), Binary(t), args...), t: t, exited: make(chan struct{})}
	p.Cmd.Dir, p.Cmd.Stdout, p.Cmd.Stderr = dir, &p.Stdout, &p.Stderr
	p.Cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "WEIR_") })
	return p.With("TMPDIR=" + dir)
}

// Of makes the process one of another binary, as BinaryOf names it.
func (p *Process) Of(folder string) *Process {
	p.t.Helper()
	p.Cmd.Path = BinaryOf(p.t, folder)
	return p
}

// With adds settings, each NAME=value, to the environment.
func (p *Process) With(settings ...string) *Process {
	p.Cmd.Env = append(p.Cmd.Env, settings...)
	return p
}

// Start starts the process.
func (p *Process) Start() *Process {
	p.t.Helper()
	if err := p.Cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = p.Cmd.Wait() // ProcessState has the outcome.
	}()
	p.t.Cleanup(func() { <-p.exited })
	return p
}

// Run starts the process and waits for it to exit.
func (p *Process) Run() *Process {
	p.t.Helper()
	return p.Start().Wait()
}

// Wait returns once the process has exited.
func (p *Process) Wait() *Process {
	p.t.Helper()
	return p.await(nil, func() bool { return false })
}

// Until returns once a condition holds or the process has exited.
func (p *Process) Until(condition func() bool) *Process {
	p.t.Helper()
	return p.await(time.Tick(time.Millisecond), condition)
}

func (p *Process) await(poll <-chan time.Time, condition func() bool) *Process {
	p.t.Helper()
	deadline := time.After(patience)
	for !condition() {
		select {
		case <-p.exited:
			return p
		case <-poll:
		case <-deadline:
			// Go answers SIGQUIT with every goroutine's stack.
			if p.Cmd.Process.Signal(syscall.SIGQUIT) == nil {
				select {
				case <-p.exited:
				case <-time.After(patience / 10):
				}
			}
			p.t.Fatalf("the process hangs:\n%s", &p.Stderr)
		}
	}
	return p
}

// Signal sends a signal, and does not wait.
func (p *Process) Signal(signal os.Signal) *Process {
	_ = p.Cmd.Process.Signal(signal) // It may have exited, as its Code will tell.
	return p
}

// Kill is kill -9. It returns once the process has gone.
func (p *Process) Kill() *Process {
	p.t.Helper()
	return p.Signal(os.Kill).Wait()
}

// Code waits for the process, and returns its exit code or Killed.
func (p *Process) Code() int {
	p.t.Helper()
	return p.Wait().Cmd.ProcessState.ExitCode()
}

// WantExit waits for the process, and checks its exit code and that its standard
// error has each part of a message.
func (p *Process) WantExit(code int, message ...string) *Process {
	p.t.Helper()
	if p.Code() != code {
		p.t.Fatalf("%s, want exit status %d\n%s", p.Cmd.ProcessState, code, &p.Stderr)
	}
	for _, part := range message {
		if !strings.Contains(p.Stderr.String(), part) {
			p.t.Fatalf("the message does not say %q:\n%s", part, &p.Stderr)
		}
	}
	return p
}

// WantSuccess is WantExit for the code 0.
func (p *Process) WantSuccess(message ...string) *Process {
	p.t.Helper()
	return p.WantExit(0, message...)
}

// WantFailure is WantExit for the code 1.
func (p *Process) WantFailure(message ...string) *Process {
	p.t.Helper()
	return p.WantExit(1, message...)
}
