package registry

import (
	"context"
	"time"
)

// sharedRead lets calls that overlap share their requests, while each still gets an answer from after it was made.
type sharedRead struct {
	// turn is held by the one call that is asking etcd. The last that succeeded did so at began.
	turn  chan struct{}
	began time.Time
}

func newSharedRead() sharedRead { return sharedRead{turn: make(chan struct{}, 1)} }

func (s *sharedRead) do(ctx context.Context, read func() error) error {
	called := time.Now()
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.began.After(called) {
		return nil
	}
	began := time.Now()
	err := read()
	if err == nil {
		s.began = began
	}
	return err
}
