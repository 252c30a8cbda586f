package file

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// emptyFile is the longest text that an editor saves for a file with nothing in it.
// Unrelated files begin with that, so it tells nothing of where one came from.
const emptyFile = "\ufeff\r\n"

// goneFile is one that was read to its end, and is no longer under its name.
type goneFile struct {
	name string
	at   position
}

// checkNotRenamed refuses a new file that begins with all the text of one that has
// gone, since its rows would be read twice. It reads the file at most once, and sorts gone.
func (s *split) checkNotRenamed(gone []goneFile) (err error) {
	if len(gone) == 0 {
		return nil
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if err := s.open(0); err != nil {
		return err
	}
	slices.SortStableFunc(gone, func(a, b goneFile) int { return cmp.Compare(a.at.Offset, b.at.Offset) })
	hash, buf, read := crc32.NewIEEE(), make([]byte, 32<<10), int64(0)
	for _, old := range gone {
		n, err := io.CopyBuffer(hash, io.LimitReader(s.text, old.at.Offset-read), buf)
		if read += n; err != nil || read < old.at.Offset {
			return err
		}
		if hash.Sum32() == old.at.Sum && read > int64(len(emptyFile)) {
			return fmt.Errorf("%s looks like %s under a new name: it begins with the same %d bytes, whose rows have been read. "+
				"Give it back its name, or move it out of the table's 'path'. If its rows really are new, put a blank line before them",
				s.name, old.name, read)
		}
	}
	return nil
}
