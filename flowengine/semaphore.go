package flowengine

import (
	"context"
	"runtime"
	"sync/atomic"
)

// semaphore has so many places, and gives them to those who wait in the order in which they
// came. Loops and branches take places for each record, so a free one costs one atomic add.
type semaphore struct {
	// free is below zero by the number that wait and have not been handed a place.
	free   atomic.Int64
	handed chan struct{}
}

func (s *semaphore) init(places int) {
	s.free.Store(int64(places))
	s.handed = make(chan struct{}, places)
}

// take waits for a place, and reports whether that came before a session ended.
func (s *semaphore) take(whose *session) bool { return s.free.Add(-1) >= 0 || s.await(whose.context()) }

func (s *semaphore) await(ctx context.Context) bool {
	select {
	case <-s.handed:
		return true
	case <-ctx.Done():
	}
	for {
		if free := s.free.Load(); free < 0 && s.free.CompareAndSwap(free, free+1) {
			return false
		}
		// It may be too late to withdraw, with a place on its way to each that waits.
		select {
		case <-s.handed:
			s.release()
			return false
		default:
			runtime.Gosched()
		}
	}
}

func (s *semaphore) release() {
	if s.free.Add(1) <= 0 {
		s.handed <- struct{}{}
	}
}
