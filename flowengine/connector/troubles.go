package connector

import (
	"slices"
	"sync"
	"time"
)

// Patience is how long a connector waits before that counts as trouble.
const Patience = 3 * time.Second

// Troubles is where one pipeline's connectors say what they are waiting for, so that no
// wait is silent. The zero Troubles is ready to use.
type Troubles struct {
	mu      sync.Mutex
	raised  []*alarm
	changed func()
}

type alarm struct {
	cause func() string
	timer *time.Timer // nil once the wait is over
}

// Wait notes a wait, until over is called. If it outlasts Patience, cause is its trouble.
func (t *Troubles) Wait(cause func() string) (over func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a := &alarm{cause: cause}
	a.timer = time.AfterFunc(Patience, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if a.timer == nil {
			return
		} else if !slices.Contains(t.raised, a) {
			t.raised = append(t.raised, a)
		}
		a.timer.Reset(Patience) // The cause may change.
		t.tell()
	})
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		a.timer.Stop()
		a.timer = nil
		if i := slices.Index(t.raised, a); i >= 0 {
			t.raised = slices.Delete(t.raised, i, i+1)
			t.tell()
		}
	}
}

func (t *Troubles) tell() {
	if t.changed != nil {
		t.changed()
	}
}

// Watch has changed, which must not block, called whenever First may have changed.
func (t *Troubles) Watch(changed func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changed = changed
}

// First returns the oldest trouble, or "".
func (t *Troubles) First() string {
	t.mu.Lock()
	if len(t.raised) == 0 {
		t.mu.Unlock()
		return ""
	}
	cause := t.raised[0].cause
	t.mu.Unlock() // The cause may take a lock under which waits begin and end.
	return cause()
}
