package checkpoint

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"sync"

	"github.com/weirstream/weir/internal/fault"
	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/partition"
)

// Version is the version of all that this package stores, and of what operators
// keep in its records.
const Version = 1

// ErrDamaged marks stored bytes that are missing or are not those that were written.
var ErrDamaged = errors.New("damaged checkpoint")

// ErrNewer marks what a later Weir has stored.
var ErrNewer = errors.New("use a newer Weir")

// Newer returns the ErrNewer of something in a version after the last that is known.
func Newer(what string, version, known int) error {
	return fmt.Errorf("%s is in format version %d, and this Weir reads up to version %d: %w", what, version, known, ErrNewer)
}

// Address says whose records a section holds.
type Address struct {
	Operator  uint64
	Partition partition.ID
}

// Section is a run of records with its address.
type Section struct {
	Address
	Records []byte
}

// An object is its sections' records, then an index entry for each, then a trailer.
type (
	indexEntry struct {
		Address
		Size uint64
		Sum  uint32
	}
	trailer struct {
		Sections uint32
		IndexSum uint32
		Version  uint32
		Magic    [4]byte
	}
)

var magic = [4]byte{'W', 'E', 'I', 'R'}

// Object is a manifest's entry for a stored object.
type Object struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	// Sum is that of the index, which has the sums of the sections.
	Sum uint32 `json:"sum"`
	// First and Last are the epochs whose changes it has. A follower that is at neither
	// end of a merged object cannot go on from where it is.
	First uint64 `json:"first,omitempty"`
	Last  uint64 `json:"last,omitempty"`
	// Holds is set for an object that one node has uploaded.
	Holds Partitions `json:"holds,omitzero"`
}

// Size returns that of all the objects.
func Size(objects []Object) (size int64) {
	for _, object := range objects {
		size += object.Size
	}
	return size
}

// Bytes returns the size of all the sections' records.
func Bytes(sections []Section) (size int) {
	for _, section := range sections {
		size += len(section.Records)
	}
	return size
}

func addAll(sections []Section) func(add func(Section) error) error {
	return func(add func(Section) error) error {
		for _, section := range sections {
			if err := add(section); err != nil {
				return err
			}
		}
		return nil
	}
}

// buffers are kept, since most objects are far smaller than one.
var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// writeObject stores the sections that fill hands to add. It leaves nothing on failure.
func writeObject(s store.Store, name string, fill func(add func(Section) error) error) (Object, error) {
	file, err := s.Create(name)
	if err != nil {
		return Object{}, err
	}
	w, object := buffers.Get().(*bufio.Writer), Object{Name: name}
	w.Reset(file)
	defer buffers.Put(w)
	defer w.Reset(nil)
	var entries []indexEntry
	err = fill(func(section Section) error {
		if len(section.Records) == 0 {
			return nil
		}
		entries = append(entries, indexEntry{section.Address, uint64(len(section.Records)), crc32.ChecksumIEEE(section.Records)})
		object.Size += int64(len(section.Records))
		_, err := w.Write(section.Records)
		return err
	})
	if err == nil {
		err = object.writeIndex(w, entries)
	}
	if closed := file.Close(); err == nil {
		err = closed
	}
	if err != nil {
		return Object{}, errors.Join(err, s.Delete(name))
	}
	return object, nil
}

func (o *Object) writeIndex(w *bufio.Writer, entries []indexEntry) error {
	index, err := binary.Append(nil, binary.LittleEndian, entries)
	if err != nil {
		return err
	}
	o.Sum = crc32.ChecksumIEEE(index)
	index, err = binary.Append(index, binary.LittleEndian, trailer{uint32(len(entries)), o.Sum, Version, magic})
	if err != nil {
		return err
	}
	o.Size += int64(len(index))
	if _, err := w.Write(index); err != nil {
		return err
	}
	return w.Flush()
}

// storedSection is where to find a section.
type storedSection struct {
	indexEntry
	object *openObject
	offset int64
}

type openObject struct {
	Object
	file store.Object
}

func (o *openObject) trailer() (t trailer, offset int64, err error) {
	offset = o.Size - int64(binary.Size(t))
	if err := binary.Read(io.NewSectionReader(o.file, max(offset, 0), o.Size), binary.LittleEndian, &t); err != nil {
		return t, 0, o.unreadable(err)
	} else if t.Magic == magic && t.Version > Version {
		return t, 0, Newer("object "+o.Name, int(t.Version), Version)
	}
	return t, offset, nil
}

// index returns the object's sections.
func (o *openObject) index() ([]storedSection, error) {
	t, end, err := o.trailer()
	if err != nil {
		return nil, err
	}
	size := int64(t.Sections) * int64(binary.Size(indexEntry{}))
	if t.Magic != magic || t.Version != Version || t.IndexSum != o.Sum || size > end {
		return nil, o.damaged("its trailer is wrong")
	}
	index, err := o.read(end-size, size, o.Sum)
	if err != nil {
		return nil, err
	}
	entries := make([]indexEntry, t.Sections)
	if _, err := binary.Decode(index, binary.LittleEndian, entries); err != nil {
		return nil, o.unreadable(err)
	}
	sections, offset := make([]storedSection, len(entries)), int64(0)
	for i, entry := range entries {
		if entry.Size > uint64(end-size-offset) {
			return nil, o.damaged("its index is wrong")
		}
		sections[i] = storedSection{entry, o, offset}
		offset += int64(entry.Size)
	}
	return sections, nil
}

func (o *openObject) read(offset, size int64, sum uint32) ([]byte, error) {
	data := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(o.file, offset, size), data); err != nil {
		return nil, o.unreadable(err)
	}
	if crc32.ChecksumIEEE(data) != sum {
		return nil, o.damaged("a checksum does not match")
	}
	return data, nil
}

func (o Object) unreadable(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return o.damaged("it is missing")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return o.damaged("it is cut short")
	default:
		return fault.Passing(fmt.Errorf("cannot read the checkpoint: %w", err))
	}
}

func (o Object) damaged(why string) error {
	return fmt.Errorf("%w: object %s: %s", ErrDamaged, o.Name, why)
}
