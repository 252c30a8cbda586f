//go:build unix

package broker

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weirstream/weir/test/internal/cluster"
)

// Gate is a way to the plaintext listener on which a test can hold up requests or their
// answers. It puts its own address for the broker's in answers, so its clients never get round it.
type Gate struct {
	Address string

	t      testing.TB
	target string
	hold   atomic.Pointer[Hold]
}

// NewGate returns one that lets everything through, and is open until the test ends.
func (b *Broker) NewGate(t testing.TB) *Gate {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	cluster.Must(t, err)
	g := &Gate{Address: listener.Addr().String(), t: t, target: b.Address}
	var tasks sync.WaitGroup
	tasks.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			tasks.Go(func() { g.serve(conn) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close() // It fails only if done twice.
		tasks.Wait()
	})
	return g
}

// Point is a place in a conversation with the broker.
type Point struct {
	Key kmsg.Key
	// Answer puts it after the broker has carried out the request, and not before.
	Answer bool
}

// Hold stops each connection that comes to a point, for requests that are sent from now on.
type Hold struct {
	gate    *Gate
	point   Point
	caught  atomic.Int32
	ended   chan struct{}
	dropped bool
}

// Hold begins one, in place of any other.
func (g *Gate) Hold(point Point) *Hold {
	h := &Hold{gate: g, point: point, ended: make(chan struct{})}
	g.hold.Store(h)
	return h
}

// Await returns once something is held.
func (h *Hold) Await() {
	h.gate.t.Helper()
	cluster.Eventually(h.gate.t, func() error {
		if h.caught.Load() == 0 {
			return errors.New("no " + h.point.Key.Name() + " has come")
		}
		return nil
	})
}

// Seal keeps what is held, and lets later requests through.
func (h *Hold) Seal() { h.gate.hold.CompareAndSwap(h, nil) }

// Release ends the hold, and delivers what was held, even if its sender has gone.
func (h *Hold) Release() {
	h.Seal()
	close(h.ended)
}

// Drop ends the hold, and breaks the connections with what was held undelivered.
func (h *Hold) Drop() {
	h.dropped = true
	h.Release()
}

// passes waits for the hold's end.
func (h *Hold) passes() bool {
	h.caught.Add(1)
	select {
	case <-h.ended:
		return !h.dropped
	case <-h.gate.t.Context().Done():
		return false
	}
}

// A frame is its length and then, in a request, a key, a version and an id, or in an answer just the id.
const (
	lengthSize                 = 4
	keyAt, requestID, answerID = 4, 8, 4
)

func (g *Gate) serve(caller net.Conn) {
	ctx, hangUp := context.WithCancel(g.t.Context())
	defer hangUp()
	context.AfterFunc(ctx, func() { _ = caller.Close() }) // Both ends learn of it by themselves.
	target, err := net.Dial("tcp", g.target)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = target.Close() }) // Likewise.

	var mu sync.Mutex
	awaited := map[uint32]*Hold{}
	var requests sync.WaitGroup
	defer requests.Wait()
	requests.Go(func() {
		defer hangUp()
		pump(caller, target, func(frame []byte) []byte {
			h := g.hold.Load()
			switch {
			case h == nil || kmsg.Key(binary.BigEndian.Uint16(frame[keyAt:])) != h.point.Key:
			case h.point.Answer:
				mu.Lock()
				defer mu.Unlock()
				awaited[binary.BigEndian.Uint32(frame[requestID:])] = h
			case !h.passes():
				return nil
			}
			return frame
		})
	})
	theirs, ours := onWire(g.target), onWire(g.Address)
	pump(target, caller, func(frame []byte) []byte {
		mu.Lock()
		h := awaited[binary.BigEndian.Uint32(frame[answerID:])]
		mu.Unlock()
		if h != nil && !h.passes() {
			return nil
		}
		return bytes.ReplaceAll(frame, theirs, ours)
	})
	hangUp()
}

// pump copies frames until a connection breaks or edit returns nil.
func pump(from io.Reader, to io.Writer, edit func(frame []byte) []byte) {
	for {
		frame := make([]byte, lengthSize)
		if _, err := io.ReadFull(from, frame); err != nil {
			return
		}
		size := int(binary.BigEndian.Uint32(frame))
		frame = slices.Grow(frame, size)[:lengthSize+size]
		if _, err := io.ReadFull(from, frame[lengthSize:]); err != nil {
			return
		} else if frame = edit(frame); frame == nil {
			return
		} else if _, err := to.Write(frame); err != nil {
			return
		}
	}
}

// onWire returns an address as every kind of answer has it: the host, and then the port in four bytes.
func onWire(address string) []byte {
	parsed := netip.MustParseAddrPort(address)
	return binary.BigEndian.AppendUint32([]byte(parsed.Addr().String()), uint32(parsed.Port()))
}
