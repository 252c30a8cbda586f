// Package producer numbers a server's own writes, so that one whose answer was lost can be
// told from any other.
package producer

import "sync"

// Producer serves one write at a time, and Sequence is that write's number.
type Producer struct {
	Name     string
	Sequence uint64
}

// Pool has the producers with no write under way.
type Pool struct {
	// NewName returns a name that no producer has had.
	NewName func() string

	mu   sync.Mutex
	idle []*Producer
}

// Take returns a producer at its next number. The first is 1.
func (all *Pool) Take() *Producer {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.idle) == 0 {
		return &Producer{all.NewName(), 1}
	}
	p := all.idle[len(all.idle)-1]
	all.idle = all.idle[:len(all.idle)-1]
	p.Sequence++
	return p
}

// Put lets a producer serve another write.
func (all *Pool) Put(p *Producer) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.idle = append(all.idle, p)
}
