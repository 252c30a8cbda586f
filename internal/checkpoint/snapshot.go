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

func openSnapshot(s store.Store, objects []Object) (*Snapshot, error) {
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
	for _, section := range s.sections[at] {
		run, err := section.object.read(section.offset, int64(section.Size), section.Sum)
		if err != nil {
			return err
		}
		for record, err := range Records(run) {
			if err == nil {
				err = apply(record)
			}
			if err != nil {
				return section.object.damaged(err.Error())
			}
		}
	}
	return nil
}

// Latest returns a Put for each key that has a value at an address.
func (s *Snapshot) Latest(at Address) ([]Record, error) { return s.fold(at, false) }

func (s *Snapshot) addresses() []Address {
	return slices.SortedFunc(maps.Keys(s.sections), func(a, b Address) int {
		return cmp.Or(cmp.Compare(a.Operator, b.Operator), cmp.Compare(a.Partition, b.Partition))
	})
}

// Close releases the objects.
func (s *Snapshot) Close() error {
	var err error
	for _, object := range s.objects {
		err = errors.Join(err, object.file.Close())
	}
	return err
}
