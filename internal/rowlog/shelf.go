package rowlog

import (
	"bytes"
	"errors"
	"io"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weirstream/weir/internal/checkpoint"
	"github.com/weirstream/weir/internal/store"
)

const (
	shelfSize = 64
	// smallObject is the size up to which an object is fetched whole, for all its partitions.
	smallObject = 128 << 10
)

// shelf keeps the indexes of the objects that were read last, which every partition's
// reader needs. It holds nothing open, so an object's space is freed when it is deleted.
type shelf struct {
	log     Log
	objects *lru.Cache[string, func() (shelved, error)]
}

type shelved struct {
	*checkpoint.Snapshot
	// end is a segment's.
	end boundary
}

func newShelf(log Log) *shelf {
	objects, _ := lru.New[string, func() (shelved, error)](shelfSize) // The size is positive.
	return &shelf{log, objects}
}

// object returns one that a manifest lists.
func (s *shelf) object(o checkpoint.Object) (shelved, error) {
	return s.get(o.Name, func() (shelved, error) { return s.open(o) })
}

func (s *shelf) segment(name string) (shelved, error) {
	return s.get(name, func() (opened shelved, err error) {
		o, err := checkpoint.DescribeSegment(s.log.Store, name)
		if err == nil {
			opened, err = s.open(o)
		}
		if err == nil {
			opened.end, err = readBoundary(opened.Snapshot, s.log.Partitions)
		}
		return opened, err
	})
}

// end returns where a segment ends.
func (s *shelf) end(name string) (boundary, error) {
	opened, err := s.segment(name)
	return opened.end, err
}

func (s *shelf) get(name string, open func() (shelved, error)) (shelved, error) {
	once, ok := s.objects.Get(name)
	if !ok {
		once = sync.OnceValues(open)
		if earlier, ok, _ := s.objects.PeekOrAdd(name, once); ok {
			once = earlier
		}
	}
	opened, err := once()
	if err != nil {
		s.objects.Remove(name)
	}
	return opened, err
}

func (s *shelf) open(o checkpoint.Object) (shelved, error) {
	snapshot, err := checkpoint.OpenSnapshot(&unheld{Store: s.log.Store, object: o}, []checkpoint.Object{o})
	return shelved{Snapshot: snapshot}, err
}

// unheld is a store of one object, and that object. It opens the real one for each read.
type unheld struct {
	store.Store
	object checkpoint.Object
	whole  *bytes.Reader // nil unless the object is small
}

func (u *unheld) Open(string) (store.Object, error) {
	if u.object.Size <= smallObject {
		data := make([]byte, u.object.Size)
		if n, err := u.ReadAt(data, 0); n < len(data) {
			return nil, err
		}
		u.whole = bytes.NewReader(data)
	}
	return u, nil
}

func (u *unheld) ReadAt(p []byte, offset int64) (int, error) {
	if u.whole != nil {
		return u.whole.ReadAt(p, offset)
	}
	file, err := u.Store.Open(u.object.Name)
	if err != nil {
		return 0, err
	}
	n, err := file.ReadAt(p, offset)
	if closed := file.Close(); closed != nil && (err == nil || errors.Is(err, io.EOF)) {
		err = closed
	}
	return n, err
}

func (u *unheld) Size() (int64, error) { return u.object.Size, nil }
func (*unheld) Close() error           { return nil }
