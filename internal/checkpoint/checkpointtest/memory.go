// Package checkpointtest has a store and a committer in memory, whose calls a test can
// delay or fail. It is only for tests.
package checkpointtest

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
)

// Memory is a store.Store and a checkpoint.Committer. The zero Memory is empty.
type Memory struct {
	// Around, if set, makes each call by do, or does not. The calls are create, write,
	// open, list, delete, last and commit.
	Around func(call string, do func() error) error

	mu      sync.Mutex
	objects map[string][]byte
	used    map[string]bool
	commit  checkpoint.Commit
}

func (m *Memory) call(name string, do func() error) error {
	locked := func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		return do()
	}
	if m.Around == nil {
		return locked()
	}
	return m.Around(name, locked)
}

// Create implements store.Store. It panics at a name that has been used, even by an
// object that is gone, since an error could pass for an injected one.
func (m *Memory) Create(name string) (io.WriteCloser, error) {
	return &writer{memory: m, name: name}, m.call("create", func() error {
		if m.used == nil {
			m.objects, m.used = map[string][]byte{}, map[string]bool{}
		} else if m.used[name] {
			panic("the name " + name + " is used twice")
		}
		m.objects[name], m.used[name] = nil, true
		return nil
	})
}

type writer struct {
	bytes.Buffer
	memory *Memory
	name   string
}

func (w *writer) Close() error {
	return w.memory.call("write", func() error {
		w.memory.objects[w.name] = w.Bytes()
		return nil
	})
}

// Open implements store.Store.
func (m *Memory) Open(name string) (store.Object, error) {
	var o store.Object
	err := m.call("open", func() error {
		data, ok := m.objects[name]
		if o = store.InMemory(data); !ok {
			return fs.ErrNotExist
		}
		return nil
	})
	return o, err
}

// List implements store.Store.
func (m *Memory) List() (names []string, err error) {
	err = m.call("list", func() error {
		names = slices.Sorted(maps.Keys(m.objects))
		return nil
	})
	return names, err
}

// Delete implements store.Store.
func (m *Memory) Delete(name string) error {
	return m.call("delete", func() error {
		delete(m.objects, name)
		return nil
	})
}

// Last implements checkpoint.Committer.
func (m *Memory) Last() (last checkpoint.Commit, err error) {
	err = m.call("last", func() error {
		last = m.commit
		return nil
	})
	return last, err
}

// Commit implements checkpoint.Committer.
func (m *Memory) Commit(next checkpoint.Commit) error {
	return m.call("commit", func() (err error) {
		if m.commit.Sequence+1 != next.Sequence {
			return checkpoint.ErrFenced
		}
		m.commit, err = checkpoint.DecodeCommit(next.Encode(), "the commit")
		return err
	})
}
