package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/store"
)

// Snapshot reads the records of some objects, address by address.
type Snapshot struct {
	objects  []openObject
	sections map[Address][]storedSection // oldest first
}

const (
	// requestsAtOnce hides the delay of a remote store, where a request takes tens of milliseconds.
	requestsAtOnce = 32
	// wholeBytes is the size up to which an object is worth fetching whole, for any part of it.
	wholeBytes = 128 << 10
)

// OpenSnapshot reads the indexes of some objects, oldest first. Any goroutine may use it.
func OpenSnapshot(s store.Store, objects []Object) (*Snapshot, error) {
	return openSnapshot(s, objects, wholeBytes)
}

// openSnapshot preloads the objects of up to a size.
func openSnapshot(s store.Store, objects []Object, whole int64) (*Snapshot, error) {
	snapshot := &Snapshot{objects: make([]openObject, len(objects)), sections: map[Address][]storedSection{}}
	indexes := make([][]storedSection, len(objects))
	if err := atOnce(len(objects), func(i int) (err error) {
		indexes[i], err = snapshot.objects[i].open(s, objects[i], whole)
		return err
	}); err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	for _, index := range indexes {
		for _, section := range index {
			snapshot.sections[section.Address] = append(snapshot.sections[section.Address], section)
		}
	}
	return snapshot, nil
}

func (o *openObject) open(from store.Store, object Object, whole int64) ([]storedSection, error) {
	file, err := from.Open(object.Name)
	if err == nil && object.Size <= whole {
		file, err = store.Preload(file, object.Size)
	}
	if err != nil {
		return nil, object.unreadable(err)
	}
	o.Object, o.file = object, file
	return o.index()
}

// atOnce makes n requests side by side, and begins none after one has failed.
func atOnce(n int, request func(i int) error) error {
	if n == 1 {
		return request(0)
	}
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(requestsAtOnce)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error { return request(i) })
	}
	return group.Wait()
}

// Replay hands apply every record at an address, oldest first. Records stay valid.
// An error from apply means that the record cannot be one that was written.
func (s *Snapshot) Replay(at Address, apply func(Record) error) error {
	replay, err := s.load(at)
	if err != nil {
		return err
	}
	return replay(apply)
}

// Sections returns the bytes of an address's, oldest first.
func (s *Snapshot) Sections(at Address) ([][]byte, error) {
	sections := s.sections[at]
	runs := make([][]byte, len(sections))
	return runs, atOnce(len(sections), func(i int) (err error) {
		runs[i], err = sections[i].object.read(sections[i].offset, int64(sections[i].Size), sections[i].Sum)
		return err
	})
}

// load reads an address's sections, and returns a function that replays them.
func (s *Snapshot) load(at Address) (replay func(apply func(Record) error) error, err error) {
	sections := s.sections[at]
	runs, err := s.Sections(at)
	if err != nil {
		return nil, err
	}
	return func(apply func(Record) error) error {
		for i, run := range runs {
			for record, err := range Records(run) {
				if err == nil {
					err = apply(record)
				}
				if err != nil {
					return sections[i].object.damaged(err.Error())
				}
			}
		}
		return nil
	}, nil
}

// Latest returns a Put for each key that has a value at an address.
func (s *Snapshot) Latest(at Address) (records []Record, err error) {
	err = s.fold(at, false, func(r Record) { records = append(records, r) })
	return records, err
}

func (s *Snapshot) addresses() []Address {
	return slices.SortedFunc(maps.Keys(s.sections), func(a, b Address) int {
		return cmp.Or(cmp.Compare(a.Operator, b.Operator), cmp.Compare(a.Partition, b.Partition))
	})
}

// Read calls read with the last commit's state, and again with the next one's if a
// compaction deletes objects under it. It is for those who do not hold the Log.
func Read(s store.Store, last func() (Commit, error), read func(Commit, *Snapshot) error) error {
	commit, err := last()
	for err == nil {
		var snapshot *Snapshot
		if snapshot, err = OpenSnapshot(s, commit.Manifest); err == nil {
			err = errors.Join(read(commit, snapshot), snapshot.Close())
		}
		if !errors.Is(err, ErrDamaged) {
			break
		}
		next, failed := last()
		if failed != nil || next.Sequence != commit.Sequence {
			commit, err = next, failed
		}
	}
	return err
}

// Close releases the objects.
func (s *Snapshot) Close() error {
	var err error
	for _, object := range s.objects {
		if object.file != nil {
			err = errors.Join(err, object.file.Close())
		}
	}
	return err
}
