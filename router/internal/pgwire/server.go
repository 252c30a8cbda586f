// Package pgwire owns PostgreSQL's protocol, versions 3.0 to 3.2: connections, their
// messages, prepared statements and portals. What SQL means is a session.Session's to say.
package pgwire

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/internal/wait"
	"github.com/weirstream/weir/router/session"
)

// The limits of a server.
const (
	MaxSessions = 1000
	// maxConnections leaves room for those that come to cancel, or to be told that there is none.
	maxConnections = 2 * MaxSessions
	maxMessage     = 32 << 20
	// maxStatements and maxPortals are for one connection.
	maxStatements = 10_000
	maxPortals    = 100
	startupLimit  = 10 * time.Second
)

const (
	// watchEvery is how often the server looks for statements whose clients may have gone.
	watchEvery  = 100 * time.Millisecond
	acceptPause = 50 * time.Millisecond
)

// Config is what a server works with.
type Config struct {
	Open session.Open
	// Role checks a password. If it is nil, none is asked for.
	Role func(password string) (secure.Role, error)
	// TLS, if it is set, is required.
	TLS *tls.Config
	// Cut is closed when the statements of a server that is stopping have had their time.
	Cut <-chan struct{}
}

type server struct {
	Config

	mu       sync.Mutex
	conns    map[uint32]*conn
	lastID   uint32
	sessions int
}

// Serve answers a listener's clients until that is closed, and returns once their statements have ended.
func Serve(listener net.Listener, config Config) {
	s := &server{Config: config, conns: map[uint32]*conn{}}
	ctx, stop := context.WithCancel(context.Background())
	var watching, serving sync.WaitGroup
	watching.Go(func() {
		for wait.Sleep(ctx, watchEvery) {
			s.each(func(c *conn) { c.link.watchIfBusy() })
		}
	})
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		} else if err != nil { // Such as too many open files.
			wait.Sleep(ctx, acceptPause)
		} else if c := s.admit(socket); c != nil {
			serving.Go(c.serve)
		}
	}
	s.each(func(c *conn) { c.link.stop() })
	watching.Go(func() {
		select {
		case <-s.Cut:
			s.each(func(c *conn) { c.link.cut() })
		case <-ctx.Done():
		}
	})
	serving.Wait()
	stop()
	watching.Wait()
}

func (s *server) each(do func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		do(c)
	}
}

func (s *server) admit(socket net.Conn) *conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.conns) >= maxConnections {
		_ = socket.Close() // There is no room even to say why.
		return nil
	}
	// Clients take an id for a positive int32.
	for s.lastID = s.lastID%(1<<31-1) + 1; s.conns[s.lastID] != nil; {
		s.lastID = s.lastID%(1<<31-1) + 1
	}
	c := newConn(s, s.lastID, socket)
	s.conns[c.id] = c
	return c
}

// seat makes a connection a session that a secret can cancel, if there is room for one more.
func (s *server) seat(c *conn, secret []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions >= MaxSessions {
		return false
	}
	s.sessions, c.secret = s.sessions+1, secret
	return true
}

func (s *server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if delete(s.conns, c.id); c.secret != nil {
		s.sessions--
	}
}

func (s *server) cancel(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conns[request.ProcessID]; c != nil && subtle.ConstantTimeCompare(c.secret, request.SecretKey) == 1 {
		if running := c.running.Load(); running != nil {
			running.cancel(errCanceled)
		}
	}
}
