// Package file is the connector for files of lines, on a disk or in S3: a source in which
// each file is a split, and a sink whose files appear whole.
package file

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/internal/store"
)

// Source reads a file, the files below a directory, or those that match a glob, as
// they are when it is opened.
type Source struct {
	Files Files
	Path  string
	// Encoding is from EncodingName. A byte-order mark overrides it.
	Encoding string
	// Framing is nil if each line is a record.
	Framing connector.Framing
	// Watch, unless it is 0, is how often to look for new files. One that has not
	// changed for Settle is no longer waited for.
	Watch, Settle time.Duration
	// ReadUnended then takes its last line for whole, even with no newline.
	ReadUnended bool

	bucket func() (store.Bucket, error)
}

// Connector returns the source, able to reach S3 and to watch.
func (s Source) Connector() connector.Source {
	s.bucket = sync.OnceValues(func() (store.Bucket, error) { return s.Files.bucket(s.Path) })
	if s.Watch > 0 {
		return &watched{Source: s}
	}
	return s
}

func (f Files) startAfresh() string {
	if f.onCluster() {
		return "Put the file back as it was, or drop the streaming table and create it again with an empty sink"
	}
	return "Put the file back as it was, or start afresh with a new data directory and sink"
}

// Open implements connector.Source.
func (s Source) Open(saved map[string][]byte) (splits []connector.Split, _ error) {
	positions, err := decodePositions(saved)
	if err != nil {
		return nil, err
	}
	files, err := s.list(positions.has)
	if err != nil {
		return nil, err
	}
	all, err := s.open(files, positions)
	for _, split := range all {
		splits = append(splits, split)
	}
	return splits, err
}

func (s Source) open(files map[string]fs.FileInfo, saved positions) ([]*split, error) {
	var gone []goneFile
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		at := saved[name]
		if files[name] != nil || s.mayVanish(at) {
			continue
		}
		if !at.End {
			return nil, fmt.Errorf("%s is gone, and only its first %d bytes had been read. %s", name, at.Offset, s.Files.startAfresh())
		}
		gone = append(gone, goneFile{name, at})
	}
	var splits []*split
	suspects := s.suspects(gone)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		split, err := s.resume(name, files[name], saved[name])
		if err == nil && split.at.Offset == 0 && !split.at.End {
			err = split.checkNotRenamed(suspects(split.at))
		}
		if err != nil {
			return nil, err
		}
		splits = append(splits, split)
	}
	return splits, nil
}

// mayVanish reports whether a file's going is the same as its never having been seen.
func (s Source) mayVanish(at position) bool { return s.Watch > 0 && at.Offset == 0 }

// Resume implements connector.Source.
func (s Source) Resume(name string, saved []byte) (connector.Split, error) {
	at, err := decodePosition(name, saved)
	if err != nil {
		return nil, err
	}
	if name == connector.Vacancy {
		return vacancy, nil
	} else if store.IsS3(name) {
		_, key := splitS3(name)
		return s.resume(name, objectInfo{store.Entry{Key: key, Tag: at.Tag, Size: at.Size}}, at)
	}
	switch info, err := s.Files.stat(name); {
	case errors.Is(err, fs.ErrNotExist) && at.End:
		return &split{name: name, at: at}, nil
	case errors.Is(err, fs.ErrNotExist) && s.mayVanish(at):
		return &split{name: name, at: vanished}, nil
	case err != nil:
		return nil, err
	default:
		return s.resume(name, info, at)
	}
}

// notAsRead is the error for a file that does not begin with what was read under its name.
type notAsRead struct{ error }

// resume returns a file's split, if the part that was read is still as it was.
// What comes after may have changed, so a bad line can be mended in place.
func (s Source) resume(name string, info fs.FileInfo, at position) (_ *split, err error) {
	sp := &split{Source: s, name: name, info: info, at: at}
	now := &sp.at
	now.Growing, now.Held = s.isGrowing(info), false
	if at.isOf(info) && (at.End || at.Encoding == s.Encoding) && (!at.Left || s.Watch > 0 && !s.ReadUnended) {
		return sp, nil
	}
	now.Size, now.Modified, now.Tag, now.Encoding = info.Size(), info.ModTime().UnixNano(), tagOf(info), s.Encoding
	if now.End, now.Left, now.Packed = false, false, 0; at.Offset == 0 {
		return sp, nil
	}
	if err := sp.open(0); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sp.Close()) }()
	advice := s.Files.startAfresh()
	if at.Encoding != s.Encoding {
		advice = "Set 'encoding' as it was. " + advice
	} else if s.Watch > 0 {
		advice = "If it is a new file, give it a name that has not been used. Else: " + advice
	}
	switch size, sum, err := sp.checksum(); {
	case err != nil:
		return nil, err
	case size < at.Offset:
		return nil, notAsRead{fmt.Errorf("%s has shrunk since the checkpoint: %d bytes had been read, and now it has %d. %s", name, at.Offset, size, advice)}
	case sum != at.Sum:
		return nil, notAsRead{fmt.Errorf("%s was replaced or changed since the checkpoint: its first %d bytes are not those that were read. %s", name, at.Offset, advice)}
	case at.Unended && s.Framing != nil && at.Offset > at.Head: // The rest of a line of JSON is a bad row.
		return sp, sp.checkLastLine()
	}
	return sp, nil
}
