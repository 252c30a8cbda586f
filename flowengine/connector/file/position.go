package file

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/weirstream/weir/flowengine/connector"
)

// position is how far a file has been read. It is a stored format.
type position struct {
	// Offset counts the bytes read, as UTF-8, and Sum is their CRC-32.
	Offset int64  `json:"offset"`
	Sum    uint32 `json:"sum"`
	End    bool   `json:"end"`
	// While these four stay the same, Sum need not be checked.
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	Tag      string `json:"tag,omitempty"`
	Encoding string `json:"encoding,omitempty"`

	// Head is how many of the bytes come before the first record.
	Head int64 `json:"head,omitempty"`
	// Packed is about how many of an archive's own bytes have been read, or unchecked.
	Packed int64 `json:"packed,omitempty"`
	// Growing says that the last record may not be whole, and Held that reading has stopped before it.
	Growing bool `json:"-"`
	Held    bool `json:"held,omitempty"`
	// Unended says that the last line that was read had no newline.
	Unended bool `json:"unended,omitempty"`
	// Left says that the file has ended before such a line.
	Left bool `json:"left,omitempty"`
	// Gone is when a watched file was first missed, in seconds since 1970.
	Gone int64 `json:"gone,omitempty"`
}

const unchecked = -1

// vanished is the position of a watched file that went before any of it was read. It fits no file.
var vanished = position{End: true, Size: -1}

func tagOf(info fs.FileInfo) string {
	object, _ := info.(objectInfo)
	return object.entry.Tag
}

// isOf reports whether a file is as it was when the position was taken.
func (at position) isOf(info fs.FileInfo) bool {
	return at.Size == info.Size() && at.Modified == info.ModTime().UnixNano() && at.Tag == tagOf(info)
}

func decodePosition(name string, saved []byte) (at position, err error) {
	if err := json.Unmarshal(saved, &at); err != nil {
		return at, fmt.Errorf("the saved position of %s cannot be read: %w", name, err)
	}
	return at, nil
}

// positions are those of files, by name.
type positions map[string]position

func decodePositions(saved map[string][]byte) (_ positions, err error) {
	all := make(positions, len(saved))
	for name, encoded := range saved {
		if all[name], err = decodePosition(name, encoded); err != nil {
			return nil, err
		}
	}
	delete(all, connector.Vacancy)
	return all, nil
}

func (p positions) has(name string) bool {
	_, has := p[name]
	return has
}
