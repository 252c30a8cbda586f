package dataflow

import (
	"errors"
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/internal/wait"
)

// Budget is the memory that the pipelines of a process may hold as state. At the
// limit, one that grows past its earlier size pauses until others free some. When
// all have paused, none will, and the largest fails.
type Budget struct {
	limit int64

	mu   sync.Mutex
	used int64
	// copies is the size of those that are followed, which have only what pipelines leave.
	copies   int64
	spenders map[*spender]bool
	// keepers are woken when their copies must make way, since no commit of their own may come.
	keepers map[wait.Signal]bool
}

// NewBudget returns a budget of that many bytes.
func NewBudget(limit int64) *Budget {
	return &Budget{limit: limit, spenders: map[*spender]bool{}, keepers: map[wait.Signal]bool{}}
}

// Use returns how much of the budget is in use, and its limit.
func (b *Budget) Use() (used, limit int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used + b.copies, b.limit
}

func (b *Budget) addCopies(bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.copies += int64(bytes)
}

// watch has a signal raised whenever a pipeline grows into memory that copies have.
func (b *Budget) watch(keeper wait.Signal) (stop func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.keepers[keeper] = true
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.keepers, keeper)
	}
}

func (b *Budget) overdrawn() bool {
	used, limit := b.Use()
	return used > limit
}

// roomForCopies leaves a margin, of at least some bytes, so that a copy is not made only to be dropped.
func (b *Budget) roomForCopies(bytes int) error {
	if used, limit := b.Use(); limit-used < max(limit/10, int64(bytes)) {
		return MemoryError(fmt.Sprintf("the memory budget for state (%s) has no room for more copies", humanize.IBytes(uint64(limit))))
	}
	return nil
}

// spender is a pipeline's part of the budget. The budget's lock guards it.
type spender struct {
	budget     *Budget
	accounts   []*account
	used, peak int64
	// paused says that this budget has stopped the pipeline, and stalled that any worker's has.
	paused, stalled bool
}

// account is one operator's part.
type account struct {
	spender *spender
	name    string
	used    int64
}

func (b *Budget) join() *spender {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := &spender{budget: b}
	b.spenders[s] = true
	return s
}

func (s *spender) leave() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	if s.budget.spenders[s] {
		s.budget.used -= s.used
		delete(s.budget.spenders, s)
	}
}

func (s *spender) setStalled(stalled bool) {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.stalled = stalled
}

func (s *spender) open(name string) *account {
	s.accounts = append(s.accounts, &account{spender: s, name: name})
	return s.accounts[len(s.accounts)-1]
}

// add notes a change in size, and reports whether the pipeline must now pause.
func (a *account) add(bytes int) (pause bool) {
	if bytes == 0 {
		return false
	}
	s, b := a.spender, a.spender.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	a.used, s.used, b.used = a.used+int64(bytes), s.used+int64(bytes), b.used+int64(bytes)
	if bytes > 0 && b.copies > 0 && b.used+b.copies > b.limit {
		for keeper := range b.keepers {
			keeper.Raise()
		}
	}
	pause = b.used > b.limit && s.used > s.peak && !s.paused
	s.peak, s.paused = max(s.peak, s.used), s.paused || pause
	return pause
}

// review says why the pipeline must stay paused, if it must. hopeless says that
// waiting will not help.
func (s *spender) review() (reason string, hopeless bool) {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if s.paused = s.paused && b.used > b.limit; !s.paused {
		return "", false
	}
	hopeless = true
	for other := range b.spenders {
		// One that waits for memory on another node may be waiting for this one's there.
		hopeless = hopeless && (other.paused && other.used <= s.used || !other.paused && other.stalled)
	}
	largest := s.accounts[0]
	for _, a := range s.accounts {
		if a.used > largest.used {
			largest = a
		}
	}
	reason = fmt.Sprintf("the memory budget for state (%s) is used up, and %s holds %s",
		humanize.IBytes(uint64(b.limit)), largest.name, humanize.IBytes(uint64(largest.used)))
	return reason, hopeless || s.used > b.limit
}

// MemoryError says that a budget is too small.
type MemoryError string

func (e MemoryError) Error() string { return string(e) }

// LacksMemory reports whether an error is a MemoryError.
func LacksMemory(err error) bool {
	_, ok := errors.AsType[MemoryError](err)
	return ok
}

func outOfMemory(reason string) error {
	return MemoryError(reason + ". Nothing is lost: it can go on with a larger --memory. " +
		"A shorter window, or 'state.ttl' on a join, would need less")
}
