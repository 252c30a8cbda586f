package site

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition/registry"
)

const (
	// smallLinger is how long a small object outlasts its commit, for those who are reading that.
	smallLinger = 500 * time.Millisecond
	// smallDeletes is how many one commit deletes at most, since etcd takes 128 operations.
	smallDeletes = 100
)

// TableStore is the store of some stored rows. Small objects are in etcd instead, where they
// are written by the commit that lists them: a write then waits for one disk, and not for
// three syncs or a round trip to S3. The next merge moves them to the store.
type TableStore struct {
	store.Tree
	etcd *registry.Registry
	id   string

	mu sync.Mutex
	// own has the small objects that it has written, of which staged await a commit.
	own    map[string][]byte
	staged []string
	doomed []doom
}

type doom struct {
	name string
	at   time.Time
}

// TableStore returns that of the rows with an id.
func (s *Site) TableStore(id string) *TableStore {
	return &TableStore{Tree: s.Store.Sub(id), etcd: s.Etcd, id: id, own: map[string][]byte{}}
}

// Create implements store.Store. A small object is durable only once it has gone with a commit.
func (s *TableStore) Create(name string) (io.WriteCloser, error) {
	if !checkpoint.IsSmall(name) {
		return s.Tree.Create(name)
	}
	return &smallWriter{store: s, name: name}, nil
}

type smallWriter struct {
	bytes.Buffer
	store *TableStore
	name  string
}

func (w *smallWriter) Close() error {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	s.own[w.name], s.staged = w.Bytes(), append(s.staged, w.name)
	return nil
}

// Open implements store.Store.
func (s *TableStore) Open(name string) (_ store.Object, err error) {
	if !checkpoint.IsSmall(name) {
		return s.Tree.Open(name)
	}
	s.mu.Lock()
	data := s.own[name]
	if s.mu.Unlock(); data == nil {
		data, err = s.etcd.Object(context.Background(), s.id, name)
	}
	if err == nil && data == nil {
		err = fs.ErrNotExist
	}
	return store.InMemory(data), err
}

// List implements store.Store.
func (s *TableStore) List() ([]string, error) {
	large, err := s.Tree.List()
	if err != nil {
		return nil, err
	}
	small, err := s.etcd.Objects(context.Background(), s.id)
	return append(large, small...), err
}

// Delete implements store.Store. A small object goes with some later commit.
func (s *TableStore) Delete(name string) error {
	if !checkpoint.IsSmall(name) {
		return s.Tree.Delete(name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.own, name)
	s.doomed = append(s.doomed, doom{name, time.Now()})
	return nil
}

// Take returns what the next commit must write: small objects by name, and nil for those to delete.
func (s *TableStore) Take() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects, n := map[string][]byte{}, 0
	for ; n < min(len(s.doomed), smallDeletes) && time.Since(s.doomed[n].at) > smallLinger; n++ {
		objects[s.doomed[n].name] = nil
	}
	for _, name := range s.staged {
		objects[name] = s.own[name]
	}
	s.doomed, s.staged = slices.Delete(s.doomed, 0, n), nil
	return objects
}
