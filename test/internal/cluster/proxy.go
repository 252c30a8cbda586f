//go:build unix

package cluster

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Proxy passes TCP connections on to an address on loopback, unless a test says otherwise.
type Proxy struct {
	// Address stays the same when it is closed and opened again.
	Address string

	t      testing.TB
	target string
	close  func()

	mu sync.Mutex
	// mended is set while the connections of the process cut are held up.
	mended chan struct{}
	cut    int
}

// NewProxy returns one that is open until the test ends.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	p := &Proxy{Address: UnusedAddress(t), t: t, target: target, close: func() {}}
	t.Cleanup(p.Close)
	p.Open()
	return p
}

// Open takes connections again after Close.
func (p *Proxy) Open() {
	p.t.Helper()
	p.Close()
	listener, err := net.Listen("tcp", p.Address)
	Must(p.t, err)
	var tasks sync.WaitGroup
	closed := make(chan struct{})
	tasks.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			tasks.Go(func() { p.serve(conn, closed) })
		}
	})
	p.close = func() {
		close(closed)
		_ = listener.Close() // It fails only if done twice.
		tasks.Wait()
	}
}

// Close breaks all connections, and refuses new ones.
func (p *Proxy) Close() {
	p.close()
	p.close = func() {}
}

// Cut holds up all that a process sends and is sent, and breaks nothing, like a network that
// drops packets. Only Linux tells whose a connection is: elsewhere, everyone's are held up.
func (p *Proxy) Cut(pid int) (mend func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut, p.mended = pid, make(chan struct{})
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		close(p.mended)
		p.mended = nil
	}
}

func (p *Proxy) serve(caller net.Conn, closed <-chan struct{}) {
	var pumps sync.WaitGroup
	defer pumps.Wait()
	defer func() { _ = caller.Close() }() // Both ends learn of it by themselves.
	target, err := net.Dial("tcp", p.target)
	if err != nil {
		return
	}
	defer func() { _ = target.Close() }() // Likewise.
	ended := make(chan struct{}, 2)
	for _, ends := range [][2]net.Conn{{caller, target}, {target, caller}} {
		pumps.Go(func() {
			p.pump(ends[0], ends[1], caller, closed)
			ended <- struct{}{}
		})
	}
	select {
	case <-ended:
	case <-closed:
	}
}

func (p *Proxy) pump(from, to, caller net.Conn, closed <-chan struct{}) {
	var spared chan struct{} // the latest cut that was found to be another's
	for buffer := make([]byte, 32<<10); ; {
		n, readErr := from.Read(buffer)
		p.mu.Lock()
		pid, mended := p.cut, p.mended
		p.mu.Unlock()
		if mended != nil && mended != spared && dialled(pid, caller) {
			select {
			case <-mended:
			case <-closed:
			}
		}
		spared = mended
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// dialled reports whether a process has the other end of a connection, or that cannot be told.
func dialled(pid int, conn net.Conn) bool {
	sockets, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", pid))
	if err != nil {
		return true
	}
	port := func(a net.Addr) string {
		tcp, _ := a.(*net.TCPAddr)
		return fmt.Sprintf(":%04X", tcp.Port)
	}
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // The pattern is well formed.
	for i, file := range files {
		files[i], _ = os.Readlink(file) // It may have been closed.
	}
	const local, remote, inode = 1, 2, 9
	from, to := port(conn.RemoteAddr()), port(conn.LocalAddr())
	for line := range strings.Lines(string(sockets)) {
		if f := strings.Fields(line); len(f) > inode && strings.HasSuffix(f[local], from) && strings.HasSuffix(f[remote], to) {
			return slices.Contains(files, "socket:["+f[inode]+"]")
		}
	}
	return false
}
