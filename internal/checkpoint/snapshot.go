package checkpoint

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/weirstream/weir/internal/store"
)

// Snapshot reads the records of some objects, address by address.
type Snapshot struct {
	objects  []*openObject
	sections map[Address][]storedSection // oldest first
}

// OpenSnapshot reads the indexes of some objects, oldest first. Any goroutine may use it.
func OpenSnapshot(s store.Store, objects []Object) (*Snapshot, error) {
	snapshot := &Snapshot{sections: map[Address][]storedSection{}}
	for _, object := range objects {
		if err := snapshot.add(s, object); err != nil {
			return nil, errors.Join(err, snapshot.Close())
		}
	}
	return snapshot, nil
}

func (s *Snapshot) add(from store.Store, object Object) error {
	file, err := from.Open(object.Name)
	if err != nil {
		return object.unreadable(err)
	}
	open := &openObject{object, file}
	s.objects = append(s.objects, open)
	sections, err := open.index()
	for _, section := range sections {
		s.sections[section.Address] = append(s.sections[section.Address], section)
	}
	return err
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
func (s *Snapshot) Sections(at Address) (runs [][]byte, err error) {
	runs = make([][]byte, len(s.sections[at]))
	for i, section := range s.sections[at] {
		if runs[i], err = section.object.read(section.offset, int64(section.Size), section.Sum); err != nil {
			return nil, err
		}
	}
	return runs, nil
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
func (s *Snapshot) Latest(at Address) ([]Record, error) { return s.fold(at, false) }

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
		err = errors.Join(err, object.file.Close())
	}
	return err
}
