package pgwire

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/sqlstate"
)

// aheadBytes is the most that is read of a client whose statement is still running.
const aheadBytes = 64 << 10

var (
	errStopping = sqlstate.Errorf(adminShutdown, "the server is stopping")
	errGone     = errors.New("the client has gone")
	longAgo     = time.Unix(1, 0)
)

// link is a connection's socket. Only a read shows that a client has gone, so one is kept
// waiting while a statement runs long. A short statement pays for no goroutine and no timer.
type link struct {
	net.Conn
	// ctx ends when the client has gone or has been cut off.
	ctx context.Context
	end context.CancelCauseFunc

	mu sync.Mutex
	// reading says that Read is under way, and lately that it has been since watchIfBusy.
	reading, lately, stopping bool
	// watcher is closed once that goroutine has ended, and has left what it read in ahead.
	watcher chan struct{}
	ahead   []byte
}

func (l *link) Read(p []byte) (n int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.lately = true; l.watcher != nil {
		l.recall()
	}
	if len(l.ahead) > 0 {
		n = copy(p, l.ahead)
		l.ahead = l.ahead[n:]
		return n, nil
	}
	if !l.stopping {
		l.reading = true
		l.mu.Unlock()
		n, err = l.Conn.Read(p)
		l.mu.Lock()
		l.reading, l.lately = false, true
	}
	switch {
	case n > 0:
		return n, nil
	case l.stopping:
		return 0, errStopping
	case err != nil:
		return 0, errGone // Never io.EOF, which a COPY would take for the end of its rows.
	default:
		return 0, nil
	}
}

// recall ends the watcher. Deadlines fail only on a closed socket, whose reads fail too.
func (l *link) recall() {
	_ = l.SetReadDeadline(longAgo)
	<-l.watcher
	_ = l.SetReadDeadline(time.Time{})
	l.watcher = nil
}

// watchIfBusy starts the watcher, if nothing has been read since the last call.
func (l *link) watchIfBusy() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reading || l.lately || l.stopping || l.watcher != nil {
		l.lately = false
		return
	}
	done := make(chan struct{})
	l.watcher = done
	go func() {
		defer close(done)
		for buffer := make([]byte, 1<<10); len(l.ahead) < aheadBytes; {
			n, err := l.Conn.Read(buffer)
			if l.ahead = append(l.ahead, buffer[:n]...); errors.Is(err, os.ErrDeadlineExceeded) {
				return
			} else if err != nil {
				l.end(errGone)
				return
			}
		}
	}()
}

// stop fails this read and all later ones.
func (l *link) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stopping = true
	_ = l.SetReadDeadline(longAgo)
}

// cut ends the statement that is running, and leaves a moment to say so.
func (l *link) cut() {
	l.end(errStopping)
	_ = l.SetWriteDeadline(time.Now().Add(watchEvery))
}

func (l *link) close() {
	l.stop()
	l.end(errGone)
	_ = l.Close() // Nothing is left to send.
	if l.watcher != nil {
		<-l.watcher
	}
}
