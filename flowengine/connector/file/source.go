// Package file is the connector for local files of lines: a source in which each
// file is a split, and a sink whose files appear whole.
package file

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/weirstream/weir/flowengine/connector"
)

// Source reads a file, the files below a directory, or those that match a glob, as
// they are when it is opened.
type Source struct {
	Files Files
	Path  string
}

// position is how far a file has been read. It is a stored format.
type position struct {
	// Offset counts the bytes read, as UTF-8, and Sum is their CRC-32.
	Offset int64  `json:"offset"`
	Sum    uint32 `json:"sum"`
	End    bool   `json:"end"`
	// While Size and Modified stay the same, Sum need not be checked.
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"`
}

func (f Files) startAfresh() string {
	if f.onCluster() {
		return "Put the file back as it was, or drop the streaming table and create it again with an empty sink"
	}
	return "Put the file back as it was, or start afresh with a new data directory and sink"
}

// Open implements connector.Source.
func (s Source) Open(saved map[string][]byte) ([]connector.Split, error) {
	files, err := s.Files.list(s.Path)
	if err != nil {
		return nil, err
	}
	positions := map[string]position{}
	var gone []goneFile
	for _, name := range slices.Sorted(maps.Keys(saved)) {
		at, err := decodePosition(name, saved[name])
		if err != nil {
			return nil, err
		}
		if positions[name] = at; files[name] != nil {
			continue
		}
		if !at.End {
			return nil, fmt.Errorf("%s is gone, and only its first %d bytes had been read. %s", name, at.Offset, s.Files.startAfresh())
		}
		gone = append(gone, goneFile{name, at})
	}
	var splits []connector.Split
	for _, name := range slices.Sorted(maps.Keys(files)) {
		split, err := s.Files.resume(name, files[name], positions[name])
		if err == nil && positions[name].Offset == 0 {
			err = split.checkNotRenamed(gone)
		}
		if err != nil {
			return nil, err
		}
		splits = append(splits, split)
	}
	return splits, nil
}

// Resume implements connector.Source.
func (s Source) Resume(name string, saved []byte) (connector.Split, error) {
	at, err := decodePosition(name, saved)
	if err != nil {
		return nil, err
	}
	info, err := s.Files.stat(name)
	if err != nil {
		return nil, err
	}
	return s.Files.resume(name, info, at)
}

func decodePosition(name string, saved []byte) (at position, err error) {
	if err := json.Unmarshal(saved, &at); err != nil {
		return at, fmt.Errorf("the saved position of %s cannot be read: %w", name, err)
	}
	return at, nil
}

// resume returns a file's split, if the part that was read is still as it was.
// What comes after may have changed, so a bad line can be mended in place.
func (f Files) resume(name string, info fs.FileInfo, at position) (*split, error) {
	s := &split{files: f, name: name, info: info, at: at}
	if at.Size == info.Size() && at.Modified == info.ModTime().UnixNano() {
		return s, nil
	}
	s.at.Size, s.at.Modified, s.at.End = info.Size(), info.ModTime().UnixNano(), false
	if at.Offset == 0 {
		return s, nil
	}
	if err := s.open(0); err != nil {
		return nil, err
	}
	size, sum, err := s.checksum()
	switch err = errors.Join(err, s.Close()); {
	case err != nil:
		return nil, err
	case size < at.Offset:
		return nil, fmt.Errorf("%s has shrunk since the checkpoint: %d bytes had been read, and now it has %d. %s", name, at.Offset, size, f.startAfresh())
	case sum != at.Sum:
		return nil, fmt.Errorf("%s was replaced or changed since the checkpoint: its first %d bytes are not those that were read. %s", name, at.Offset, f.startAfresh())
	}
	return s, nil
}
