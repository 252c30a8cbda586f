package cmd

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// untilReaderLeaves returns a context that ends with EPIPE once out is a pipe with no
// reader. A write would tell, but after head has had its rows there may never be another.
func untilReaderLeaves(ctx context.Context, out *os.File) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	if info, err := out.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		watcher.Go(func() {
			for tick := time.Tick(refreshInterval); ctx.Err() == nil; {
				pipe := []unix.PollFd{{Fd: int32(out.Fd()), Events: unix.POLLOUT}}
				if _, err := unix.Poll(pipe, 0); err == nil && pipe[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
					cancel(syscall.EPIPE)
				}
				select {
				case <-tick:
				case <-ctx.Done():
				}
			}
		})
	}
	return ctx, func() { cancel(nil); watcher.Wait() }
}
