package cmd

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// A shell reports a process that a signal ended as 128 plus the signal's number.
const signalExit = 128

// untilSignal returns a context that SIGINT or SIGTERM ends, with the exit code as
// its cause. A second signal ends the process at once, which loses nothing either.
func untilSignal() (context.Context, func()) {
	signal.Ignore(syscall.SIGPIPE) // Get an error instead, so as to clean up.
	ctx, cancel := context.WithCancelCause(context.Background())
	signals, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer close(done)
		defer signal.Stop(signals)
		select {
		case received := <-signals:
			number, _ := received.(syscall.Signal)
			cancel(exitCode(signalExit + number))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil); <-done }
}

// interruptible runs some work until a signal, whose exit code is then the error.
func interruptible(work func(context.Context) error) error {
	ctx, stop := untilSignal()
	defer stop()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
